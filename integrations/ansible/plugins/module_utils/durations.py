"""Reads a duration as the server does, so that check mode can compare "10m" with 600."""

from __future__ import annotations

import re

from .api import WaitcondError

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
NUMBER = r"(\d+(?:\.\d+)?)"
SHORT = "".join(f"(?:{NUMBER} ?{unit} ?)?" for unit in UNITS)
ISO_8601 = f"p(?:{NUMBER}d)?(?:t(?:{NUMBER}h)?(?:{NUMBER}m)?(?:{NUMBER}s)?)?"


def parse_seconds(name: str, given: object) -> float:
    text = str(given).strip().lower()
    found = re.fullmatch(SHORT, text) or re.fullmatch(ISO_8601, text)
    if re.fullmatch(NUMBER, text):
        seconds = float(text)
    elif found and any(found.groups()):
        seconds = round(sum(float(amount) * size for amount, size in zip(found.groups("0"), UNITS.values())), 3)
    else:
        raise WaitcondError(f'{name} must be seconds, or such as "10m", "1h30m" or "PT15M". It is "{given}".')
    return int(seconds) if seconds.is_integer() else seconds
