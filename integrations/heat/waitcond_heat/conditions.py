"""The condition types. A condition waits wherever its handle is. On waitcond it owns nothing, so replacing one loses
no signal."""

from __future__ import annotations

import json
from typing import Any, Iterator

from heat.engine import attributes, constraints, support
from heat.engine.properties import Schema
from heat.engine.resource import UpdateReplace
from heat.engine.resources.aws.cfn.wait_condition import WaitCondition
from heat.engine.resources.openstack.heat.swiftsignal import SwiftSignal
from heat.engine.resources.openstack.heat.wait_condition import HeatWaitCondition
from heat.engine.resources.template_resource import TemplateResource

from .api import Json, RemoteHandle
from .base import WaitcondResource
from .graph import describe_competitors, find_dependents
from .handles import Handle
from .outage import Task, retry_blocking
from .replacements import Replacements
from .stacks import CARRIERS, find_conditions, find_handle_names, read_requirements
from .text import escape_for_database
from .wait import Wait


class Condition(WaitcondResource):
    HANDLE: Any
    TIMEOUT: Any
    COUNT: Any

    # What waitcond last said during this action.
    _reason: str | None = None
    # The handle's servers have changed since this last succeeded.
    _must_wait = False
    _round = 0

    @property
    def is_on_waitcond(self) -> bool:
        return "handle" in self.data()

    @property
    def remote(self) -> RemoteHandle:
        return RemoteHandle(self.data()["handle"], self.data().get("project") or None)

    def _find_handle(self, properties: Any) -> Handle | None:
        """Heat's own search by reference passes over a handle in some states, as after a snapshot of its stack."""
        named = [self.stack.get(name) for name in find_handle_names(properties, self.HANDLE)]
        handles = [each for each in named if isinstance(each, Handle)]
        handle = handles[0] if len(handles) == 1 else self.stack.resource_by_refid(properties[self.HANDLE])
        return handle if isinstance(handle, Handle) and handle.is_on_waitcond else None

    def add_dependencies(self, deps: Any) -> None:
        """In an update it comes after the servers that use its handle, or it could not know which were replaced."""
        self.call_builtin("add_dependencies", deps)
        if self.stack.action not in (self.UPDATE, self.ROLLBACK):
            return
        requires = read_requirements(self.stack)
        later = {each.name for each in deps[self]}

        def passes(name: str) -> bool:
            each = self.stack[name]
            return isinstance(each, (*CARRIERS, TemplateResource)) and not isinstance(each, (Condition, Handle))

        for name in find_handle_names(self.properties, self.HANDLE):
            row = self.stack.db_resource_get(name) if not self.stack.in_convergence_check else None
            # A handle on waitcond is named by its resource's UUID. One that has yet to be made has no old results.
            if row is None or row.physical_resource_id != row.uuid:
                continue
            for user in find_dependents(requires, name, passes) - later:
                if not isinstance(self.stack[user], (Condition, Handle)):
                    deps += (self, self.stack[user])

    def _list_declared(self, required_ids: set[int]) -> set[int]:
        """Heat stores what a resource required. An added dependency that stayed there could later close a circle."""
        names = self.stack.defn.resource_definition(self.name).required_resource_names()
        return required_ids & {self.stack[name].id for name in names if name in self.stack}

    def create_convergence(self, template_id: int, requires: set[int], *args: Any) -> None:
        self.call_builtin("create_convergence", template_id, self._list_declared(requires), *args)

    def update_convergence(self, template_id: int, requires: set[int], *args: Any) -> None:
        self.call_builtin("update_convergence", template_id, self._list_declared(requires), *args)

    def make_replacement(self, template_id: int, requires: set[int]) -> Any:
        return self.call_builtin("make_replacement", template_id, self._list_declared(requires))

    def _finish_update(self, handle: Handle) -> Replacements:
        later = find_dependents(read_requirements(self.stack), self.name)
        replacements = Replacements(handle)
        if handle.remote.find() is not None:
            replacements.finish_update(is_last=later.isdisjoint(find_conditions(self.stack, handle.name)))
        return replacements

    def handle_create(self) -> Any:
        handle = self._find_handle(self.properties)
        if handle is None:
            return self._create_without_waitcond()
        self.data_set("handle", handle.remote.name)
        self.data_set("project", handle.remote.project or "")
        return self._begin_wait(handle, self.properties)

    def _create_without_waitcond(self) -> Any:
        if self.is_mapped and not isinstance(self.stack.resource_by_refid(self.properties[self.HANDLE]), Handle):
            # Heat's own message would quote the value, which may be a URL with a token in it.
            raise ValueError(f"The property {self.HANDLE} must refer to a handle in the same stack.")
        return self.call_builtin("handle_create")

    def update(self, after: Any, *args: Any, **options: Any) -> Iterator[object]:
        def check_replacements() -> None:
            handle = self._find_handle(after.properties(self.properties_schema, self.context))
            if handle is not None:
                self._must_wait = self._finish_update(handle).round != int(self.data().get("round", 0))

        if self.is_on_waitcond:
            yield from self.run_before_update(check_replacements)
        yield from super().update(after, *args, **options)  # type: ignore[no-untyped-call]

    def _needs_update(self, *args: Any, **options: Any) -> bool:
        return bool(super()._needs_update(*args, **options)) or self._must_wait  # type: ignore[no-untyped-call]

    def handle_update(self, definition: Any, template_diff: object, property_diff: object) -> Any:
        properties = definition.properties(self.properties_schema, self.context)
        if not self.is_on_waitcond:
            return self.call_builtin("handle_update", definition, template_diff, property_diff)
        handle = self._find_handle(properties)
        if handle is None:
            raise UpdateReplace(self.name)
        return self._begin_wait(handle, properties)

    def _begin_wait(self, handle: Handle, properties: Any) -> Task:
        conditions = find_conditions(self.stack, handle.name)
        if competitors := describe_competitors(read_requirements(self.stack), conditions):
            raise ValueError(f"This cannot wait, since {competitors}. Make one depend on the other.")

        def prepare() -> int | None:
            replacements = self._finish_update(handle)
            self._round = replacements.round
            count: int | None = properties[self.COUNT]
            if count is not None:
                # In an update, the servers of a later stage have signalled already, and must not end this one.
                later = find_dependents(read_requirements(self.stack), self.name)
                count += replacements.count_later_successes(later, self.properties[self.COUNT] or count)
            # A lower count says that servers have left only where the plug-in cannot see that for itself.
            keeps = replacements.has_senders or len(conditions) > 1
            settings = {"count": count, "timeout": properties[self.TIMEOUT]}
            handle.remote.call("PATCH", body=settings, keep_successes=str(keeps).lower())
            return count

        return Task(Wait(self, handle, prepare).step)

    def handle_create_cancel(self, progress: object) -> None:
        """Stops the clock, so that the next wait gets its whole timeout."""
        if isinstance(progress, Task):
            self.remote.call("POST", "/cancel", {"reason": "Heat stopped waiting"})

    handle_update_cancel = handle_create_cancel

    def handle_delete(self) -> Any:
        # Heat's own condition clears its handle's signals, and a handle on waitcond is never that one.
        if self.is_on_waitcond or self._find_handle(self.properties) is not None:
            return None
        return self.call_builtin("handle_delete")

    def report(self, reason: str) -> None:
        if escape_for_database(reason) != self._reason:
            self._reason = escape_for_database(reason)
            self.state_set(self.action, self.status, self._reason)

    def state_set(self, action: str, status: str, reason: str = "state changed", lock: Any = None) -> None:
        # Heat gives a plug-in no other say in the reason for a success.
        if status == self.COMPLETE and action in (self.CREATE, self.UPDATE) and self._reason is not None:
            reason = self._reason
            self.data_set("round", str(self._round))
        super().state_set(action, status, reason, lock)  # type: ignore[no-untyped-call]

    def read_data(self) -> Json:
        return retry_blocking(lambda: self.remote.call("GET", "/data"))

    def _resolve_attribute(self, name: str) -> Any:
        if self.is_on_waitcond:
            return json.dumps(self.read_data())
        if self._find_handle(self.properties) is not None:
            return "{}"
        return self.call_builtin("_resolve_attribute", name)


class HeatCondition(Condition, HeatWaitCondition):
    __doc__ = HeatWaitCondition.__doc__


class CloudFormationCondition(Condition, WaitCondition):
    __doc__ = WaitCondition.__doc__


class SwiftCondition(Condition, SwiftSignal):
    __doc__ = SwiftSignal.__doc__


class OwnCondition(Condition, HeatWaitCondition):
    """Waits for a waitcond handle's machines, and again whenever an update replaces one of them."""

    support_status = support.SupportStatus()

    properties_schema = {  # noqa: RUF012
        "handle": HeatWaitCondition.properties_schema["handle"],
        "timeout": Schema(Schema.STRING, "Seconds, or a span such as 10m.", default="30m", update_allowed=True),
        "count": Schema(
            Schema.INTEGER,
            "The successes that are needed: by default one, or one for each id that the handle expects.",
            constraints=[constraints.Range(1)],
            update_allowed=True,
        ),
    }

    attributes_schema = {  # noqa: RUF012
        "data": attributes.Schema(
            "Each machine's data, by its id.", type=attributes.Schema.MAP, cache_mode=attributes.Schema.CACHE_NONE
        )
    }

    def _create_without_waitcond(self) -> None:
        raise ValueError("The property handle must refer to a handle on waitcond, in the same stack.")

    def _resolve_attribute(self, name: str) -> Json:
        return self.read_data() if self.is_on_waitcond else {}
