"""Cancels a handle whose stack fails before its wait begins, so that it does not pass for one that is still awaited.

Heat tells a resource nothing of another's failure, so a thread watches the stacks that are under way. The next update
reopens the handle, with every signal that has come since.
"""

from __future__ import annotations

import threading
import time

from heat.common import context
from heat.objects.stack import Stack
from oslo_log import log

from .api import RemoteHandle, WaitcondUnavailable

LOG = log.getLogger(__name__)
POLL_SECONDS = 2

_lock = threading.Lock()
# The handles of each stack, by its id. The thread runs while there are any.
_watched: dict[str, set[RemoteHandle]] = {}


def watch_stack(stack_id: str, remote: RemoteHandle) -> None:
    with _lock:
        if not _watched:
            threading.Thread(target=_run, name="waitcond-dead-waits", daemon=True).start()
        _watched.setdefault(stack_id, set()).add(remote)


def _has_ended(stack_id: str, remotes: set[RemoteHandle]) -> bool:
    action, status, reason, _ = Stack.get_status(context.get_admin_context(), stack_id)
    for remote in remotes if status == "FAILED" else ():
        handle = remote.find()
        if handle is not None and handle["state"] == "pending" and handle["started_at"] is None:
            # Heat's reason may go on to quote a resource's properties, which read keys must not see.
            culprit = next((f", at {word.rstrip(':')}" for word in reason.split() if word.startswith("resources.")), "")
            remote.call("POST", "/cancel", {"reason": f"the stack's {action} failed before this wait began{culprit}"})
    return bool(status != "IN_PROGRESS")


def _run() -> None:
    while True:
        time.sleep(POLL_SECONDS)
        with _lock:
            watched = {stack_id: set(remotes) for stack_id, remotes in _watched.items()}
        ended = []
        for stack_id, remotes in watched.items():
            try:
                if _has_ended(stack_id, remotes):
                    ended.append(stack_id)
            except WaitcondUnavailable:
                continue
            except Exception:
                LOG.exception("Stopped watching the stack %s for waits that will never begin", stack_id)
                ended.append(stack_id)
        with _lock:
            for stack_id in ended:
                if _watched[stack_id] == watched[stack_id]:
                    del _watched[stack_id]
            if not _watched:
                return
