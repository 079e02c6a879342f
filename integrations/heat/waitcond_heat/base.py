"""What the plug-in's resources have in common."""

from __future__ import annotations

from typing import Any, Callable, Iterator

from heat.common import exception
from heat.engine import resource

from .outage import Task
from .settings import WaitcondMisconfigured, read_settings
from .text import escape_for_database


class WaitcondResource(resource.Resource):
    """Is mixed in before one of Heat's own classes, which goes on serving the resources that are not on waitcond.

    For those that are, each `handle_ACTION` returns a task, which Heat then polls.
    """

    properties_schema: Any

    def call_builtin(self, method: str, *args: object) -> Any:
        """Calls the method that Heat's own class has, if it has one."""
        builtin = getattr(super(), method, None)
        return None if builtin is None else builtin(*args)

    @property
    def is_mapped(self) -> bool:
        """The template or the environment asks for waitcond."""
        return bool(self.stack.env.get_resource_info(self.type(), self.name).name.startswith("Waitcond::"))

    @classmethod
    def is_service_available(cls, context: object) -> tuple[bool, str | None]:
        """Which service is needed depends on the stack, so `validate` asks."""
        return True, None

    def validate(self) -> Any:
        if self.is_mapped:
            try:
                read_settings()
            except WaitcondMisconfigured as error:
                raise exception.StackValidationFailed(message=str(error)) from None
        else:
            is_available, reason = self.call_builtin("is_service_available", self.context)
            if not is_available:
                raise exception.ResourceTypeUnavailable(
                    resource_type=self.type(), service_name=self.default_client_name, reason=reason
                )
        return self.call_builtin("validate")

    def _check_complete(self, method: str, progress: object) -> bool:
        if isinstance(progress, Task):
            return progress.poll()
        return not hasattr(super(), method) or bool(self.call_builtin(method, progress))

    def check_create_complete(self, progress: object) -> bool:
        return self._check_complete("check_create_complete", progress)

    def check_update_complete(self, progress: object) -> bool:
        return self._check_complete("check_update_complete", progress)

    def check_delete_complete(self, progress: object) -> bool:
        return self._check_complete("check_delete_complete", progress)

    def handle_adopt(self, resource_data: Any = None) -> None:
        # These keys say which handle the resource reaches, so a stack must not bring its own.
        given = (resource_data or {}).get("resource_data") or {}
        if given.keys() & {"project", "handle", "signal_url"} or (self.is_mapped and self.external_id is not None):
            raise exception.NotSupported(feature="Adopting a waitcond resource, or giving it an external_id,")
        self.call_builtin("handle_adopt", resource_data)

    def run_before_update(self, work: Callable[[], object]) -> Iterator[None]:
        """For what every update of the stack must do, whether or not this resource changes."""
        try:
            yield from Task.once(work).run()
        except Exception as error:
            self.add_event(str(error), self.UPDATE, self.FAILED)
            raise exception.ResourceFailure(error, self, self.UPDATE) from error

    def add_event(self, text: str, action: str | None = None, status: str | None = None) -> None:
        """Heat keeps 255 characters of it. Unlike a status reason, an event outlives a rollback."""
        self._add_event(action or self.action, status or self.status, escape_for_database(text))
