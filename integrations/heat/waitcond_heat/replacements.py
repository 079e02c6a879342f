"""Keeps a handle's results in step with its servers, across the updates of a stack.

Heat updates a handle before the servers that use it, and a condition after them. The handle takes a checkpoint, with
a list of its senders. The condition lists them again, and retires the results of those that are gone. The record of
this is in the handle's metadata, since Heat's resource data holds no more than 64 KB.
"""

from __future__ import annotations

from typing import Any

from .api import Json, RemoteHandle
from .attribution import Sender, attribute_results, plan_retirement
from .graph import find_dependents
from .senders import METADATA_KEY, Senders, find_senders, match_images
from .stacks import read_lineage, read_requirements

RETIRED_AT_ONCE = 100
NAMED_SENDERS = 3
RESULT_FIELDS = ("id", "status", "reason", "data")


class Replacements:
    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._remote: RemoteHandle = handle.remote
        self._record: Json = dict((handle.metadata_get(refresh=True) or {}).get(METADATA_KEY, {}))

    @property
    def round(self) -> int:
        """Rises whenever the handle's conditions must wait again."""
        return int(self._record.get("round", 0))

    @property
    def doubt(self) -> str | None:
        """Says which successes were set aside that may have been good."""
        return self._record.get("doubt")

    @property
    def has_senders(self) -> bool:
        return bool(self._record.get("checkpoint", {}).get("senders"))

    def _save(self, **changes: object) -> None:
        def merge(_: object, stored: Json | None) -> Json:
            self._record = {**(stored or {}).get(METADATA_KEY, {}), **changes}
            return {**(stored or {}), METADATA_KEY: self._record}

        self._handle.metadata_set(None, merge_metadata=merge)

    def begin_round(self) -> None:
        self._save(round=self.round + 1)

    def would_restore(self, root: Any, template_id: int | None) -> bool:
        """Whether rolling the root stack back to this template undoes the update that took the checkpoint."""
        return template_id is not None and self._record.get("checkpoint", {}).get("before") == [root.id, template_id]

    def _find_senders(self) -> Senders:
        known = [*self._record.get("known", []), *self._record.get("checkpoint", {}).get("senders", [])]
        return find_senders(self._handle, {sender["key"] for sender in known})

    def count_later_successes(self, later: set[str], count: int) -> int:
        """Counts the successes that the servers after a condition sent before the update. `count` was its own."""
        checkpoint = self._record["checkpoint"] if self._record.get("is_open") else {"senders": []}
        if later.isdisjoint(sender["path"].partition("/")[0] for sender in checkpoint["senders"]):
            return 0
        return int(max(0, min(checkpoint["received"], checkpoint["count"]) - count))

    def note_end(self, *, has_succeeded: bool) -> None:
        """Comes when a wait ends. An update may delete a whole nested stack before the handle has had its turn."""
        known = [sender._asdict() for sender in self._find_senders().wanted]
        self._save(known=known, doubt=None if has_succeeded and not self._record.get("is_open") else self.doubt)

    def _list_detached(self, senders: list[Sender]) -> list[Sender]:
        """Those that the newest template does not tie to the handle. Heat changes them in no set order with it."""
        dependents = find_dependents(read_requirements(self._handle.stack), self._handle.name)
        return [sender for sender in senders if sender.path.partition("/")[0] not in dependents]

    def _list_all_senders(self) -> list[Sender]:
        """A resource that no longer depends on the handle may have changed already, so it is taken as last seen."""
        wanted, removed = self._find_senders()
        detached = self._list_detached([Sender(**each) for each in self._record.get("known", [])])
        return list({sender.key: sender for sender in (*removed, *wanted, *detached)}.values())

    def begin_update(self, settings: Json) -> None:
        """Comes before any server changes. `settings` are those that the handle is to have."""
        root = read_lineage(self._handle.stack).root
        senders = self._list_all_senders()
        if root.action == "ROLLBACK" and self.would_restore(root, root.raw_template_id):
            self._remote.call("PATCH", body=settings, keep_successes="true")
            self._restore(senders)
            return
        # The last update may have failed before it reached a condition.
        self._retire(senders, is_last=True)
        # A snapshot brings back disks that have booted already, and will not signal again.
        if root.action == "RESTORE":
            return
        retired = {*self._record.get("retired", [])} & {sender.key for sender in senders}
        # A deployment's server need not wait for the handle, so this update may have rebuilt it already.
        hosted = {each["key"]: Sender(**each) for each in self._record.get("known", []) if each["is_hosted"]}
        self._take_checkpoint(
            [hosted.get(sender.key, sender) for sender in senders if sender.key not in retired],
            before=[root.id, root.prev_raw_template_id],
            retired=sorted(retired),
        )
        self._remote.call("PATCH", body=settings, keep_successes="true")

    def finish_update(self, *, is_last: bool) -> None:
        """Comes before a condition waits. `is_last` says that no other condition follows it on this handle."""
        if "checkpoint" in self._record:
            found = self._find_senders().wanted
            # A server that has lost its signal line is about to be built anew, if it has not been yet.
            leaving = {sender.key for sender in self._list_detached(found) if not sender.ignores_userdata}
            senders = [sender for sender in found if sender.key not in leaving]
            self._retire(senders, is_last=is_last)
            self._save(known=[sender._asdict() for sender in senders])

    def _take_checkpoint(self, senders: list[Sender], before: object, **changes: object) -> None:
        handle = self._remote.call("POST", "/checkpoint")
        checkpoint = {
            **{name: handle[name] for name in ("generation", "received", "count")},
            "at": handle["checkpoint_at"],
            "before": before,
            "senders": [sender._asdict() for sender in senders],
            "results": [
                {name: signal[name] for name in (*RESULT_FIELDS, "automatic")}
                for signal in self._remote.list_signals()
                if signal["at"] <= handle["checkpoint_at"]
            ],
        }
        self._save(checkpoint=checkpoint, is_open=True, gone=[], added=[], **changes)

    def _retire(self, now: list[Sender], *, is_last: bool) -> None:
        if not self._record.get("is_open"):
            return
        checkpoint = self._record["checkpoint"]
        # An operator's reset has taken every earlier result away.
        if self._remote.call("GET")["generation"] != checkpoint["generation"]:
            self._save(is_open=False, round=self.round + 1)
            return
        before = match_images(self._handle.context, [Sender(**each) for each in checkpoint["senders"]], now)
        plan = plan_retirement(before, now, checkpoint["results"], checkpoint["received"], checkpoint["count"])
        keep = max(0, plan.keep - self._repeat_ignored(before, now))
        for start in range(0, len(plan.ids) or 1, RETIRED_AT_ONCE):
            ids, rest = plan.ids[start : start + RETIRED_AT_ONCE], plan.ids[start + RETIRED_AT_ONCE :]
            limit = keep if plan.gone or keep < checkpoint["received"] else None
            handle = self._remote.call(
                "POST", "/retire", {"ids": ids, "keep": limit, "more": bool(rest) or not is_last}
            )
        failures = {each["id"]: each for each in checkpoint["results"] if each["status"] == "FAILURE"}
        self._repeat_failures({each: failures[each] for each in failures.keys() - {*plan.ids}})

        changes: Json = {"is_open": not is_last}
        present = {sender.key for sender in now}
        gone, added = sorted(sender.key for sender in plan.gone), sorted(present - {each.key for each in before})
        if [gone, added] != [self._record["gone"], self._record["added"]]:
            # With no server left, there is nothing to wait for.
            must_wait = bool(now) and (bool(gone) or handle["state"] != "succeeded")
            retired = sorted({*gone, *self._record.get("retired", [])} - present)
            changes.update(gone=gone, added=added, retired=retired, round=self.round + must_wait)
            if gone:
                changes["doubt"] = _describe_doubt(plan.doubtful, plan.gone)
        self._save(**changes)

    def _repeat(self, result: Json) -> None:
        self._remote.call("POST", "/signals", {name: result[name] for name in RESULT_FIELDS})

    def _repeat_ignored(self, before: list[Sender], now: list[Sender]) -> int:
        """New wrapped userdata forgets its id's result, but a server that ignores it will not signal again.

        Gives the number of successes that come back, which are then no earlier ones.
        """
        old = {sender.key: sender for sender in before}
        ignoring = {
            each.key
            for each in now
            if each.key in old and each.is_still(old[each.key]) and each.userdata != old[each.key].userdata
        }
        results = self._record["checkpoint"]["results"] if ignoring else []
        owners = attribute_results(results, before)
        repeated = 0
        for result in (each for each in results if owners.get(each["id"]) in ignoring):
            stored = self._remote.call("GET", "/signals", id=result["id"], brief="true")["items"]
            if not stored:
                self._repeat(result)
            repeated += result["status"] == "SUCCESS" and (
                not stored or stored[0]["at"] > self._record["checkpoint"]["at"]
            )
        return repeated

    def _repeat_failures(self, failures: dict[str, Json]) -> None:
        """While the checkpoint was open, a success could take the place of a failure. That is for new servers alone."""
        for signal in self._remote.list_signals(status="SUCCESS", brief="true") if failures else []:
            if signal["id"] in failures and not signal["source"].startswith("key:"):
                self._repeat(failures[signal["id"]])

    def _restore(self, senders: list[Sender]) -> None:
        """A rollback brings back servers that will not signal again, so their results come back too."""
        checkpoint = self._record["checkpoint"]
        results = [each for each in checkpoint["results"] if each["status"] != "PROGRESS"]
        present = [each for each in self._remote.list_signals() if each["status"] != "PROGRESS"]
        is_changed = bool(self._record["gone"]) or _summarize(present) != _summarize(results)
        if is_changed:
            self._remote.call("POST", "/reset", {"keep_token": True})
            for result in results:
                self._repeat(result)
            self._remote.call("POST", "/checkpoint")
            self._remote.call("POST", "/retire", {"keep": checkpoint["received"]})

        # A server that the update rebuilt in place is rebuilt again, and so does not come back.
        now = {sender.key: sender for sender in senders}
        before = [Sender(**each) for each in checkpoint["senders"]]
        restored = [
            each if now.get(each.key, each).is_still(each) else each._replace(physical_id=None) for each in before
        ]
        self._take_checkpoint(restored, before=None, retired=[], doubt=None, round=self.round + is_changed)


def _summarize(results: list[Json]) -> list[object]:
    return [(result["id"], result["status"], result["data"]) for result in results]


def _describe_doubt(doubtful: int, gone: list[Sender]) -> str | None:
    if doubtful == 0:
        return None
    names = ", ".join(sender.path for sender in gone[:NAMED_SENDERS])
    more = f" and {len(gone) - NAMED_SENDERS} more" if len(gone) > NAMED_SENDERS else ""
    return f"{doubtful} of the earlier successes may have come from {names}{more}, since replaced or removed"
