"""Gives a machine or a group its credentials and wrapped userdata, and has one that is built anew signal anew."""

from __future__ import annotations

DOCUMENTATION = """
module: userdata
short_description: Wrap userdata so that it reports to a waitcond handle
description:
  - Wraps a cloud-config, a script, MIME, Ignition or PowerShell, so that the machine reports whether it worked.
  - With no body, it gives just the credentials.
  - Run it before the machine is built, and say with I(new) or I(revision) whether that is about to happen.
  - The result holds a token, so Ansible does not print it. It can still be registered.
  - In check mode the body is checked, and nothing changes on the server.
author: The waitcond project
extends_documentation_fragment: waitcond.waitcond.api
options:
  id:
    description: The machine's id, to which its token is bound. Give this or I(group).
    type: str
  group:
    description: One userdata for all of the handle's machines, which share its token and report under their host names.
    type: bool
  new:
    description:
      - Whether the machine, or the whole group, is about to be built.
      - If it is, it gets a new token and its earlier result is forgotten. If not, both stand.
    type: bool
  revision:
    description: In place of I(new), text that changes whenever the machine or the whole group is built anew.
    type: str
  body:
    description: The userdata as text. A mapping is sent as JSON, which suits Ignition.
    type: raw
  src:
    description:
      - A file on the controller that holds the userdata. It is found and decrypted as M(ansible.builtin.copy) would.
      - It is not a template, and may be gzip or UTF-16. A name such as C(setup.ps1) says that it is PowerShell.
    type: str
  body_base64:
    description: The userdata's bytes in base64, as M(ansible.builtin.slurp) gives them.
    type: str
  format:
    description: The form of the answer. By default the body's kind decides. C(mime) and C(boothook) need no body.
    type: str
    choices: [mime, cloud-config, boothook, sh, ignition, powershell, ec2-windows]
  encoding:
    description: How to encode the answer. Plain gzip is not offered, since a task's result can hold only text.
    type: str
    choices: [base64, gzip+base64]
  ready:
    description: Checks that must hold before success, each C(tcp:PORT), a URL, C(unit:NAME) or C(cmd:COMMAND).
    type: raw
  ready_timeout:
    description: How long all the checks may take, in seconds or such as C(10m), which is the default.
    type: raw
  ignore:
    description: The cloud-init modules whose failure is tolerated.
    type: list
    elements: str
  logs:
    description: What output leaves the machine. The default is C(live).
    type: str
    choices: [live, keep, failure, none]
  proxy:
    description: An HTTP proxy's URL for the wrapper's own requests, or C(none).
    type: str
  ca:
    description: A private certificate authority, as PEM text, for the machine to trust for the server.
    type: str
  _src_base64:
    description: Not for plays. The action plug-in puts the contents of I(src) here.
    type: str
"""

EXAMPLES = """
- name: Wrap the cloud-config of a server that may have to be built
  waitcond.waitcond.userdata:
    name: web
    id: web1
    new: "{{ found.servers | length == 0 }}"
    src: cloud-config.yaml
    ready: [http://localhost/]
  register: web1

- name: Wrap one script for a group that is rebuilt whenever its image changes
  waitcond.waitcond.userdata:
    name: workers
    group: true
    revision: "{{ image }}"
    body: "{{ lookup('ansible.builtin.template', 'worker.sh.j2') }}"
    encoding: gzip+base64
  run_once: true
  register: workers
"""

RETURN = """
userdata:
  description: The wrapped userdata. It is empty with no body, and in check mode when the token has yet to be made.
  type: str
  returned: success
kind:
  description: What the body was taken for. Null with no body.
  type: str
  returned: success
format:
  description: The form of I(userdata). Null with no body.
  type: str
  returned: success
id:
  description: The machine's id as the handle spells it. Null for a group.
  type: str
  returned: success
replaced:
  description: Whether a new revision began, so that the machine or group must be built and signal anew.
  type: bool
  returned: success
token:
  description: The token to signal with. Like the three below, it is empty in check mode when it has yet to be made.
  type: str
  returned: success
endpoint:
  description: Where to send a signal, with the token in a header.
  type: str
  returned: success
signal_url:
  description: Where to send a signal, with no header.
  type: str
  returned: success
curl_cli:
  description: A curl command that signals success.
  type: str
  returned: success
"""

import json
import re
import uuid
from base64 import b64decode

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.api import CREDENTIALS, HandleApi, Json, WaitcondError, quote_segment, run_module, with_query
from ..module_utils.earlier_successes import make_statement
from ..module_utils.report import escape_controls

PARAMETERS: Json = {
    "format": {
        "type": "str",
        "choices": ["mime", "cloud-config", "boothook", "sh", "ignition", "powershell", "ec2-windows"],
    },
    "encoding": {"type": "str", "choices": ["base64", "gzip+base64"]},
    # Ansible would split a single check at its commas to make a list of it.
    "ready": {"type": "raw"},
    "ready_timeout": {"type": "raw"},
    "ignore": {"type": "list", "elements": "str"},
    "logs": {"type": "str", "choices": ["live", "keep", "failure", "none"]},
    "proxy": {"type": "str"},
    "ca": {"type": "str"},
}

# The body is not no_log, since Ansible would then put stars in its place in the wrapped userdata too.
OPTIONS: Json = {
    **PARAMETERS,
    "id": {"type": "str"},
    "group": {"type": "bool"},
    "new": {"type": "bool"},
    "revision": {"type": "str"},
    "body": {"type": "raw"},
    "src": {"type": "str"},
    "body_base64": {"type": "str"},
    "_src_base64": {"type": "str"},
}

# This also matches a template's name, such as setup.ps1.j2.
POWERSHELL_FILE = re.compile(r"\.ps1(\.\w+)?$", re.IGNORECASE)


def check_options(params: Json) -> None:
    """Ansible's own mutually_exclusive would count an option that is null as given."""
    if (params["id"] is not None) == bool(params["group"]):
        raise WaitcondError("Give either id, for one machine, or group: true, for machines that share one userdata.")
    if params["id"] is not None:
        quote_segment(params["id"])
    if params["revision"] == "":
        raise WaitcondError("revision is empty. Give text that changes whenever the machine is built anew.")
    for names in (("new", "revision"), ("body", "src", "body_base64")):
        given = [name for name in names if params[name] is not None]
        if len(given) > 1:
            raise WaitcondError(f"Give only one of {' and '.join(given)}.")


def read_body(params: Json) -> bytes | None:
    body = params["body"]
    encoded = params["body_base64"] if params["src"] is None else params["_src_base64"]
    if encoded is not None:
        try:
            return b64decode("".join(encoded.split()), validate=True)
        except ValueError as error:
            raise WaitcondError("body_base64 is not base64. Give text as body.") from error
    if body is not None:
        # Before 2.19, Ansible turns a template's JSON into a mapping unasked.
        text = body if isinstance(body, str) else json.dumps(body)
        return text.encode("utf-8", "surrogateescape")
    if params["format"] in ("mime", "boothook"):
        return b""
    if given := [name for name in PARAMETERS if params[name] is not None]:
        raise WaitcondError(f"There is no body for {' and '.join(given)} to apply to. Give body, src or body_base64.")
    return None


def check_body(api: HandleApi, params: Json, body: bytes) -> tuple[Json, Json]:
    """Gives the query with which to wrap the body, and what the server makes of it."""
    if params["api_key"] and params["api_key"].encode() in body:
        raise WaitcondError("The body holds the API key, which Ansible would replace by stars. Use api_key_file.")
    query = {name: params[name] for name in (*PARAMETERS, "id")}
    if query["format"] is None and POWERSHELL_FILE.search(params["src"] or ""):
        by_name = {**query, "format": "powershell"}
        try:
            return by_name, api.call_server("POST", with_query("/userdata/check", by_name), body)
        except WaitcondError as error:
            if error.cause != "wrong_kind":
                raise
    return query, api.call_server("POST", with_query("/userdata/check", query), body)


def find_token(module: AnsibleModule, api: HandleApi) -> Json:
    try:
        return api.call("GET", with_query("/token", {"id": module.params["id"]}))
    except WaitcondError as error:
        # An earlier task would have made the handle.
        if module.check_mode and error.code == "handle_not_found":
            return {"handle_id": None, "id": module.params["id"], "revision": None, "token": None}
        raise


def make_token(api: HandleApi, machine_id: str | None, revision: str | None) -> Json:
    if machine_id is None:
        return api.call("POST", "/reset", {"revision": revision})
    if revision is None:
        return api.call("PUT", f"/tokens/{quote_segment(machine_id)}")
    return api.call("PUT", f"/machines/{quote_segment(machine_id)}", {"revision": revision})


def prepare(module: AnsibleModule, api: HandleApi) -> Json:
    params = module.params
    check_options(params)
    body = read_body(params)
    # The check comes first, so that a bad body costs no machine its token.
    query, about = ({}, {}) if body is None else check_body(api, params, body)
    found = find_token(module, api)

    revision = uuid.uuid4().hex if params["new"] else params["revision"]
    replaced = revision not in (None, found["revision"])
    changed = replaced or found["token"] is None
    credentials = found
    if changed:
        credentials = {} if module.check_mode else make_token(api, params["id"], revision if replaced else None)
    if body is not None and credentials:
        about = api.call("POST", with_query("/userdata", {**query, "as": "json"}), body)
    for warning in about.get("warnings", []):
        module.warn(escape_controls(f"The userdata for {params['name']} ({warning['code']}): {warning['detail']}"))

    has_said = params["new"] is not None or revision is not None
    return {
        "changed": changed,
        "replaced": replaced,
        "id": found["id"],
        "userdata": about.get("userdata", ""),
        "kind": about.get("kind"),
        "format": about.get("format"),
        **{name: credentials.get(name, "") for name in CREDENTIALS},
        "statement": make_statement(module, found["handle_id"], found["id"]) if has_said else None,
    }


if __name__ == "__main__":
    run_module(OPTIONS, prepare)
