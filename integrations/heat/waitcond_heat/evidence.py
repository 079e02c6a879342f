"""Keeps what explains a bad end, after Heat has deleted the handle or rolled its update back."""

from __future__ import annotations

from .api import Json, RemoteHandle, quote_segment
from .settings import read_settings


def _is_worth_keeping(remote: RemoteHandle, handle: Json) -> bool:
    if handle["failures"] or handle["state"] in ("failed", "timed_out"):
        return True
    if handle["state"] == "succeeded":
        return False
    return bool(handle["rejections"] or remote.call("GET", "/machines", limit=1, state="booting,lost")["items"])


def release_handle(remote: RemoteHandle, cause: str) -> None:
    """Deletes the handle of a resource that is being deleted, or keeps it with its tokens revoked if it ended badly."""
    handle = remote.find()
    if handle is None:
        return
    if not _is_worth_keeping(remote, handle):
        remote.call("DELETE")
        return
    remote.call("POST", "/revoke")
    remote.call("POST", "/cancel", {"reason": f"its Heat resource was {cause}"})
    remote.call("PATCH", body={"keep": read_settings().keep_failed, "reads": None, "add_labels": {"heat_kept": cause}})


def copy_faults(remote: RemoteHandle, answer: Json, round_number: int) -> RemoteHandle:
    """Copies the machines at fault to a handle of their own, since a rollback puts the earlier results back."""
    copy = RemoteHandle(f"{remote.name}.{answer['handle']['generation']}.{round_number}", remote.project)
    labels = {**answer["handle"]["labels"], "heat_kept": "rolled back"}
    copy.call("PUT", body={"start": "manual", "keep": read_settings().keep_failed, "labels": labels}, reset="true")
    for machine in answer["at_fault"]:
        log = remote.call("GET", f"/machines/{quote_segment(machine['id'])}/log")["text"]
        reason = machine["reason"] or f"No result had come. It was {machine['state']}, in the stage {machine['stage']}"
        # The tail is the part that the wrapper chose to hold the cause.
        tail = "" if machine["log"] in log else machine["log"]
        copy.call("POST", "/signals", {"status": "FAILURE", "id": machine["id"], "reason": reason, "log": log + tail})
    copy.call("POST", "/cancel", {"reason": f"Heat rolled back after: {answer['reason']}"})
    return copy
