"""The two condition types. A condition owns nothing on waitcond, so replacing one loses no signal."""

from __future__ import annotations

import json
from typing import Any

from heat.common import exception
from heat.engine.resources.aws.cfn.wait_condition import WaitCondition
from heat.engine.resources.openstack.heat.wait_condition import HeatWaitCondition

from .api import call
from .base import WaitcondResource
from .handles import Handle
from .outage import Task, call_patiently
from .wait import Wait


class HeatCondition(WaitcondResource):
    """OS::Heat::WaitCondition, kept on waitcond."""

    properties_schema = HeatWaitCondition.properties_schema
    attributes_schema = HeatWaitCondition.attributes_schema
    HANDLE, TIMEOUT, COUNT = HeatWaitCondition.PROPERTIES

    # What waitcond last said during this action.
    _reason: str | None = None

    def validate(self) -> Any:
        result = super().validate()  # type: ignore[no-untyped-call]
        for other in self.stack.values():
            if isinstance(other, HeatCondition) and self._competes_with(other):
                raise exception.StackValidationFailed(
                    message=f"The conditions {' and '.join(sorted([self.name, other.name]))} would wait on one handle "
                    "at the same time, and a waitcond handle has one count and one clock. "
                    "Give each its own handle, or make one depend on the other."
                )
        return result

    def _competes_with(self, other: HeatCondition) -> bool:
        handle = self.properties[self.HANDLE]
        if other.name == self.name or not handle or handle != other.properties[other.HANDLE]:
            return False
        # Indexing the graph gives a resource and all that depends on it.
        graph = self.stack.dependencies
        return self not in list(graph[other]) and other not in list(graph[self])

    def handle_create(self) -> Task:
        handle = self.stack.resource_by_refid(self.properties[self.HANDLE])
        if not isinstance(handle, Handle):
            # The value is not quoted, since it may be a URL with a token in it.
            raise ValueError(f"The property {self.HANDLE} must refer to a waitcond handle in the same stack.")
        self.data_set("handle", handle.uuid)
        return self._wait(self.properties)

    def handle_update(self, definition: Any, template_diff: object, property_diff: object) -> Task:
        return self._wait(definition.properties(self.properties_schema, self.context))

    def check_update_complete(self, task: Task) -> bool:
        return task.poll()

    def _wait(self, properties: Any) -> Task:
        return Task(Wait(self.data()["handle"], properties[self.COUNT], properties[self.TIMEOUT], self._report).step)

    def handle_create_cancel(self, task: Task) -> None:
        """Stops the clock, so that the next wait gets its whole timeout."""
        call("POST", self.data()["handle"], "/cancel", {"reason": "Heat stopped waiting"})

    handle_update_cancel = handle_create_cancel

    def _report(self, reason: str) -> None:
        if reason != self._reason:
            self._reason = reason
            self.state_set(self.action, self.status, reason)

    def state_set(self, action: str, status: str, reason: str = "state changed", lock: Any = None) -> None:
        # Heat gives a plug-in no other say in the reason for a success.
        if status == self.COMPLETE and action in (self.CREATE, self.UPDATE):
            reason = self._reason or reason
        super().state_set(action, status, reason, lock)  # type: ignore[no-untyped-call]

    def _resolve_attribute(self, name: str) -> str:
        handle = self.data().get("handle")
        return "{}" if handle is None else json.dumps(call_patiently("GET", handle, "/data"))


class CloudFormationCondition(HeatCondition):
    """AWS::CloudFormation::WaitCondition, kept on waitcond."""

    properties_schema = WaitCondition.properties_schema
    attributes_schema = WaitCondition.attributes_schema
    HANDLE, TIMEOUT, COUNT = WaitCondition.PROPERTIES


def resource_mapping() -> dict[str, type[HeatCondition]]:
    return {
        "Waitcond::Heat::WaitCondition": HeatCondition,
        "Waitcond::CloudFormation::WaitCondition": CloudFormationCondition,
    }
