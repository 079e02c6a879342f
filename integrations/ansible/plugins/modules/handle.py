"""Creates a handle, changes the settings that a task gives, or deletes it."""

from __future__ import annotations

DOCUMENTATION = """
module: handle
short_description: Create, change or delete a waitcond handle
description:
  - Creates the handle, or changes the settings given in place. Its other settings and its credentials stay as they are.
  - A new handle's clock is held until M(waitcond.waitcond.wait) starts it, and it stays until I(state=absent).
  - The result holds the token, so Ansible does not print it. It can still be registered.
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
    description: Successes with distinct ids that are needed. A new handle needs all of I(expect), or 1.
    type: int
  expect:
    description: The ids that may signal.
    type: list
    elements: str
  timeout:
    description: The time from when the clock starts, in seconds or such as C(10m) or C(1h30m). A new handle has 30m.
    type: raw
  start:
    description: A new handle has C(manual), which holds the clock until the wait begins.
    type: str
    choices: [manual, now]
  idle_timeout:
    description: Once a first signal has come, time out after this long without another.
    type: raw
  lost_after:
    description: Time out when a machine that beats has been silent for this long.
    type: raw
  reads:
    description: The handles whose data this one's machines may read.
    type: list
    elements: str
  keep:
    description: How long the handle stays once it has settled. A new handle has C(forever).
    type: raw
  max_failures:
    description: Failures with distinct ids that are tolerated. A new handle tolerates none.
    type: int
  strict:
    description: Refuse signals that are not written exactly as documented.
    type: bool
  fail_on_malformed:
    description: Fail at once on a malformed signal, instead of waiting out the timeout.
    type: bool
  labels:
    description: For filtering lists of handles. These take the place of all that it has.
    type: dict
  unset:
    description: Settings to put back to what a new handle has.
    type: list
    elements: str
    choices:
      [count, expect, timeout, start, idle_timeout, lost_after, reads, keep, max_failures, strict, fail_on_malformed,
       labels]
    default: []
  forget:
    description:
      - Ids that must signal anew. Name a machine here after it is destroyed and before its successor boots.
      - A list, even an empty one, also tells M(waitcond.waitcond.wait) that the other machines' successes stand.
    type: list
    elements: str
"""

EXAMPLES = """
- name: Make a handle for the web servers
  waitcond.waitcond.handle:
    name: web
    expect: "{{ groups.web }}"
    timeout: 10m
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

from ..module_utils.api import CREDENTIALS, HandleApi, Json, WaitcondError, quote_segment, run_module
from ..module_utils.durations import parse_seconds
from ..module_utils.earlier_successes import make_statement

DURATIONS = ("timeout", "idle_timeout", "lost_after", "keep")

SETTINGS: Json = {
    "count": {"type": "int"},
    "expect": {"type": "list", "elements": "str"},
    **{name: {"type": "raw"} for name in DURATIONS},
    "start": {"type": "str", "choices": ["manual", "now"]},
    "reads": {"type": "list", "elements": "str"},
    "max_failures": {"type": "int"},
    "strict": {"type": "bool"},
    "fail_on_malformed": {"type": "bool"},
    "labels": {"type": "dict"},
}

OPTIONS: Json = {
    **SETTINGS,
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "unset": {"type": "list", "elements": "str", "choices": list(SETTINGS), "default": []},
    "forget": {"type": "list", "elements": "str"},
}

# A count of None follows expect.
NEW_HANDLE: Json = {
    "count": None,
    "expect": None,
    "timeout": 1800,
    "idle_timeout": None,
    "lost_after": None,
    "reads": None,
    "max_failures": 0,
    "strict": False,
    "fail_on_malformed": False,
    "labels": {},
    "start": "manual",
    "keep": "forever",
}


def count_all(expect: list[str] | None) -> int:
    return 1 if expect is None else len(expect)


def read_changes(params: Json) -> Json:
    """The settings that the task names, as the server will give them back, so that the two can be compared."""
    changes = {name: params[name] for name in SETTINGS if params[name] is not None}
    if "expect" in changes:
        changes["expect"] = [each.strip() for each in changes["expect"]]
    for name in changes.keys() & DURATIONS:
        is_forever = name == "keep" and str(changes[name]).lower() == "forever"
        changes[name] = "forever" if is_forever else parse_seconds(name, changes[name])
    if "labels" in changes:
        changes["labels"] = {str(key): str(value) for key, value in changes["labels"].items()}
    for name in params["unset"] or []:
        if name in changes:
            raise WaitcondError(f"{name} is given, and also in unset.")
        changes[name] = NEW_HANDLE[name]
    return changes


def carry_count(handle: Json, changes: Json) -> Json:
    """The changes, with the count that a new list of ids implies when the task gives none."""
    expect = changes.get("expect", handle["expect"])
    if "count" in changes or expect == handle["expect"]:
        return changes
    # A handle that needed all of its ids needs all of the new ones. With no list to follow, its count would fall to 1.
    follows_list = expect is not None and handle["count"] == count_all(handle["expect"])
    return {**changes, "count": None if follows_list else handle["count"]}


def pick_settings(handle: Json) -> Json:
    settings = {name: handle[name] for name in NEW_HANDLE}
    return {**settings, "count": count_all(handle["expect"])} if handle["count"] is None else settings


def would_forget(api: HandleApi, ids: list[str]) -> bool:
    return any(api.call("GET", f"/signals?brief=true&id={quote_segment(each)}")["items"] for each in ids)


def forget_ids(api: HandleApi, ids: list[str]) -> bool:
    answers = [api.call("DELETE", f"/signals/{quote_segment(each)}") for each in ids]
    return any(answer["forgotten"] for answer in answers)


def ensure_present(module: AnsibleModule, api: HandleApi) -> Json:
    changes, forget = read_changes(module.params), module.params["forget"] or []
    # A bad id fails the task before anything has changed.
    for each in forget:
        quote_segment(each)
    handle = api.find()
    before = {} if handle is None else pick_settings(handle)
    if handle is not None:
        changes = carry_count(handle, changes)
    after = pick_settings({**(before or NEW_HANDLE), **changes})
    # The server's word is not enough: it says "unchanged" to the retry of a change whose answer was lost.
    changed = before != after
    if module.check_mode:
        changed = changed or would_forget(api, forget)
    else:
        if handle is None:
            api.create({**NEW_HANDLE, **changes})
        # Forgetting comes first, or a lower count could be met by a machine that is gone.
        changed |= forget_ids(api, forget)
        handle = api.call("PATCH", body=changes)
        changed |= handle.pop("changed")
    credentials = {name: (handle or {}).pop(name, "") for name in CREDENTIALS}
    # A handle that this run has made holds no earlier success.
    has_said = not before or module.params["forget"] is not None
    return {
        "changed": changed,
        "handle": handle,
        **credentials,
        "diff": {"before": before, "after": after},
        "statement": make_statement(module, handle["id"]) if handle and has_said else None,
    }


def ensure(module: AnsibleModule, api: HandleApi) -> Json:
    if module.params["state"] == "present":
        return ensure_present(module, api)
    existed = api.find() is not None
    if existed and not module.check_mode:
        api.call("DELETE")
    return {"changed": existed}


if __name__ == "__main__":
    run_module(OPTIONS, ensure)
