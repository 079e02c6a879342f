"""A handle's life in a stack. It is made either on waitcond, named by the resource's UUID, or by Heat's own class, and
stays where it was made."""

from __future__ import annotations

import json
import shlex
from typing import Any, Iterator

from heat.engine import resource

from .api import WAITCOND_ERRORS, Json, RemoteHandle, WaitcondRefusal, WaitcondUnavailable, find_project
from .base import WaitcondResource
from .dead_waits import watch_stack
from .evidence import release_handle
from .graph import describe_competitors
from .outage import Task, retry_blocking
from .replacements import Replacements
from .settings import read_settings
from .stacks import build_labels, find_conditions, read_lineage, read_requirements
from .text import escape_for_database

CREDENTIALS = ("token", "endpoint", "curl_cli", "signal_url")
NO_CONVERGENCE = "its stack does not use the convergence engine"
UNCHECKED = "The handle could not be checked."


class Handle(WaitcondResource):
    """Heat keeps a copy of the credentials, so userdata stays the same whether or not waitcond is up."""

    always_replace_on_check_failed = False

    @property
    def is_on_waitcond(self) -> bool:
        return "project" in self.data() or "signal_url" in self.data()

    @property
    def remote(self) -> RemoteHandle:
        return RemoteHandle(str(self.uuid), self.data().get("project") or None)

    def find_obstacle(self) -> str | None:
        """Says why waitcond cannot serve this handle, if it cannot."""
        return self.find_competitors() if self.stack.convergence else NO_CONVERGENCE

    def find_competitors(self) -> str | None:
        return describe_competitors(read_requirements(self.stack), find_conditions(self.stack, self.name))

    def build_settings(self, properties: Any) -> Json:
        return read_settings().handle_defaults

    def handle_create(self) -> Any:
        if not self.is_mapped:
            return self.call_builtin("handle_create")
        if obstacle := self.find_obstacle():
            self.add_event(f"This handle is Heat's own and not waitcond's, since {obstacle}.")
            return self.call_builtin("handle_create")
        self.data_set("project", "")
        return Task.once(self._create)

    def _create(self) -> None:
        self.data_set("project", find_project(self.stack.tenant_id) or "")
        own = {"start": "manual", "keep": "forever", "labels": build_labels(self)}
        settings = {**self.build_settings(self.properties), **own}
        try:
            handle = self.remote.call("PUT", body=settings)
        except WaitcondUnavailable as error:
            if error.maybe_done:
                self.resource_id_set(self.uuid)
            raise
        # Set only once the handle may exist, so that a stack which never reached waitcond can be deleted without it.
        self.resource_id_set(self.uuid)
        for name in CREDENTIALS:
            self.data_set(name, handle[name], redact=True)
        watch_stack(self.stack.id, self.remote)

    def update(self, after: Any, *args: Any, **options: Any) -> Iterator[object]:
        is_replaced = self.needs_replace(None) or (self.status == self.FAILED and self.needs_replace_failed())
        if self.is_on_waitcond and not is_replaced:
            yield from self.run_before_update(lambda: self._begin_update(after))
        yield from super().update(after, *args, **options)  # type: ignore[no-untyped-call]

    def _begin_update(self, after: Any) -> None:
        # The loss of a handle fails a wait and `stack check`, but no update that can do without it.
        if self.remote.find() is not None:
            settings = self.build_settings(after.properties(self.properties_schema, self.context))
            Replacements(self).begin_update({**settings, "add_labels": build_labels(self)})
            watch_stack(self.stack.id, self.remote)

    def handle_delete(self) -> Any:
        if not self.is_on_waitcond:
            return self.call_builtin("handle_delete")
        if self.resource_id is None:
            return None
        cause = "rolled back" if read_lineage(self.stack).root.action == self.ROLLBACK else "deleted"
        return Task.once(lambda: release_handle(self.remote, cause))

    def handle_check(self) -> None:
        try:
            is_lost = self.is_on_waitcond and retry_blocking(self.remote.find) is None
        except WAITCOND_ERRORS as error:
            raise WaitcondRefusal(f"{UNCHECKED} {error}") from None
        if is_lost:
            raise WaitcondRefusal(f"waitcond no longer has the handle {self.uuid}. The next update makes a new one.")

    def needs_replace_failed(self) -> bool:
        """A new handle rebuilds every server, which a check during an outage must not bring about."""
        return not (self.action == self.CHECK and UNCHECKED in self.status_reason)

    def handle_suspend(self) -> Any:
        return None if self.is_on_waitcond else self.call_builtin("handle_suspend")

    def handle_resume(self) -> Any:
        return None if self.is_on_waitcond else self.call_builtin("handle_resume")

    def metadata_update(self, new_metadata: object = None) -> None:
        # Heat calls this with nothing whenever another resource of the stack is signalled.
        if new_metadata is not None or not self.is_on_waitcond:
            self.call_builtin("metadata_update", new_metadata)

    def format_signal_command(self, body: Json) -> str:
        stack = self.stack.id if self.stack.owner_id else self.stack.name
        return shlex.join(["openstack", "stack", "resource", "signal", stack, self.name, "--data", json.dumps(body)])

    def handle_signal(self, details: Any = None) -> Any:
        if not self.is_on_waitcond:
            return self.call_builtin("handle_signal", details)
        try:
            return escape_for_database(self._forward_signal({} if details is None else details))
        except WAITCOND_ERRORS as error:
            # Heat has answered the sender by now, and would tell only its own log.
            self.add_event(str(error), "SIGNAL", self.FAILED)
            if not details:
                command = self.format_signal_command({"status": "SUCCESS"})
                self.add_event(
                    f"Heat passes on no body that it cannot read. This works: {command}", "SIGNAL", self.FAILED
                )
            raise resource.NoActionRequired from None

    def _forward_signal(self, details: Any) -> str:
        remote = self.remote
        if isinstance(details, dict) and details.keys() == {"forget"}:
            machine = str(details["forget"])
            if not retry_blocking(lambda: remote.forget(machine)):
                raise WaitcondRefusal(f"The handle has heard nothing from {machine}, so there is nothing to forget.")
            Replacements(self).begin_round()
            return f"forgot {machine}"

        def send() -> Json:
            return retry_blocking(lambda: remote.call("POST", "/signals", details), is_repeatable=False)

        def has_failed(machine: str) -> bool:
            return bool(retry_blocking(lambda: remote.call("GET", "/signals", id=machine, status="FAILURE"))["items"])

        answer = send()
        outcome = answer["outcome"]
        # While the stack waits, a success after a failure may be the failed script's last line, and must not count.
        # Once the stack has stopped, it is from a person who has repaired the machine.
        if outcome == "duplicate" and self.stack.status != self.IN_PROGRESS and has_failed(answer["id"]):
            retry_blocking(lambda: remote.forget(answer["id"]))
            answer, outcome = send(), "replaced its failure"
        return f"outcome:{outcome} id:{answer['id']} received:{answer['received']}"
