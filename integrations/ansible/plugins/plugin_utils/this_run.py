"""What the tasks of one run have said about their machines, kept on the controller until `wait` needs it.

Facts would not do: they belong to one host, and a fact cache would carry them into the next run. Ansible makes its
local temporary folder anew for each run, shares it among all hosts and plays, and removes it at the end.
"""

from __future__ import annotations

import json
import logging
import uuid
from hashlib import sha256
from pathlib import Path
from typing import Any

from ansible import constants


def _locate_folder(name: object) -> Path:
    run_folder: str = constants.DEFAULT_LOCAL_TMP  # type: ignore[attr-defined]
    return Path(run_folder, f"waitcond-{sha256(str(name).strip().encode()).hexdigest()}")


def keep_statement(name: object, statement: dict[str, Any]) -> None:
    """Each has a file of its own, which appears whole, since hosts run side by side."""
    folder = _locate_folder(name)
    folder.mkdir(exist_ok=True)
    draft = folder / uuid.uuid4().hex
    draft.write_text(json.dumps(statement))
    draft.rename(draft.with_suffix(".json"))


def describe_run(name: object) -> dict[str, Any]:
    # Ansible loads `logging` as it starts, and a record counts its milliseconds from then.
    seconds = logging.makeLogRecord({}).relativeCreated / 1000
    return {
        "seconds": seconds,
        "statements": [json.loads(each.read_text()) for each in _locate_folder(name).glob("*.json")],
    }
