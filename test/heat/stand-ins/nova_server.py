"""Takes the place of OS::Nova::Server, since the tests have no Nova. It is replaced or kept when the real one is.

Two values are special. The image "missing" fails at once. The flavor "held" keeps a new server in CREATE_IN_PROGRESS
until the file STACK_ID.RESOURCE appears in the folder `released_dir`. It removes that file, so its successor waits too.
"""

import json
import uuid
from pathlib import Path
from typing import ClassVar

from heat.common import exception
from heat.engine import attributes, constraints, properties, resource
from heat.engine.clients.os.glance import GlanceClientPlugin
from oslo_config import cfg
from oslo_utils import uuidutils

cfg.CONF.register_opt(cfg.StrOpt("released_dir"), group="stand_ins")

Schema = properties.Schema


def _choice(default, *others, update_allowed=True):
    allowed = constraints.AllowedValues([default, *others])
    return Schema(Schema.STRING, default=default, constraints=[allowed], update_allowed=update_allowed)


def _check_image(image):
    # Heat would try again after a ResourceInError.
    if image == "missing":
        raise exception.EntityNotFound(entity="Image", name=image)


class Server(resource.Resource):
    properties_schema: ClassVar = {
        "name": Schema(Schema.STRING, update_allowed=True),
        "image": Schema(Schema.STRING, update_allowed=True),
        "flavor": Schema(Schema.STRING, update_allowed=True),
        "networks": Schema(Schema.LIST, update_allowed=True),
        "metadata": Schema(Schema.MAP, default={}, update_allowed=True),
        "user_data": Schema(Schema.STRING, default="", update_allowed=True),
        "user_data_format": _choice("HEAT_CFNTOOLS", "RAW", "SOFTWARE_CONFIG", update_allowed=False),
        "user_data_update_policy": _choice("REPLACE", "REBUILD", "IGNORE"),
        "image_update_policy": _choice("REBUILD", "REPLACE", "REBUILD_PRESERVE_EPHEMERAL"),
        "flavor_update_policy": _choice("RESIZE", "REPLACE"),
    }
    attributes_schema: ClassVar = {
        name: attributes.Schema(type=attributes.Schema.STRING, cache_mode=attributes.Schema.CACHE_NONE)
        for name in ("name", "user_data")
    }
    physical_resource_name_limit = cfg.CONF.max_server_name_length

    def _store_user_data(self, user_data):
        if self.properties["user_data_format"] != "HEAT_CFNTOOLS" and uuidutils.is_uuid_like(user_data):
            with self.rpc_client().ignore_error_by_name("NotFound"):
                user_data = self.rpc_client().show_software_config(self.context, user_data)["config"]
        # JSON is ASCII, and Heat's tables cannot hold every character.
        self.data_set("user_data", json.dumps(user_data))

    def handle_create(self):
        _check_image(self.properties["image"])
        self._store_user_data(self.properties["user_data"])
        self.resource_id_set(str(uuid.uuid4()))

    def check_create_complete(self, _):
        if self.properties["flavor"] != "held":
            return True
        try:
            Path(cfg.CONF.stand_ins.released_dir, f"{self.stack.id}.{self.name}").unlink()
        except FileNotFoundError:
            return False
        return True

    def needs_replace_with_prop_diff(self, changed, after, before):
        return any(
            name in changed and after.get(f"{name}_update_policy") == "REPLACE"
            for name in ("flavor", "image", "user_data")
        )

    def needs_replace_failed(self):
        """A server that exists is healthy, so it outlives a failed action."""
        return self.resource_id is None

    def handle_update(self, definition, _, changes):
        after = definition.properties(self.properties_schema, self.context)
        if "image" in changes:
            _check_image(after["image"])
        if "user_data" in changes and after["user_data_update_policy"] == "REBUILD":
            self._store_user_data(after["user_data"])

    def handle_snapshot(self):
        self.data_set("snapshot_image", str(uuid.uuid4()))

    def handle_restore(self, definition, snapshot):
        given = {name: value for name, value in self.properties.data.items() if value is not None}
        return definition.freeze(properties={**given, "image": snapshot["resource_data"]["snapshot_image"]})

    def handle_check(self):
        """Without this, Heat would say that a stack's check is not fully supported."""

    def _resolve_attribute(self, name):
        if self.resource_id is None:
            return None
        if name == "name":
            return self.properties["name"] or self.physical_resource_name()
        return json.loads(self.data().get("user_data", "null"))


def resource_mapping():
    return {"OS::Nova::Server": Server}


class AnyValue(constraints.BaseCustomConstraint):
    def validate(self, value, context):
        return True


def constraint_mapping():
    """There is no Nova or Glance to ask."""
    return dict.fromkeys(("glance.image", "nova.flavor", "nova.keypair"), AnyValue)


# In place of Glance, the id of the image NAME is "id-of-NAME".
GlanceClientPlugin.find_image_by_name_or_id = lambda _, image: f"id-of-{image.rpartition('id-of-')[2]}"
