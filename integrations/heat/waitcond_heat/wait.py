"""One wait on a handle, and how Heat's user is told of it. waitcond keeps the time and gives the verdict."""

from __future__ import annotations

import re
from typing import Any, Callable

from .api import Json, RemoteHandle, WaitcondRefusal, call
from .evidence import copy_faults
from .replacements import Replacements
from .stacks import read_lineage
from .text import escape_for_database

# A flood of refusals must not push the stack's other events out.
REFUSALS_SHOWN = 10
# A refusal's hint ends in a line for its sender, which begins so.
WORKING_LINE = "Try this, with "


# Heat puts an exception's name in the status reason, and people search for these two.
class WaitConditionTimeout(Exception):
    pass


class WaitConditionFailure(Exception):
    pass


class Wait:
    def __init__(self, condition: Any, handle: Any, prepare: Callable[[], int | None]) -> None:
        """`prepare` gives the handle its settings, and gives the count that this wait needs."""
        self._condition = condition
        self._handle = handle
        self._remote: RemoteHandle = handle.remote
        self._count: int | None = None
        self._prepare = prepare
        self._replacements: Replacements | None = None
        self._cursor: str | None = None
        self._rejections = 0
        self._shown: set[tuple[str, ...]] = set()

    def step(self) -> bool:
        """True once the handle has succeeded. Raises when it has ended in any other way."""
        try:
            if self._replacements is None:
                self._count = self._prepare()
                self._replacements = Replacements(self._handle)
            request = {"start": True, "timeout": 0, "cursor": self._cursor, "count": self._count}
            answer = self._remote.call(
                "POST", "/wait", {key: each for key, each in request.items() if each is not None}
            )
        except WaitcondRefusal as refusal:
            if refusal.code != "handle_not_found":
                raise
            raise WaitConditionFailure(self._remote.describe_loss()) from None
        if answer["handle"] is None:
            raise WaitConditionFailure(f"{answer['reason']}. {self._remote.describe_loss()}")

        self._show_refusals(answer["handle"]["rejections"])
        if answer["verdict"] != "pending":
            self._replacements.note_end(has_succeeded=answer["verdict"] == "succeeded")
        if answer["verdict"] == "succeeded":
            self._condition.report(answer["reason"])
            return True
        if answer["verdict"] != "pending":
            raise self._explain(answer, self._replacements)
        # The cursor moves last, so that an outage in between cannot lose a verdict.
        self._cursor = answer["cursor"]
        self._condition.report(". ".join([answer["reason"], *self._advise_on_doubt(self._replacements)]))
        return False

    def _show_refusals(self, rejections: int) -> None:
        if rejections == self._rejections or len(self._shown) >= REFUSALS_SHOWN:
            return
        found = call("GET", "rejections", project=self._remote.project, handle=self._remote.name, limit=REFUSALS_SHOWN)
        self._rejections = rejections
        for refusal in reversed(found["items"]):
            # Without a good token anyone could have sent it, so none of its words are shown.
            _, begins, line = refusal["hint"].partition(WORKING_LINE)
            detail = f": {refusal['detail']}" if refusal["good_token"] else ""
            lines = (f"Refused a signal from {refusal['source']} for {refusal['code']}{detail}", begins + line)
            if lines not in self._shown and len(self._shown) < REFUSALS_SHOWN:
                self._shown.add(lines)
                for text in filter(None, lines):
                    self._condition.add_event(text, "SIGNAL", "FAILED")

    def _advise_on_doubt(self, replacements: Replacements) -> list[str]:
        if replacements.doubt is None:
            return []
        command = self._handle.format_signal_command({"status": "SUCCESS"})
        return [f"{replacements.doubt}. For each server that stayed and is ready, run `{command}`"]

    def _advise(self, answer: Json, replacements: Replacements) -> list[str]:
        failed = [machine["id"] for machine in answer["at_fault"] if machine["state"] == "failed"]
        if not failed:
            return self._advise_on_doubt(replacements)
        command = self._handle.format_signal_command({"id": failed[0], "status": "SUCCESS"})
        return [f"If that machine has been mended, run `{command}` and update the stack"]

    def _explain(self, answer: Json, replacements: Replacements) -> Exception:
        root = read_lineage(self._handle.stack).root
        rolls_back = root.action in ("CREATE", "UPDATE") and not root.disable_rollback
        kept = self._remote
        if rolls_back and replacements.would_restore(root, root.prev_raw_template_id):
            kept = copy_faults(self._remote, answer, replacements.round)
        command = "logs" if answer["at_fault"] else "show"
        pointer = f"waitcond {command} {kept.name} --project {answer['handle']['project']}"
        url = re.sub(r"(?<=#/handles/)[^?]*", kept.name, answer["url"])
        for text in (f"To see why: {pointer}", url):
            self._condition.add_event(text)
        advice = [] if rolls_back else self._advise(answer, replacements)
        # A parent stack puts a space after each colon of a reason, which would break the link.
        link = "" if self._handle.stack.owner_id else f" or open <{url}>"
        message = escape_for_database(". ".join([answer["reason"], f"To see why, run `{pointer}`{link}", *advice]))
        return (WaitConditionTimeout if answer["verdict"] == "timed_out" else WaitConditionFailure)(message)
