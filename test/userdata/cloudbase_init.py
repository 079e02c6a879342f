"""Prints what cloudbase-init would run for the userdata on standard input. Only its parser is used."""

import json
import sys
from pathlib import Path
from unittest import mock

from cloudbaseinit.plugins.common import execcmd, userdatautils


def describe(command):
    path = Path(command.args[-1])
    content = path.read_text()
    path.unlink()
    return {"runner": type(command).__name__, "content": content}


# A command asks for the system's tools when it is made, and there are none for Linux.
with mock.patch.object(execcmd.osutils_factory, "get_os_utils"):
    found = userdatautils.get_command(sys.stdin.buffer.read())
    commands = found._commands if isinstance(found, execcmd.CommandExecutor) else [found]
    print(json.dumps([describe(command) for command in commands]))
