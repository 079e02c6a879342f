"""One wait on a handle, from starting its clock to the verdict. waitcond keeps the time."""

from __future__ import annotations

from typing import Any, Callable

from .api import WaitcondRefusal, call
from .text import storable


# Heat puts an exception's name in the status reason, and people search for these two.
class WaitConditionTimeout(Exception):
    pass


class WaitConditionFailure(Exception):
    pass


class Wait:
    def __init__(self, handle: str, count: int, timeout_seconds: float, report: Callable[[str], None]) -> None:
        self._handle = handle
        self._count = count
        self._timeout_seconds = timeout_seconds
        self._report = report
        self._started = False

    def step(self) -> bool:
        """True once the handle has succeeded. Raises when it has ended in any other way."""
        try:
            handle = self._look()
        except WaitcondRefusal as refusal:
            if refusal.code != "handle_not_found":
                raise
            raise WaitConditionFailure(
                f"waitcond no longer has the handle {self._handle}. "
                "For a new one, mark the handle's resource unhealthy and update the stack."
            ) from None
        reason = storable(handle["reason"])
        done = self._judge(handle, reason)
        self._report(reason)
        return done

    def _look(self) -> dict[str, Any]:
        if not self._started:
            call("PATCH", self._handle, body={"count": self._count, "timeout": self._timeout_seconds})
            # This also reopens a handle that timed out, with the signals that have come since.
            call("POST", self._handle, "/start")
            self._started = True
        return call("GET", self._handle, "/wait?timeout=0")

    def _judge(self, handle: dict[str, Any], reason: str) -> bool:
        state = handle["state"]
        if state == "pending":
            return False
        if state == "timed_out":
            raise WaitConditionTimeout(reason)
        if state != "succeeded":
            raise WaitConditionFailure(reason)
        # A handle keeps its verdict, which may be from an earlier wait or for someone else's count.
        if handle["failures"] > handle["max_failures"]:
            raise WaitConditionFailure(
                f"A failure came after the handle had succeeded ({reason}). See: waitcond show {self._handle}"
            )
        if handle["received"] < self._count:
            raise WaitConditionFailure(
                f"{handle['received']} of {self._count} received, but another condition or an operator "
                f"changed the handle's count to {handle['count']}."
            )
        return True
