"""Others' text, made fit for Heat's database and for a terminal."""

import re


def _escape(match: "re.Match[str]") -> str:
    return match[0].encode("unicode_escape").decode()


def escape_for_database(text: str) -> str:
    """Escapes emoji and the like. Heat's MySQL tables hold three bytes a character, and refuse a row with more."""
    return re.sub(r"[^\x00-\ud7ff\ue000-\uffff]", _escape, text)


def escape_controls(text: str) -> str:
    """Escapes control characters, since tenants choose the names that an operator reads."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", _escape, text)
