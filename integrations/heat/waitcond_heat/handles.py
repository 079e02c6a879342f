"""The three handle types. Each owns one waitcond handle, named by the resource's UUID."""

from __future__ import annotations

import json
from typing import Any

from heat.common import exception
from heat.engine import resource
from heat.engine.resources.aws.cfn.wait_condition_handle import WaitConditionHandle
from heat.engine.resources.openstack.heat.wait_condition_handle import HeatWaitConditionHandle

from .api import WaitcondRefusal, WaitcondUnavailable, call
from .base import WaitcondResource
from .outage import Task, call_patiently
from .settings import WaitcondMisconfigured
from .text import storable

CREDENTIALS = ("token", "endpoint", "curl_cli", "signal_url")
URL_TRANSPORTS = ("CFN_SIGNAL", "TEMP_URL_SIGNAL")
# Machines that use these log in to Keystone and talk to another service.
UNSUPPORTED_TRANSPORTS = ("HEAT_SIGNAL", "ZAQAR_SIGNAL")


class Handle(WaitcondResource):
    """Heat keeps a copy of the credentials, so userdata stays the same whether or not waitcond is up."""

    def handle_create(self) -> Task:
        return Task(self._create)

    def _create(self) -> bool:
        labels = {
            "heat_project": self.stack.tenant_id,
            "heat_stack": self.stack.name,
            "heat_stack_id": self.stack.id,
            "heat_resource": self.name,
        }
        try:
            handle = call("PUT", str(self.uuid), body={"start": "manual", "keep": "forever", "labels": labels})
        except WaitcondUnavailable as error:
            if error.maybe_done:
                self.resource_id_set(self.uuid)
            raise
        # Set only once the handle may exist, so that a stack which never reached waitcond can be deleted without it.
        self.resource_id_set(self.uuid)
        for name in CREDENTIALS:
            self.data_set(name, handle[name], redact=True)
        return True

    def handle_delete(self) -> Task:
        return Task(self._delete)

    def _delete(self) -> bool:
        if self.resource_id is not None:
            call("DELETE", self.resource_id)
        return True

    def check_delete_complete(self, task: Task) -> bool:
        return task.poll()

    def handle_signal(self, details: object = None) -> str:
        try:
            answer = call_patiently("POST", str(self.uuid), "/signals", {} if details is None else details)
        except (WaitcondRefusal, WaitcondUnavailable, WaitcondMisconfigured) as error:
            # Heat has answered the sender by now, and would tell only its own log.
            self._add_event("SIGNAL", self.FAILED, str(error))
            raise resource.NoActionRequired from None
        return storable("outcome:{outcome} id:{id} received:{received}".format_map(answer))


class HeatHandle(Handle):
    """OS::Heat::WaitConditionHandle, kept on waitcond."""

    properties_schema = HeatWaitConditionHandle.properties_schema
    attributes_schema = HeatWaitConditionHandle.attributes_schema

    def _check_transport(self) -> None:
        transport = self.properties["signal_transport"]
        if transport in UNSUPPORTED_TRANSPORTS:
            raise exception.StackValidationFailed(
                message=f"waitcond cannot carry the {transport} of {self.name}. Use TOKEN_SIGNAL or CFN_SIGNAL."
            )

    def validate(self) -> Any:
        result = super().validate()  # type: ignore[no-untyped-call]
        self._check_transport()
        return result

    def handle_create(self) -> Task:
        # A transport that comes from another resource is unknown during validation.
        self._check_transport()
        return super().handle_create()

    def _resolve_attribute(self, name: str) -> str | None:
        credentials: dict[str, str] = self.data()
        if not credentials:
            return None
        transport = self.properties["signal_transport"]
        if name != "signal":
            return credentials.get(name) if transport == "TOKEN_SIGNAL" else None
        if transport in URL_TRANSPORTS:
            return json.dumps({"alarm_url": credentials.get("signal_url")})
        return json.dumps({} if transport == "NO_SIGNAL" else None)


class CloudFormationHandle(Handle):
    """AWS::CloudFormation::WaitConditionHandle, kept on waitcond. A reference to it is the URL to signal."""

    properties_schema = WaitConditionHandle.properties_schema

    def get_reference_id(self) -> str:
        return str(self.data().get("signal_url", self.name))


class UpdateHandle(CloudFormationHandle):
    """OS::Heat::UpdateWaitConditionHandle, kept on waitcond. Every stack update makes a new one."""

    def needs_replace(self, after_props: object) -> bool:
        return True


def resource_mapping() -> dict[str, type[Handle]]:
    return {
        "Waitcond::Heat::WaitConditionHandle": HeatHandle,
        "Waitcond::Heat::UpdateWaitConditionHandle": UpdateHandle,
        "Waitcond::CloudFormation::WaitConditionHandle": CloudFormationHandle,
    }
