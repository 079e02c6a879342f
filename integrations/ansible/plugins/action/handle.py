"""Runs the module `handle` as if its task had `no_log`, since Ansible can hide a whole result but not a part of one.

The result is still registered whole. An error holds no credentials, so it is shown, and so is the diff.
"""

from __future__ import annotations

import json
from difflib import unified_diff
from typing import Any

from ansible.plugins.action.normal import ActionModule as NormalAction
from ansible.utils.display import Display


def render_diff(diff: dict[str, Any]) -> str:
    before, after = (json.dumps(diff[side], indent=4, sort_keys=True).splitlines() for side in ("before", "after"))
    return "\n".join(unified_diff(before, after, "before", "after", lineterm=""))


class ActionModule(NormalAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        asked_no_log = bool(self._task.no_log)
        # This comes before the run, because ssh prints a module's raw output at -vvv.
        self._hide_output(True)
        result: dict[str, Any] = super().run(tmp, task_vars)  # type: ignore[no-untyped-call]
        # Output that Ansible could not parse comes back as a failure too, and may hold anything.
        if result.get("failed") and not result.get("module_stdout"):
            self._hide_output(asked_no_log)
        elif self._task.diff and not asked_no_log and "diff" in result and (text := render_diff(result["diff"])):
            Display().display(text)
        return result

    def _hide_output(self, hidden: bool) -> None:
        self._task.no_log = hidden
        # The connection has a copy of its own, and no public way to be told.
        self._connection._play_context.no_log = hidden
