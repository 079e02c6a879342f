"""Retries requests while waitcond restarts or answers 503."""

from __future__ import annotations

import time
from typing import Callable, Iterator, TypeVar

from .api import WaitcondUnavailable
from .settings import read_settings

# With one last request that hangs, this still ends within the 60 s that Heat gives a call to its engine.
BLOCKING_LIMIT_SECONDS = 20
BLOCKING_PAUSE_SECONDS = 0.5

Result = TypeVar("Result")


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

    @classmethod
    def once(cls, work: Callable[[], object]) -> Task:
        """`work` is begun again after an outage, so it must be safe to repeat."""

        def step() -> bool:
            work()
            return True

        return cls(step)

    def run(self) -> Iterator[None]:
        """For Heat's scheduler."""
        while not self.poll():
            yield


def retry_blocking(work: Callable[[], Result], *, is_repeatable: bool = True) -> Result:
    """Sleeps between attempts, for calls that Heat cannot poll.

    A signal that may have arrived is not repeatable, since it could count twice.
    """
    end = time.monotonic() + min(BLOCKING_LIMIT_SECONDS, read_settings().outage_seconds)
    while True:
        try:
            return work()
        except WaitcondUnavailable as error:
            if time.monotonic() >= end or (error.maybe_done and not is_repeatable):
                raise
        time.sleep(BLOCKING_PAUSE_SECONDS)
