"""What handles and conditions have in common."""

from __future__ import annotations

from heat.common import exception
from heat.engine import resource

from .outage import Task
from .settings import WaitcondMisconfigured, read_settings


class WaitcondResource(resource.Resource):
    """Each `handle_ACTION` of a subclass returns a task, which Heat then polls."""

    @classmethod
    def is_service_available(cls, context: object) -> tuple[bool, str | None]:
        try:
            read_settings()
        except WaitcondMisconfigured as error:
            return False, str(error)
        return True, None

    def check_create_complete(self, task: Task) -> bool:
        return task.poll()

    def handle_adopt(self, resource_data: object = None) -> None:
        # All of Heat's projects share one key, so a stack may reach only the handles that it made.
        raise exception.NotSupported(feature="Adopting a waitcond resource, or giving it an external_id,")
