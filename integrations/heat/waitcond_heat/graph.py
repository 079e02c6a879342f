"""Questions about which resources of one template depend on which."""

from __future__ import annotations

from itertools import combinations
from typing import AbstractSet, Callable, Iterable, Mapping

# Each resource's name, with the names that it requires.
Requirements = Mapping[str, AbstractSet[str]]


def find_dependents(requires: Requirements, name: str, passes: Callable[[str], bool] = lambda _: True) -> set[str]:
    """Those that require `name`, directly or through resources for which `passes` holds."""
    found: set[str] = set()
    sources = {name}
    while sources:
        added = {each for each, required in requires.items() if required & sources} - found
        found |= added
        sources = set(filter(passes, added))
    return found


def describe_competitors(requires: Requirements, conditions: Iterable[str]) -> str | None:
    """Names two of one handle's conditions that could wait at the same time, if there are such."""
    for first, second in combinations(sorted(conditions), 2):
        if first not in find_dependents(requires, second) and second not in find_dependents(requires, first):
            return (
                f"the conditions {first} and {second} would wait on one handle at the same time, "
                "and a waitcond handle has one count and one clock"
            )
    return None
