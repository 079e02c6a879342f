"""Brings a handle to its settings, or deletes it."""

from __future__ import annotations

DOCUMENTATION = """
module: handle
short_description: Create, change or delete a waitcond handle
description:
  - Creates the handle, or brings it to these settings in place, which leaves its credentials as they are.
  - Its clock is held until M(waitcond.waitcond.wait) starts it, and it stays until it is deleted with I(state=absent).
  - Supports check mode and diff mode.
author: The waitcond project
extends_documentation_fragment: waitcond.waitcond.api
options:
  state:
    description: Whether the handle should exist.
    type: str
    choices: [present, absent]
    default: present
  count:
    description: Successes with distinct ids that are needed. When not given, the length of I(expect), or 1.
    type: int
  expect:
    description: The ids that may signal.
    type: list
    elements: str
  timeout:
    description: Seconds from when the wait begins.
    type: int
    default: 1800
  idle_timeout:
    description: Once a first signal has come, time out after this many seconds without another.
    type: int
  max_failures:
    description: Failures with distinct ids that are tolerated.
    type: int
    default: 0
  strict:
    description: Refuse signals that are not written exactly as documented.
    type: bool
    default: false
  fail_on_malformed:
    description: Fail at once on a malformed signal, instead of waiting out the timeout.
    type: bool
    default: false
  labels:
    description: For filtering lists of handles.
    type: dict
    default: {}
  forget:
    description: Ids that must signal anew. Name a machine here after it is destroyed and before its successor boots.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Make a handle for the web servers
  waitcond.waitcond.handle:
    name: web
    expect: "{{ groups.web }}"
    timeout: 600
  register: web

- name: Delete it
  waitcond.waitcond.handle:
    name: web
    state: absent
"""

RETURN = """
handle:
  description: The handle as the API gives it, without its credentials. Null in check mode when it does not exist yet.
  type: dict
  returned: when I(state=present)
token:
  description: The token that machines signal with. Like the three below, it is empty when I(handle) is null.
  type: str
  returned: when I(state=present)
endpoint:
  description: Where to send a signal, with the token in a header.
  type: str
  returned: when I(state=present)
signal_url:
  description: Where to send a signal, with no header.
  type: str
  returned: when I(state=present)
curl_cli:
  description: A curl command that signals success.
  type: str
  returned: when I(state=present)
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.api import HandleApi, Json, run_module, segment

CREDENTIALS = ("token", "endpoint", "signal_url", "curl_cli")

SETTINGS: Json = {
    "count": {"type": "int"},
    "expect": {"type": "list", "elements": "str"},
    "timeout": {"type": "int", "default": 1800},
    "idle_timeout": {"type": "int"},
    "max_failures": {"type": "int", "default": 0},
    "strict": {"type": "bool", "default": False},
    "fail_on_malformed": {"type": "bool", "default": False},
    "labels": {"type": "dict", "default": {}},
}

OPTIONS: Json = {
    **SETTINGS,
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "forget": {"type": "list", "elements": "str", "default": []},
}


def wanted_settings(params: Json) -> Json:
    """The settings as the server will give them back, so that check mode can compare the two."""
    expect = None if params["expect"] is None else [each.strip() for each in params["expect"]]
    return {
        **{name: params[name] for name in SETTINGS},
        "expect": expect,
        "count": len(expect or [None]) if params["count"] is None else params["count"],
        "labels": {str(key): str(value) for key, value in (params["labels"] or {}).items()},
        "start": "manual",
        "keep": "forever",
    }


def would_forget(api: HandleApi, ids: list[str]) -> bool:
    return any(api.ask("GET", f"/signals?brief=true&id={segment(each)}")["items"] for each in ids)


def apply(api: HandleApi, settings: Json, forget: list[str]) -> tuple[Json, bool]:
    paths = [f"/signals/{segment(each)}" for each in forget]
    handle = api.ask("PUT", body=settings)
    changed = handle.pop("changed")
    for path in paths:
        handle.update(api.ask("DELETE", path))
        changed |= handle.pop("forgotten")
    return handle, changed


def ensure_present(module: AnsibleModule, api: HandleApi) -> Json:
    settings, forget = wanted_settings(module.params), module.params["forget"] or []
    handle = api.find()
    before = {} if handle is None else {name: handle[name] for name in settings}
    # The server's word is not enough: it says "unchanged" to the retry of a change whose answer was lost.
    changed = before != settings
    if not module.check_mode:
        handle, applied = apply(api, settings, forget)
        changed |= applied
    elif handle is not None:
        changed = changed or would_forget(api, forget)
    credentials = {name: (handle or {}).pop(name, "") for name in CREDENTIALS}
    return {"changed": changed, "handle": handle, **credentials, "diff": {"before": before, "after": settings}}


def ensure(module: AnsibleModule, api: HandleApi) -> Json:
    if module.params["state"] == "present":
        return ensure_present(module, api)
    existed = api.find() is not None
    if existed and not module.check_mode:
        api.ask("DELETE")
    return {"changed": existed}


if __name__ == "__main__":
    run_module(OPTIONS, ensure)
