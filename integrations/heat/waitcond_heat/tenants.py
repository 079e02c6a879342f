"""A template can name any handle, and Heat's key reaches those of every tenant. This keeps each to its own."""

from __future__ import annotations

from typing import Any

from oslo_utils import uuidutils

from .api import RemoteHandle, WaitcondRefusal, find_project


def find_own_handle(resource: Any, name: object, property_name: str) -> RemoteHandle:
    tenant_id = resource.stack.tenant_id
    # Some handles' references are URLs with a token in them, so the value is never quoted.
    if isinstance(name, str) and uuidutils.is_uuid_like(name):
        remote = RemoteHandle(name, find_project(tenant_id))
        handle = remote.find()
        if handle is not None and handle["labels"].get("heat_project") == tenant_id:
            return remote
    raise WaitcondRefusal(
        f"The property {property_name} must refer to a Waitcond::Handle of this project. "
        "A handle of Heat's own, or one from before the project had a waitcond project of its own, will not do."
    )
