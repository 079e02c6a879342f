"""Waitcond::Userdata: the userdata that a template has, wrapped so that it reports to a handle."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from heat.common import exception
from heat.engine import attributes, constraints, function, support
from heat.engine.properties import Schema
from oslo_utils import uuidutils

from .api import Json, RemoteHandle, WaitcondRefusal, WaitcondUnavailable, call, quote_segment
from .base import WaitcondResource
from .outage import Task, retry_blocking
from .senders import digest
from .tenants import find_own_handle

# Once encrypted, so many characters fit into one value of Heat's resource data, whatever they are.
PIECE_CHARACTERS = 10_000
FORMATS = ["sh", "mime", "cloud-config", "boothook", "ignition", "powershell", "ec2-windows"]


class Userdata(WaitcondResource):
    """Wraps a cloud-config, a script or other userdata, so that it tells a waitcond handle whether it worked.

    Heat keeps the first answer, so an upgrade of waitcond rebuilds no server.
    """

    support_status = support.SupportStatus()

    properties_schema = {  # noqa: RUF012
        "handle": Schema(Schema.STRING, "A reference to the handle. A nested stack may be given it.", required=True),
        "body": Schema(Schema.STRING, "The userdata, or a reference to a software config that holds it.", default=""),
        "id": Schema(Schema.STRING, "The one machine that will run it. Without it, each reports as its host name."),
        "format": Schema(
            Schema.STRING, "By default the body's kind decides.", constraints=[constraints.AllowedValues(FORMATS)]
        ),
        "ready": Schema(Schema.LIST, "Checks that must hold before success, such as tcp:80 or unit:nginx."),
        "ready_timeout": Schema(Schema.STRING, "How long the checks may take."),
        "ignore": Schema(Schema.LIST, "The cloud-init modules whose failure is tolerated."),
        "logs": Schema(
            Schema.STRING,
            "Which output the machine sends.",
            constraints=[constraints.AllowedValues(["live", "keep", "failure", "none"])],
        ),
        "proxy": Schema(Schema.STRING, "A proxy for the wrapper's own requests, or none."),
        "ca": Schema(Schema.STRING, "A private certificate authority for the machine to trust, as PEM."),
    }

    attributes_schema = {  # noqa: RUF012
        "value": attributes.Schema(
            "The wrapped userdata, for a server whose user_data_format is RAW.",
            type=attributes.Schema.STRING,
            cache_mode=attributes.Schema.CACHE_NONE,
        )
    }

    def _read_options(self) -> Json:
        return {name: self.properties[name] or None for name in self.properties if name not in ("handle", "body")}

    def validate(self) -> Any:
        """A mistake in a body that is known already stops the stack before it builds anything."""
        result = super().validate()
        given = {name: value for name, value in self.properties.data.items() if name != "handle"}
        body = self.properties["body"]
        if self.stack.strict_validate and not any(function.dependencies(given)) and not uuidutils.is_uuid_like(body):
            try:
                with suppress(WaitcondUnavailable):
                    call("POST", "userdata/check", body.encode(), **self._read_options())
            except WaitcondRefusal as refusal:
                raise exception.StackValidationFailed(message=f"{self.name}: {refusal}") from None
        return result

    def handle_create(self) -> Task:
        body = self.properties["body"]
        if uuidutils.is_uuid_like(body):
            body = self.rpc_client().show_software_config(self.context, body)["config"]
        return Task.once(lambda: self._wrap(body.encode()))

    def _name_revision(self, remote: RemoteHandle, **more: object) -> Json:
        return remote.call("PUT", f"/machines/{quote_segment(self.properties['id'])}", {"revision": self.uuid, **more})

    def _wrap(self, body: bytes) -> None:
        remote = find_own_handle(self, self.properties["handle"], "handle")
        options = self._read_options()
        if options["id"] is not None:
            # A body that is refused must not cost the old machine its result and its token.
            call("POST", "userdata/check", body, **options)
            self.data_set("token", self._name_revision(remote)["token"], redact=True)
        answer = remote.call("POST", "/userdata", body, **options, **{"as": "json"})
        text = answer["userdata"]
        for index, start in enumerate(range(0, len(text), PIECE_CHARACTERS)):
            self.data_set(f"piece {index:04}", text[start : start + PIECE_CHARACTERS], redact=True)
        self.data_set("digest", digest(text))
        self.data_set("project", remote.project or "")
        self.data_set("handle", remote.name)
        for warning in answer["warnings"]:
            # This one is about EC2's limit.
            if warning["code"] != "large":
                self.add_event(f"Warning {warning['code']}: {warning['detail']}")

    def restore_prev_rsrc(self, convergence: bool = False) -> None:
        """A rollback brings back this userdata, whose token its replacement has revoked."""
        data = self.data()
        if data.keys() >= {"token", "handle"}:
            remote = RemoteHandle(data["handle"], data["project"] or None)
            with self.frozen_properties():
                retry_blocking(lambda: self._name_revision(remote, token=data["token"], keep_result=True))

    def _resolve_attribute(self, name: str) -> str:
        return "".join(value for key, value in sorted(self.data().items()) if key.startswith("piece "))
