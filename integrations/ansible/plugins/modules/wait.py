"""Starts a handle's clock, and waits for its verdict."""

from __future__ import annotations

DOCUMENTATION = """
module: wait
short_description: Wait until a waitcond handle's machines have signalled
description:
  - Starts the handle's clock, or reopens a handle that ended badly, and waits until it settles.
  - Fails with the handle's reason unless it succeeds. Reports a change only when it started or reopened the handle.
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
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.api import HandleApi, Json, WaitcondError, run_module

# Short enough for the idle limits of common proxies.
POLL_SECONDS = 25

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
    if handle["state"] != "succeeded":
        message = f"{handle['name']} {BAD_ENDS[handle['state']]}: {handle['reason']}"
        module.fail_json(msg=message, code=handle["state"], changed=changed, handle=handle)
    return {"changed": changed, "handle": handle, "data": api.ask("GET", "/data")}


if __name__ == "__main__":
    run_module({}, wait)
