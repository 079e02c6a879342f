"""Looks through the nested lists and maps of a template or of a resource's properties."""

from __future__ import annotations

from typing import Iterator


def walk(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from walk(item)


def list_strings(value: object) -> list[str]:
    return [each for each in walk(value) if isinstance(each, str)]
