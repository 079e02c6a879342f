"""The handle types: their properties, their attributes, and what a reference to each gives."""

from __future__ import annotations

import json
from typing import Any

from heat.common import exception
from heat.engine import attributes, constraints, support
from heat.engine.properties import Schema
from heat.engine.resources.aws.cfn.wait_condition_handle import WaitConditionHandle
from heat.engine.resources.openstack.heat.swiftsignal import SwiftSignalHandle
from heat.engine.resources.openstack.heat.wait_condition_handle import (
    HeatWaitConditionHandle,
    UpdateWaitConditionHandle,
)

from .api import Json
from .handles import CREDENTIALS, Handle
from .replacements import Replacements
from .tenants import find_own_handle

URL_TRANSPORTS = ("CFN_SIGNAL", "TEMP_URL_SIGNAL")
# Machines that use these log in to Keystone and talk to another service.
UNSUPPORTED_TRANSPORTS = ("HEAT_SIGNAL", "ZAQAR_SIGNAL")


def describe_transport(transport: object) -> str | None:
    return f"waitcond cannot carry {transport}" if transport in UNSUPPORTED_TRANSPORTS else None


class HeatHandle(Handle, HeatWaitConditionHandle):
    __doc__ = HeatWaitConditionHandle.__doc__

    def find_obstacle(self) -> str | None:
        return describe_transport(self.properties["signal_transport"]) or super().find_obstacle()

    def _resolve_attribute(self, name: str) -> Any:
        if not self.is_on_waitcond:
            return self.call_builtin("_resolve_attribute", name)
        credentials: dict[str, str] = self.data()
        transport = self.properties["signal_transport"]
        if name != "signal":
            return credentials.get(name) if transport == "TOKEN_SIGNAL" else None
        if transport in URL_TRANSPORTS:
            return json.dumps({"alarm_url": credentials.get("signal_url")})
        return json.dumps({} if transport == "NO_SIGNAL" else None)


class UrlHandle(Handle):
    """A reference to it is the URL to signal."""

    def get_reference_id(self) -> Any:
        if not self.is_on_waitcond:
            return self.call_builtin("get_reference_id")
        return self.data().get("signal_url", self.name)


class CloudFormationHandle(UrlHandle, WaitConditionHandle):
    __doc__ = WaitConditionHandle.__doc__


class UpdateHandle(CloudFormationHandle):
    __doc__ = UpdateWaitConditionHandle.__doc__

    def needs_replace(self, after_props: object) -> bool:
        return True


class SwiftHandle(UrlHandle, SwiftSignalHandle):
    __doc__ = SwiftSignalHandle.__doc__

    def _resolve_attribute(self, name: str) -> Any:
        if not self.is_on_waitcond:
            return self.call_builtin("_resolve_attribute", name)
        # As with Swift, the endpoint needs no token.
        return "" if name == "token" else self.data().get("signal_url" if name == "endpoint" else name)


def _build_setting(kind: str, description: str, **more: Any) -> Schema:
    return Schema(kind, description, update_allowed=True, **more)


class OwnHandle(Handle):
    """A waitcond handle, with the settings that Heat's own types have no property for. Each changes in place."""

    support_status = support.SupportStatus()

    properties_schema = {  # noqa: RUF012
        "expect": _build_setting(Schema.LIST, "The ids that may signal. A timeout names those that are missing."),
        "max_failures": _build_setting(
            Schema.INTEGER, "Failures that are tolerated.", constraints=[constraints.Range(0)]
        ),
        "lost_after": _build_setting(Schema.STRING, "Time out when a machine has stopped beating for this long."),
        "idle_timeout": _build_setting(Schema.STRING, "Time out after this long between signals."),
        "reads": _build_setting(Schema.LIST, "Other handles, whose data this one's machines may read."),
        "strict": _build_setting(Schema.BOOLEAN, "Refuse a signal that is not spelled exactly."),
        "fail_on_malformed": _build_setting(Schema.BOOLEAN, "Fail at once when a signal cannot be read."),
    }

    attributes_schema = {  # noqa: RUF012
        name: attributes.Schema(
            f"The handle's {name}, for a script that signals by itself.",
            type=attributes.Schema.STRING,
            cache_mode=attributes.Schema.CACHE_NONE,
        )
        for name in CREDENTIALS
    }

    def validate(self) -> Any:
        if competitors := self.find_competitors():
            raise exception.StackValidationFailed(
                message=f"{self.name} cannot be made, since {competitors}. Make one depend on the other."
            )
        return super().validate()

    def find_obstacle(self) -> None:
        """Heat has no class to fall back on."""
        if obstacle := super().find_obstacle():
            raise ValueError(f"It cannot be made, since {obstacle}.")

    def build_settings(self, properties: Any) -> Json:
        # What a template leaves out is null, which takes the setting back to its default.
        defaults = super().build_settings(properties)
        settings = {name: defaults.get(name) if properties[name] is None else properties[name] for name in properties}
        for name in settings["reads"] or []:
            find_own_handle(self, name, "reads")
        # The count that a wait has set could be more than a shorter list allows. The next wait sets it again.
        return {**settings, "expect": settings["expect"] or None, **({"count": None} if settings["expect"] else {})}

    def handle_update(self, definition: object, template_diff: object, property_diff: Json) -> None:
        """The settings have been changed already, as at every update."""
        if "expect" in property_diff:
            Replacements(self).begin_round()

    def _resolve_attribute(self, name: str) -> Any:
        return self.data().get(name)
