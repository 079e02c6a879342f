"""Text from waitcond, made fit for Heat's database."""

import re


def storable(text: str) -> str:
    """Escapes emoji and the like. Heat's MySQL tables hold three bytes a character, and refuse a row with more."""
    return re.sub(r"[^\x00-\ud7ff\ue000-\uffff]", lambda match: match[0].encode("unicode_escape").decode(), text)
