"""Finds the resources that may signal a handle, in its stack and the stacks below.

It goes by the properties that Heat has stored. Credentials reach a server through functions, parameters and software
configs, and by the time they are stored all of those have been resolved.
"""

from __future__ import annotations

import hashlib
import json
import re
from functools import lru_cache
from typing import Any, Iterator, NamedTuple

from heat.common import short_id
from heat.engine.resources.stack_resource import StackResource
from heat.engine.template import Template
from heat.objects.resource import Resource
from heat.objects.stack import Stack

from .attribution import Sender, fold_name
from .stacks import CARRIERS
from .values import list_strings

# Where the plug-in keeps its record in a handle's metadata.
METADATA_KEY = "waitcond"
# These count as senders whatever an environment maps them to.
SERVER_TYPES = ("OS::Nova::Server", "AWS::EC2::Instance")

# A handle's id, as its URLs have it, or the UUID of a handle or a software config.
IDENTIFIER = re.compile(r"[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A signal's id that is written out: in JSON, a form, a PowerShell table or cfn-signal's option.
WRITTEN_ID = re.compile(
    r"""(?:(?<![\w.-])(?:id|uniqueid)\\?["']?\s*[:=]|--id[\s=])\s*\\?["']?([\w.-]+)(?![\w.$%{`(-])""", re.IGNORECASE
)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


class _Node:
    """One row of Heat's table of resources."""

    def __init__(self, row: Any, path: str, is_current: bool) -> None:
        self.row = row
        self.path = path
        self.is_current = is_current
        self.properties: dict[str, Any] = row.properties_data or {}
        # A server's deployments are resources of their own.
        metadata = [
            value for key, value in (row.rsrc_metadata or {}).items() if key not in ("deployments", METADATA_KEY)
        ]
        strings = list_strings([self.properties, metadata])
        # Wrapped userdata may be packed, so it is known by its digest, and a launch configuration by its name's end.
        self.mentions = {
            found for text in strings for found in (digest(text), f"*{text[-13:]}", *IDENTIFIER.findall(text))
        }
        self.written_ids = {found for text in strings for found in WRITTEN_ID.findall(text)}
        self.can_send = False
        self.children: list[_Node] = []

    @property
    def made_up_name(self) -> str:
        """The end of the name that Heat gives a resource which has none."""
        return f"*-{short_id.get_id(self.row.uuid)}"

    def to_sender(self, ids: set[str], machine: _Node) -> Sender:
        """`machine` is where it runs: the resource itself, or a software deployment's server."""
        row, properties = self.row, machine.properties
        names = {
            fold_name(str(name)) for name in (*ids, machine.row.physical_resource_id, properties.get("name")) if name
        }
        # A creation that Heat merely gave up on, as when the stack timed out, may have left a server that runs.
        has_failed = (row.action, row.status) == ("CREATE", "FAILED") and "ResourceInError" in row.status_reason
        return Sender(
            key=row.uuid,
            path=self.path,
            physical_id=row.physical_resource_id,
            image=properties.get("image"),
            userdata=digest(properties.get("user_data")),
            ignores_userdata=properties.get("user_data_update_policy") == "IGNORE",
            names=sorted({*names, machine.made_up_name}),
            may_have_run=bool(row.physical_resource_id) and not has_failed,
            is_hosted=machine is not self,
        )


class _Search:
    def __init__(self, handle: Any, known_keys: set[str]) -> None:
        self._known_keys = known_keys
        self._by_physical_id: dict[object, _Node] = {}
        self._context = handle.context
        self._name = handle.uuid
        self._stack = handle.stack
        self._root_id = handle.stack.root_stack_id()
        self._templates: dict[int, Any] = {}
        # What shows that a resource has the credentials, with the signal ids that are written beside them.
        self._markers: dict[str, set[str]] = {handle.data()["endpoint"].rpartition("/")[2]: set()}

    def read_stack(self, stack_id: str, path: str = "") -> list[_Node]:
        """Of several rows under one name, the current one is chosen much as Heat's next update would."""

        def rank(row: Any) -> tuple[int, ...]:
            is_new = row.current_template_id == self._stack.t.id
            return row.action != "DELETE", is_new, row.status != "FAILED", not row.replaced_by, row.id

        rows = Resource.get_all_by_root_stack(self._context, self._root_id, {"stack_id": stack_id}).values()
        made = sorted((row for row in rows if row.action != "INIT"), key=rank)
        current = {row.name: row for row in made}
        nodes = [_Node(row, f"{path}{row.name}", current[row.name] is row) for row in made]
        self._by_physical_id.update((node.row.physical_resource_id, node) for node in nodes)
        return nodes

    def _read_type(self, row: Any) -> tuple[str, type]:
        template_id = row.current_template_id or Stack.get_by_id(self._context, row.stack_id).raw_template_id
        if template_id not in self._templates:
            self._templates[template_id] = Template.load(self._context, template_id)
        template = self._templates[template_id]
        snippet = template[template.RESOURCES].get(row.name) or {}
        name = snippet.get("type") or snippet.get("Type") or "OS::Heat::None"
        return name, template.env.registry.get_class_to_instantiate(name, row.name)

    def _has_credentials(self, node: _Node) -> bool:
        # A server keeps what it was built with, whatever its properties say now.
        if node.row.uuid in self._known_keys:
            return True
        return node.properties.get("handle") == self._name or not node.mentions.isdisjoint(self._markers)

    def _list_ids(self, node: _Node) -> set[str]:
        return node.written_ids.union(*(self._markers[each] for each in node.mentions if each in self._markers))

    def _follow(self, node: _Node) -> bool:
        """Takes in what a resource passes on. False if it may have more to pass on once more markers are known."""
        row, has_credentials = node.row, self._has_credentials(node)
        # The handle's name alone lets nobody signal, but a nested stack may make userdata with it.
        if not has_credentials and self._name not in node.mentions:
            return False
        type_name, kind = self._read_type(row)
        node.can_send = type_name in SERVER_TYPES or not issubclass(kind, (StackResource, *CARRIERS))
        if issubclass(kind, StackResource):
            node.children = (
                self.read_stack(row.physical_resource_id, f"{node.path}/") if row.physical_resource_id else []
            )
            return True
        if has_credentials and not node.can_send:
            wrapped = [item.value for item in row.data if item.key == "digest"]
            ids = self._list_ids(node) | ({str(node.properties["id"])} if node.properties.get("id") else set())
            self._markers.update((marker, ids) for marker in wrapped or [row.physical_resource_id or node.made_up_name])
        return has_credentials

    def follow_all(self, nodes: list[_Node]) -> None:
        """A config can be made anywhere in the tree and used anywhere else, so this goes round until none is new."""
        left = set(nodes)
        while done := [node for node in left if self._follow(node)]:
            left = left.difference(done).union(*(node.children for node in done))

    def list_senders(self, nodes: list[_Node], *, with_deleted: bool) -> Iterator[Sender]:
        for node in nodes:
            if node.is_current and (with_deleted or node.row.action != "DELETE"):
                below = list(self.list_senders(node.children, with_deleted=with_deleted))
                yield from below
                if node.can_send and not below and self._has_credentials(node):
                    server = node.properties.get("server")
                    machine = self._by_physical_id.get(server, node) if isinstance(server, str) else node
                    yield node.to_sender(self._list_ids(node), machine)


class Senders(NamedTuple):
    # Those of the resources that the stack's newest template has.
    wanted: list[Sender]
    # Those of the resources that it leaves out, which Heat may have begun to delete.
    removed: list[Sender]


def find_senders(handle: Any, known_keys: set[str]) -> Senders:
    search = _Search(handle, known_keys)
    nodes = search.read_stack(handle.stack.id)
    search.follow_all(nodes)
    names = handle.stack.defn.enabled_rsrc_names()
    return Senders(
        wanted=list(search.list_senders([node for node in nodes if node.row.name in names], with_deleted=False)),
        removed=list(search.list_senders([node for node in nodes if node.row.name not in names], with_deleted=True)),
    )


def match_images(context: Any, before: list[Sender], now: list[Sender]) -> list[Sender]:
    """Gives `before` with each image spelled as it is now, since a change from a name to its id rebuilds nothing."""

    @lru_cache(maxsize=None)
    def resolve(image: str) -> str:
        try:
            return str(context.clients.client_plugin("glance").find_image_by_name_or_id(image))
        except Exception:
            # The old image may be gone. Heat then rebuilds the server too.
            return image

    images = {sender.key: sender.image for sender in now}
    return [
        each._replace(image=new)
        if each.image and (new := images.get(each.key)) and new != each.image and resolve(new) == resolve(each.image)
        else each
        for each in before
    ]
