"""The resource types that the plug-in gives Heat."""

from __future__ import annotations

from .conditions import CloudFormationCondition, HeatCondition, OwnCondition, SwiftCondition
from .handle_types import CloudFormationHandle, HeatHandle, OwnHandle, SwiftHandle, UpdateHandle
from .userdata import Userdata

# Heat replaces a resource whose class changes, and with a handle go its servers. So one class serves both under Heat's
# name and under ours, and the name in effect decides only where a new handle is made.
MAPPED_TYPES: dict[str, type] = {
    "OS::Heat::WaitConditionHandle": HeatHandle,
    "OS::Heat::WaitCondition": HeatCondition,
    "OS::Heat::UpdateWaitConditionHandle": UpdateHandle,
    "OS::Heat::SwiftSignalHandle": SwiftHandle,
    "OS::Heat::SwiftSignal": SwiftCondition,
    "AWS::CloudFormation::WaitConditionHandle": CloudFormationHandle,
    "AWS::CloudFormation::WaitCondition": CloudFormationCondition,
}


def resource_mapping() -> dict[str, type]:
    return {
        **MAPPED_TYPES,
        **{f"Waitcond::{name.partition('::')[2]}": kind for name, kind in MAPPED_TYPES.items()},
        "Waitcond::Handle": OwnHandle,
        "Waitcond::Wait": OwnCondition,
        "Waitcond::Userdata": Userdata,
    }
