"""The userdata of each recorded scenario, and what happens to the machine while it runs."""

from dataclasses import dataclass
from signal import SIGKILL, SIGTERM, Signals

# A command that wants cloud-init interrupted writes its own pid here.
INTERRUPT_FILE = "/run/interrupt-cloud-init"

Part = tuple[str, str]


@dataclass
class Scenario:
    parts: list[Part]
    boots: int = 1
    vendor_data: str = ""
    noexec_scripts: bool = False
    interrupt_with: Signals = SIGTERM


def config(*lines: str) -> Part:
    return "text/cloud-config", "\n".join(["#cloud-config", *lines])


def jinja(*lines: str) -> Part:
    return "text/jinja2", "\n".join(["## template: jinja", "#cloud-config", *lines])


def script(*lines: str) -> Part:
    return "text/x-shellscript", "\n".join(["#!/bin/sh", *lines])


def runcmd(*commands: str) -> str:
    return "\n".join(["runcmd:", *(f"  - {command}" for command in commands)])


HELLO = runcmd("echo hello from runcmd")
FAILS = runcmd("echo looking for the widget", "echo cannot find the widget >&2; exit 3")
SLEEPS = runcmd("echo starting the long job", f"echo $$ >{INTERRUPT_FILE}; exec sleep 600")
WRITES = "write_files:\n  - path: /tmp/greeting\n    content: hello"
UNWRITABLE = "write_files:\n  - path: /etc/passwd/greeting\n    content: hello"
BROKEN_YAML = "runcmd:\n  - echo hello from runcmd\n - [echo, never closed"
BAD_BOOTHOOK = "text/cloud-boothook", "#!/bin/sh\necho the boothook broke >&2\nexit 3"
REBOOT = "power_state:\n  mode: reboot"
REBOOT_IF_REQUIRED = "package_reboot_if_required: true"

SCENARIOS = {
    "good": Scenario([config(WRITES, HELLO)]),
    "empty-config": Scenario([config("# Nothing is set yet.")]),
    "runcmd-fails": Scenario([config(FAILS)]),
    "second-script-fails": Scenario([script("echo part one ran"), script("echo part two broke >&2", "exit 3")]),
    "module-fails": Scenario([config(UNWRITABLE, HELLO)]),
    "invalid-yaml": Scenario([config(BROKEN_YAML)]),
    "jinja-broken-yaml": Scenario([jinja("runcmd:", "  - echo {{ v1.instance_id }}", "{{ ' - [never closed' }}")]),
    "jinja-syntax-error": Scenario([jinja(runcmd("echo {{ v1.instance_id }"))]),
    "jinja-missing-variable": Scenario([jinja(runcmd("echo hello from {{ no_such_variable }}"))]),
    "boothook-fails": Scenario([BAD_BOOTHOOK, config(HELLO)]),
    "bad-runcmd": Scenario([config(runcmd("echo hello from runcmd", "echo note: this is a map"))]),
    "broken-vendor-data": Scenario(
        [config(HELLO)], vendor_data="#cloud-config\nbootcmd:\n  - echo vendor\n - [never closed\n"
    ),
    "script-not-executable": Scenario([config(HELLO), script("echo the script ran")], noexec_scripts=True),
    "power-reboot": Scenario([config(HELLO, REBOOT)], boots=2),
    "power-condition-false": Scenario([config(HELLO, REBOOT, "  condition: test -e /no/such/file")]),
    "power-off": Scenario([config(HELLO, "power_state:\n  mode: poweroff")]),
    "power-reboot-late": Scenario([config(HELLO, REBOOT, '  delay: "+30"')]),
    "error-then-reboot": Scenario([config(FAILS, REBOOT)], boots=2),
    "package-reboot": Scenario([config("packages: [widget]", REBOOT_IF_REQUIRED, HELLO)], boots=2),
    "package-fails-then-reboot": Scenario([config("packages: [broken-widget]", REBOOT_IF_REQUIRED, HELLO)], boots=2),
    "script-interrupted": Scenario([config(SLEEPS)], boots=2),
    "killed": Scenario([config(SLEEPS)], interrupt_with=SIGKILL),
}
