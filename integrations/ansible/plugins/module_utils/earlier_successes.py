"""Keeps an earlier run's success from passing for a machine that has been rebuilt since.

The server cannot see a rebuild, so the play has to tell of it. A task that does returns a statement, and the action
plug-ins carry it to `wait`. A success that is older than the run, and that no statement covers, fails the wait.
"""

from __future__ import annotations

import time
from datetime import datetime, timedelta

from ansible.module_utils.basic import AnsibleModule

from .api import HandleApi, Json
from .report import escape_controls

SHOWN_IDS = 5


def make_statement(module: AnsibleModule, handle_id: str, machine_id: str | None = None) -> Json:
    """Says that the play has accounted for this machine, or with no id for all of the handle's."""
    return {"handle_id": handle_id, "id": machine_id, "only_checked": module.check_mode}


def parse_time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def find_unaccounted(module: AnsibleModule, api: HandleApi) -> list[str]:
    """The ids whose success came before this run, and of which the play has said nothing."""
    began = time.monotonic()
    run = module.params["_run"] or {"seconds": 0, "statements": []}
    handle = api.find()
    # A wait that is bound to fail builds on no success, and its own reason is the more useful one.
    if handle is None or handle["received"] == 0 or handle["failures"] > handle["max_failures"]:
        return []
    accounted = {
        each["id"]
        for each in run["statements"]
        # A task in check mode has forgotten nothing.
        if each["handle_id"] == handle["id"] and (module.check_mode or not each["only_checked"])
    }
    if None in accounted:
        return []
    # Only the server's clock is compared with its own times. Any delay makes the run seem later, so more is asked.
    age = timedelta(seconds=run["seconds"] + time.monotonic() - began)
    run_began = parse_time(api.call_server("GET", "/summary")["now"]) - age
    successes = api.list_all("/signals", {"status": "SUCCESS", "brief": "true"})
    return [each["id"] for each in successes if each["id"] not in accounted and parse_time(each["at"]) < run_began]


def describe_unaccounted(name: str, ids: list[str]) -> str:
    more = f" and {len(ids) - SHOWN_IDS} more" if len(ids) > SHOWN_IDS else ""
    return escape_controls(
        f"{name} has a success from before this run for {', '.join(ids[:SHOWN_IDS])}{more}. The play has not said "
        "which machines are built anew, so that may be the success of one that is gone. Add one of these:\n"
        "- `new: true` or `new: false` on each machine's waitcond.waitcond.userdata task, which must not be skipped;\n"
        "- `forget: [IDS]` on the waitcond.waitcond.handle task, with the ids that are about to be built, or "
        "`forget: []` when there are none;\n"
        "- `reuse: true` on this task, if no machine was rebuilt since it signalled.\n"
        "The first two must come before the machines are built. If one has been rebuilt already, forget its id and "
        "build it again."
    )
