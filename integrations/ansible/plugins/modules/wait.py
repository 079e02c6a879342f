"""Starts a handle's clock, and waits for its verdict."""

from __future__ import annotations

DOCUMENTATION = """
module: wait
short_description: Wait until a waitcond handle's machines have signalled
description:
  - Starts the handle's clock, or reopens a handle that ended badly, and waits until it settles.
  - Fails with the reason unless the verdict is success. Reports a change only when it started or reopened the handle.
  - Also fails when more machines have failed than are tolerated, though the handle had succeeded before they did.
  - Fails at once, and says what to add, if a success is older than this run and the play has not said if it stands.
  - In check mode it neither starts nor waits.
author: The waitcond project
extends_documentation_fragment: waitcond.waitcond.api
options:
  count:
    description: The successes that this play needs. It fails if the handle succeeds with fewer, as when someone lowers
      the handle's count.
    type: int
  reuse:
    description:
      - Says that no machine was rebuilt since it signalled, so that successes from before this run stand.
      - A play needs no such word if its M(waitcond.waitcond.userdata) tasks have I(new) or I(revision), or its
        M(waitcond.waitcond.handle) task has I(forget).
    type: bool
    default: false
  _run:
    description: Not for plays. The action plug-in puts here what this run's tasks have said about their machines.
    type: dict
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
url:
  description: The handle's page on the dashboard.
  type: str
  returned: success outside check mode, and when the handle ends badly
code:
  description: C(failed), C(timed_out), C(cancelled), C(earlier_success), or the code with which the server refused.
  type: str
  returned: failure
earlier:
  description: The ids whose success is older than this run, and of which the play has said nothing.
  type: list
  elements: str
  returned: when I(code) is C(earlier_success)
at_fault:
  description: Up to five machines that explain the end, each with its C(id), C(state), C(stage) and last C(log) lines.
  type: list
  elements: dict
  returned: when the handle ends badly
failures:
  description: The first three machines that failed, each with its C(id), C(reason) and C(data).
  type: list
  elements: dict
  returned: when the handle ends badly
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.api import HandleApi, Json, WaitcondError, run_module
from ..module_utils.earlier_successes import describe_unaccounted, find_unaccounted
from ..module_utils.report import BAD_ENDS, describe_bad_end, mask_tokens

OPTIONS: Json = {
    "count": {"type": "int"},
    "reuse": {"type": "bool", "default": False},
    "_run": {"type": "dict"},
}

SHOWN_FAILURES = 3


def predict(api: HandleApi) -> Json:
    try:
        handle = api.call("GET", "/wait?timeout=0")
    except WaitcondError as error:
        # An earlier task may be about to create it.
        if error.code == "handle_not_found":
            return {"changed": True, "handle": None, "data": {}}
        raise
    would_start = handle["started_at"] is None or handle["state"] in BAD_ENDS
    return {"changed": would_start, "handle": handle, "data": api.call("GET", "/data")}


def read_failures(api: HandleApi) -> list[Json]:
    try:
        items = api.call("GET", f"/signals?status=FAILURE&limit={SHOWN_FAILURES}")["items"]
    except WaitcondError:
        # The handle may be gone by now, and the verdict matters more than its details.
        return []
    return [{name: item.get(name) for name in ("id", "reason", "data")} for item in items]


def wait(module: AnsibleModule, api: HandleApi) -> Json:
    name, count = module.params["name"], module.params["count"]
    if not module.params["reuse"] and (earlier := find_unaccounted(module, api)):
        module.fail_json(msg=describe_unaccounted(name, earlier), code="earlier_success", earlier=earlier)
    if module.check_mode:
        return predict(api)
    request: Json = {"start": True, "data": True, **({} if count is None else {"count": count})}
    handle: Json = {}
    changed = False
    while True:
        answer = api.call("POST", "/wait", request)
        verdict = answer["verdict"]
        changed |= answer["started"]
        # The answer about a handle that was deleted may lack it.
        handle = answer["handle"] or {**handle, "state": verdict, "reason": answer["reason"]}
        if verdict != "pending":
            break
        request["cursor"] = answer["cursor"]
    if verdict != "succeeded":
        failures = read_failures(api) if handle.get("failures") else []
        told = mask_tokens(
            {"msg": describe_bad_end(name, answer), "failures": failures, "at_fault": answer["at_fault"]}
        )
        module.fail_json(code=verdict, changed=changed, handle=handle, url=answer["url"], **told)
    return {"changed": changed, "handle": handle, "data": answer["data"], "url": answer["url"]}


if __name__ == "__main__":
    run_module(OPTIONS, wait)
