"""Starts a handle's clock, and waits for its verdict."""

from __future__ import annotations

DOCUMENTATION = """
module: wait
short_description: Wait until a waitcond handle's machines have signalled
description:
  - Starts the handle's clock, or reopens a handle that ended badly, and waits until it settles.
  - Fails with the reason unless the verdict is success. Reports a change only when it started or reopened the handle.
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

SHOWN_FAILURES = 3

# A token, whole or cut short.
TOKEN = re.compile(r"eyJhbGci[\w.-]*")

BAD_ENDS = {"failed": "failed", "timed_out": "timed out", "cancelled": "was cancelled"}


def predict(api: HandleApi) -> Json:
    try:
        handle = api.ask("GET", "/wait?timeout=0")
    except WaitcondError as error:
        # An earlier task may be about to create it.
        if error.code == "handle_not_found":
            return {"changed": True, "handle": None, "data": {}}
        raise
    would_start = handle["started_at"] is None or handle["state"] in BAD_ENDS
    return {"changed": would_start, "handle": handle, "data": api.ask("GET", "/data")}


def read_failures(api: HandleApi) -> list[Json]:
    try:
        items = api.ask("GET", f"/signals?status=FAILURE&limit={SHOWN_FAILURES}")["items"]
    except WaitcondError:
        # The handle may be gone by now, and the verdict matters more than its details.
        return []
    return [{name: item.get(name) for name in ("id", "reason", "data")} for item in items]


def wait(module: AnsibleModule, api: HandleApi) -> Json:
    if module.check_mode:
        return predict(api)
    request = {"start": True, "data": True}
    handle: Json = {}
    changed = False
    while True:
        answer = api.ask("POST", "/wait", request)
        verdict = answer["verdict"]
        changed |= answer["started"]
        # The answer about a handle that was deleted may lack it.
        handle = answer["handle"] or {**handle, "state": verdict, "reason": answer["reason"]}
        if verdict != "pending":
            break
        request["cursor"] = answer["cursor"]
    if verdict != "succeeded":
        message = f"{module.params['name']} {BAD_ENDS[verdict]}: {answer['reason']}"
        failures = read_failures(api) if handle.get("failures") else []
        # Ansible prints a failed result unasked, and an error in data often quotes the command that held the token.
        module.no_log_values.update(TOKEN.findall(json.dumps(failures)))
        module.fail_json(msg=message, code=verdict, changed=changed, handle=handle, failures=failures)
    return {"changed": changed, "handle": handle, "data": answer["data"]}


if __name__ == "__main__":
    run_module({}, wait)
