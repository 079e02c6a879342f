"""Decides which results went with the servers that an update replaced.

A template gives all its servers one token, so a result tells whose it is only by its id. Where that is not enough, the
rules here assume the worst: that as many successes went as could have.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple, Sequence

from .api import Json


class Sender(NamedTuple):
    """A server, or another resource that has a handle's credentials and may use them."""

    # The UUID of its resource, which a replacement changes.
    key: str
    path: str
    physical_id: str | None
    # A change to either rebuilds it in place. The second is a digest.
    image: str | None
    userdata: str
    ignores_userdata: bool
    # Ids that it may signal with, folded.
    names: list[str]
    # False for a server that could not be built.
    may_have_run: bool = True
    # It is a software deployment, and the image and userdata are those of its server.
    is_hosted: bool = False

    def is_still(self, before: Sender) -> bool:
        return (self.key, self.physical_id, self.image) == (before.key, before.physical_id, before.image) and (
            self.ignores_userdata or self.userdata == before.userdata
        )


class Retirement(NamedTuple):
    gone: list[Sender]
    # The ids whose results surely came from those.
    ids: list[str]
    # How many of the other successes surely came from senders that stayed.
    keep: int
    # How many more may have.
    doubtful: int


def fold_name(name: str) -> str:
    """Nova makes a host name of a server's name in this way."""
    return re.sub(r"[ _.]", "-", name.strip().lower())


def attribute_results(results: Sequence[Json], senders: Sequence[Sender]) -> dict[str, str]:
    """The key of each id's sender, for the ids that only one sender can have used."""
    keys: dict[str, set[str]] = {}
    for sender in senders:
        for name in sender.names:
            keys.setdefault(name, set()).add(sender.key)
    owners = {}
    for each in (result["id"] for result in results if not result.get("automatic")):
        host = fold_name(each.partition(".")[0])
        # A name that Heat has made up ends in a short id of the resource.
        found = keys.get(fold_name(each)) or keys.get(host) or keys.get(f"*-{host.rpartition('-')[2]}") or set()
        if len(found) == 1:
            owners[each] = next(iter(found))
    return owners


def plan_retirement(
    before: Sequence[Sender], now: Sequence[Sender], results: Sequence[Json], received: int, count: int
) -> Retirement:
    """`results`, `received` and `count` are the handle's from the time of `before`."""
    present = {sender.key: sender for sender in now}
    gone = [each for each in before if each.key not in present or not present[each.key].is_still(each)]
    if not gone:
        # Any successes beyond these came from members that a scaling policy has taken away, and are not the new ones'.
        has_grown = len(present) > len(before)
        return Retirement([], [], min(received, max(count, len(before))) if has_grown else received, 0)
    gone_keys = {sender.key for sender in gone}
    kept_keys = {sender.key for sender in before} - gone_keys
    owners = attribute_results(results, before)
    finished = Counter(owners.get(result["id"]) for result in results if result["status"] != "PROGRESS")
    successes = Counter(owners.get(result["id"]) for result in results if result["status"] == "SUCCESS")

    # A count that is a multiple of the senders gives each its share. With any other above them, one may send it all.
    share, rest = divmod(max(count, len(before)), len(before))
    most = count if rest else share

    def count_unnamed(keys: set[str]) -> int:
        return sum(max(0, most - finished[each.key]) for each in before if each.key in keys and each.may_have_run)

    room_of_kept = count_unnamed(kept_keys)
    unnamed = max(0, received - sum(successes[sender.key] for sender in before)) if room_of_kept else 0
    standing = min(room_of_kept, max(0, unnamed - count_unnamed(gone_keys)))
    went = gone_keys if room_of_kept else {*gone_keys, None}
    return Retirement(
        gone=gone,
        ids=[result["id"] for result in results if owners.get(result["id"]) in went],
        keep=min(received, sum(successes[key] for key in kept_keys) + standing),
        doubtful=min(unnamed, room_of_kept) - standing,
    )
