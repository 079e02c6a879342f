"""Riding out a restart of waitcond, or a spell of 503s."""

from __future__ import annotations

import time
from typing import Any, Callable

from .api import WaitcondUnavailable, call
from .settings import read_settings

# With one last request that hangs, this still ends within the 60 s that Heat gives a call to its engine.
BLOCKING_LIMIT_SECONDS = 20
BLOCKING_PAUSE_SECONDS = 0.5


class Task:
    """A step for Heat to poll until it is done. It never sleeps, so the stack can be cancelled during an outage."""

    def __init__(self, step: Callable[[], bool]) -> None:
        self._step = step
        self._down_since: float | None = None

    def poll(self) -> bool:
        try:
            done = self._step()
        except WaitcondUnavailable:
            if self._down_since is None:
                self._down_since = time.monotonic()
            if time.monotonic() - self._down_since >= read_settings().outage_seconds:
                raise
            return False
        self._down_since = None
        return done


def call_patiently(method: str, handle: str, below: str, body: object = None) -> dict[str, Any]:
    """For what Heat cannot poll. A write that may have arrived is not repeated, since a signal could count twice."""
    end = time.monotonic() + min(BLOCKING_LIMIT_SECONDS, read_settings().outage_seconds)
    while True:
        try:
            return call(method, handle, below, body)
        except WaitcondUnavailable as error:
            if time.monotonic() >= end or (error.maybe_done and method != "GET"):
                raise
        time.sleep(BLOCKING_PAUSE_SECONDS)
