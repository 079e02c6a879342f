"""Gives the cloud-config on standard input to cloud-init's own phone_home module or webhook reporter.

Only the library is used, with a stub for the cloud: the program would call the cloud's metadata address.
An argument names a module of the last stage that is to fail.
"""

import contextlib
import logging
import sys
from types import SimpleNamespace

import yaml
from cloudinit import reporting
from cloudinit.config import cc_phone_home
from cloudinit.reporting.events import ReportEventStack

# Importing cloud-init sets a handler that drops everything.
logging.basicConfig(level=logging.WARNING, force=True)
config = yaml.safe_load(sys.stdin)

if "phone_home" in config:
    cloud = SimpleNamespace(
        get_instance_id=lambda: "i-0abc",
        get_hostname=lambda fqdn=False: SimpleNamespace(hostname="web-1.example.com" if fqdn else "web-1"),
        paths=None,
    )
    cc_phone_home.handle("phone_home", config, cloud, logging.getLogger(), [])
else:
    reporting.update_configuration(config["reporting"])
    with ReportEventStack("modules-final", "running modules for final") as stage:
        for module in ["config-scripts-user", "config-final-message"]:
            with contextlib.suppress(RuntimeError), ReportEventStack(module, f"running {module}", parent=stage):
                if module in sys.argv:
                    raise RuntimeError
    reporting.flush_events()
