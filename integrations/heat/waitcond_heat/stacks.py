"""What the plug-in needs to know about the stack around a resource."""

from __future__ import annotations

from typing import Any, NamedTuple

from heat.engine import function
from heat.engine.resources.aws.autoscaling.launch_config import LaunchConfiguration
from heat.engine.resources.openstack.heat.none_resource import NoneResource
from heat.engine.resources.openstack.heat.software_config import SoftwareConfig
from heat.engine.resources.openstack.heat.swiftsignal import SwiftSignal
from heat.engine.resources.openstack.heat.value import Value
from heat.engine.resources.openstack.heat.wait_condition import HeatWaitCondition
from heat.objects.stack import Stack

from .base import WaitcondResource
from .graph import Requirements

LABEL_CHARACTERS = 255

# These can hold a handle's credentials, but run nothing.
CARRIERS = (SoftwareConfig, Value, NoneResource, LaunchConfiguration, WaitcondResource)


class Lineage(NamedTuple):
    root: Any
    # The names of the resources from the root stack down to this stack.
    path: list[str]


def read_lineage(stack: Any) -> Lineage:
    row = Stack.get_by_id(stack.context, stack.id, eager_load=False)
    path: list[str] = []
    while row.owner_id:
        path.insert(0, row.parent_resource_name or row.name)
        row = Stack.get_by_id(stack.context, row.owner_id, eager_load=False)
    return Lineage(row, path)


def build_labels(resource: Any) -> dict[str, str]:
    root, path = read_lineage(resource.stack)
    labels = {
        "heat_project": resource.stack.tenant_id,
        "heat_stack": root.name,
        "heat_stack_id": root.id,
        "heat_resource": resource.name,
        "heat_path": "/".join([*path, resource.name]),
    }
    return {key: value[-LABEL_CHARACTERS:] for key, value in labels.items()}


def read_requirements(stack: Any) -> Requirements:
    return {name: stack.defn.resource_definition(name).required_resource_names() for name in stack}


def find_handle_names(properties: Any, key: str) -> set[str]:
    """The resources that a condition's handle property refers to. They need not exist yet."""
    return {each.name for each in function.dependencies(properties.data.get(key))}


def find_conditions(stack: Any, handle_name: str) -> list[str]:
    return [
        each.name
        for each in stack.values()
        if isinstance(each, (HeatWaitCondition, SwiftSignal))
        and handle_name in find_handle_names(each.properties, each.HANDLE)
    ]
