"""Describes a failure, a timeout or a cancellation for the person who reads the play's output."""

from __future__ import annotations

import json
import re

from .api import Json

BAD_ENDS = {"failed": "failed", "timed_out": "timed out", "cancelled": "was cancelled"}

# A token, whole or cut short.
TOKEN = re.compile(r"eyJhbGci[\w.-]*")
COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
# Control characters other than a tab or a line feed, and those that reorder text.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_controls(text: str) -> str:
    """Ansible prints an error's message as it is, and a machine must not be able to drive the terminal."""
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def mask_tokens(result: Json) -> Json:
    """Ansible prints a failed result unasked, and an error in data often quotes the command that held the token."""
    masked: Json = json.loads(TOKEN.sub("********", json.dumps(result)))
    return masked


def describe_bad_end(name: str, answer: Json) -> str:
    lines = [f"{name} {BAD_ENDS[answer['verdict']]}: {answer['reason']}"]
    for machine in answer["at_fault"]:
        if log := COLOUR.sub("", machine.get("log") or "").rstrip():
            lines.append(f"The last output of {machine['id']}:")
            lines.extend(f"  {line}" for line in log.splitlines())
    if answer["handle"] is not None:
        lines.append(f"See {answer['url']}")
    return escape_controls("\n".join(lines))
