"""Starts a handle's clock, and waits for its verdict."""

from __future__ import annotations

DOCUMENTATION = """
module: wait
short_description: Wait until a waitcond handle's machines have signalled
description:
  - Starts the handle's clock, or reopens a handle that ended badly, and waits until it settles.
  - Fails with the handle's reason unless it succeeds. Reports a change only when it started or reopened the handle.
  - Also fails when more machines have failed than are tolerated, though the handle had succeeded before they did.
  - In check mode it neither starts nor waits.
author: The waitcond project
extends_documentation_fragment: waitcond.waitcond.api
"""

EXAMPLES = """
- name: Wait for the web servers
  waitcond.waitcond.wait:
    name: web
  run_once: true
  delegate_to: localhost
  register: ready
"""

RETURN = """
data:
  description: Each signal's data, by id. In check mode, that of the signals so far.
  type: dict
  returned: success
handle:
  description: The handle as the API gives it, without its credentials. Null in check mode when it does not exist yet.
  type: dict
  returned: success, and when the handle ends badly
failures:
  description: The first three machines that failed, each with its C(id), C(reason) and C(data).
  type: list
  elements: dict
  returned: when the handle ends badly
"""

import json
import re

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.api import HandleApi, Json, WaitcondError, run_module

# Short enough for the idle limits of common proxies.
POLL_SECONDS = 25

SHOWN_FAILURES = 3

# A token, whole or cut short.
TOKEN = re.compile(r"eyJhbGci[\w.-]*")

BAD_ENDS = {"failed": "failed", "timed_out": "timed out", "cancelled": "was cancelled"}


def is_held(handle: Json) -> bool:
    return handle["started_at"] is None and handle["state"] not in BAD_ENDS


def needs_start(handle: Json) -> bool:
    return is_held(handle) or handle["state"] in BAD_ENDS


def predict(api: HandleApi) -> Json:
    try:
        handle = api.ask("GET", "/wait?timeout=0")
    except WaitcondError as error:
        # An earlier task may be about to create it.
        if error.code == "handle_not_found":
            return {"changed": True, "handle": None, "data": {}}
        raise
    return {"changed": needs_start(handle), "handle": handle, "data": api.ask("GET", "/data")}


def read_failures(api: HandleApi, handle: Json) -> list[Json]:
    try:
        items = api.ask("GET", f"/signals?status=FAILURE&limit={SHOWN_FAILURES}")["items"] if handle["failures"] else []
    except WaitcondError:
        # The handle may be gone by now, and the verdict matters more than its details.
        return []
    return [{name: item.get(name) for name in ("id", "reason", "data")} for item in items]


def find_fault(handle: Json) -> tuple[str, str] | None:
    """The code and the message with which the task fails, if it does."""
    name, state = handle["name"], handle["state"]
    if state in BAD_ENDS:
        return state, f"{name} {BAD_ENDS[state]}: {handle['reason']}"
    # A handle keeps its verdict, so this is how a machine that was rebuilt and then failed shows.
    if handle["failures"] > handle["max_failures"]:
        return "failed", f"{name} had succeeded, but a machine has failed since. Forget its id before it is rebuilt."
    return None


def wait(module: AnsibleModule, api: HandleApi) -> Json:
    if module.check_mode:
        return predict(api)
    handle = api.ask("GET", "/wait?timeout=0")
    changed = needs_start(handle)
    if changed:
        handle = api.ask("POST", "/start")
    while handle["state"] == "pending":
        # A reset holds the clock again, and a wait with no deadline would never end.
        handle = api.ask("POST", "/start") if is_held(handle) else api.ask("GET", f"/wait?timeout={POLL_SECONDS}")
    if fault := find_fault(handle):
        code, message = fault
        failures = read_failures(api, handle)
        # Ansible prints a failed result unasked, and an error in data often quotes the command that held the token.
        module.no_log_values.update(TOKEN.findall(json.dumps(failures)))
        module.fail_json(msg=message, code=code, changed=changed, handle=handle, failures=failures)
    return {"changed": changed, "handle": handle, "data": api.ask("GET", "/data")}


if __name__ == "__main__":
    run_module({}, wait)
