"""Runs cloud-init's four stages for each scenario, and saves what they wrote as /root/runs.json.

record.sh starts this inside a throwaway guest. It replaces cloud-init and the shutdown commands there,
so it refuses to run on any other machine.
"""

import ctypes
import gc
import importlib
import json
import logging
import os
import re
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from scenarios import INTERRUPT_FILE, SCENARIOS, Scenario

FILES = [
    "/var/log/cloud-init.log",
    "/var/log/cloud-init-output.log",
    "/run/cloud-init/status.json",
    "/run/cloud-init/result.json",
    "/var/lib/cloud/data/instance-id",
    "/var/lib/cloud/instance/cloud-config.txt",
]
STAGES = [["init", "--local"], ["init"], ["modules", "--mode=config"], ["modules", "--mode=final"]]
MODULES = [
    "bootcmd",
    "write_files",
    "set_hostname",
    "runcmd",
    "package_update_upgrade_install",
    "scripts_vendor",
    "scripts_per_boot",
    "scripts_user",
    "final_message",
    "power_state_change",
]
INSTANCE_ID = "i-recorded"
SCRIPTS = f"/var/lib/cloud/instances/{INSTANCE_ID}/scripts"
AT_BOOTHOOK = "/run/at-boothook"
PR_SET_CHILD_SUBREAPER = 36

STUBS = {
    # power_state calls this once cloud-init has ended, so there is nothing left to interrupt.
    "/sbin/shutdown": "exit 0",
    "/sbin/reboot": f"echo $$ >{INTERRUPT_FILE}",
    "/usr/bin/apt-cache": "echo widget; echo broken-widget",
    "/usr/bin/apt-get": """case "$*" in
  *broken-widget*) : >/var/run/reboot-required; echo "E: broken-widget could not be installed" >&2; exit 100 ;;
  *widget*) : >/var/run/reboot-required; echo "Setting up widget" ;;
esac""",
}


def shell(command: str) -> None:
    subprocess.run(command, shell=True, check=True)


def write(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def read_module_lists() -> dict[str, list[str]]:
    """Gives the modules that matter in the release's own order and spelling, which its log repeats."""
    template = Path("/mnt/cloud.cfg.tmpl").read_text()
    lists = {}
    for key, section in re.findall(r"^(cloud_\w+_modules):(.*?)(?=^\w+:)", template, flags=re.M | re.S):
        names = dict.fromkeys(re.findall(r"^ +- ([\w-]+)$", section, flags=re.M))
        lists[key] = [name for name in names if name.replace("-", "_") in MODULES]
    return lists


def install() -> None:
    shell(
        "cd /usr/lib/python3/dist-packages && rm -rf cloudinit /etc/cloud/cloud.cfg.d/* && tar -xf /mnt/library.tar"
        " && cp /mnt/05_logging.cfg /etc/cloud/cloud.cfg.d"
    )
    settings = {
        **read_module_lists(),
        "datasource_list": ["NoCloud"],
        # Otherwise NoCloud would also read the disk that this script came on.
        "datasource": {"NoCloud": {"fs_label": None}},
        "network": {"config": "disabled"},
        "system_info": {"distro": "debian"},
    }
    write("/etc/cloud/cloud.cfg", json.dumps(settings))
    for path, body in STUBS.items():
        os.unlink(path)
        write(path, f"#!/bin/sh\n{body}\n")
        os.chmod(path, 0o755)


def import_cloud_init() -> None:
    """Imports take most of a stage's time under emulation, so every stage is forked from one that has them."""
    names = ["cmd.main", "distros.debian", "sources.DataSourceNoCloud", *(f"config.cc_{name}" for name in MODULES)]
    for name in names:
        importlib.import_module(f"cloudinit.{name}")
    importlib.import_module("jsonschema")
    gc.freeze()


def render_userdata(scenario: Scenario) -> str:
    copy_files = f"#!/bin/sh\nmkdir {AT_BOOTHOOK}\ncp -L --parents {' '.join(FILES)} {AT_BOOTHOOK} 2>/dev/null\nexit 0"
    ours = 'text/cloud-boothook\nContent-Disposition: attachment; filename="waitcond"', copy_files
    parts = "".join(f"--part\nContent-Type: {kind}\n\n{body}\n\n" for kind, body in [*scenario.parts, ours])
    return f'Content-Type: multipart/mixed; boundary="part"\nMIME-Version: 1.0\n\n{parts}--part--\n'


def become_stage(arguments: list[str]) -> NoReturn:
    sys.argv = ["/usr/bin/cloud-init", *arguments]
    try:
        sys.modules["cloudinit.cmd.main"].main()
    except SystemExit:
        pass
    except Exception:
        traceback.print_exc()
    logging.shutdown()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


def run_stage(arguments: list[str], interrupt_with: signal.Signals) -> None:
    stage = os.fork()
    if stage == 0:
        become_stage(arguments)
    while os.waitpid(stage, os.WNOHANG)[0] == 0:
        time.sleep(0.05)
        if os.path.exists(INTERRUPT_FILE):
            interrupt(stage, interrupt_with)
            break
    # tee and power_state's child outlive the stage, and still write to the logs.
    with suppress(ChildProcessError):
        while True:
            os.wait()


def interrupt(stage: int, interrupt_with: signal.Signals) -> None:
    """Signals cloud-init alone, as its units' KillMode=process does, and only then ends the command that it ran."""
    time.sleep(0.5)  # Lets cloud-init get from starting the command to waiting.
    os.kill(stage, interrupt_with)
    os.waitpid(stage, 0)
    with suppress(ProcessLookupError):
        os.kill(int(Path(INTERRUPT_FILE).read_text()), signal.SIGKILL)
    os.unlink(INTERRUPT_FILE)


def read_files(root: str = "") -> dict[str, str]:
    return {path: Path(root + path).read_bytes().decode() for path in FILES if os.path.exists(root + path)}


def record_boot(scenario: Scenario) -> dict[str, dict[str, str]]:
    shell(f"rm -rf /run/cloud-init /run/reboot-required {AT_BOOTHOOK}")
    for arguments in STAGES:
        run_stage(arguments, scenario.interrupt_with)
    return {"atBoothook": read_files(AT_BOOTHOOK), "atEnd": read_files()}


def record_scenario(scenario: Scenario) -> list[dict[str, dict[str, str]]]:
    shell("rm -rf /var/lib/cloud /var/log/cloud-init*.log; echo localhost >/etc/hostname; hostname localhost")
    write("/var/lib/cloud/seed/nocloud/meta-data", f"instance-id: {INSTANCE_ID}\nlocal-hostname: recorded\n")
    write("/var/lib/cloud/seed/nocloud/user-data", render_userdata(scenario))
    if scenario.vendor_data:
        write("/var/lib/cloud/seed/nocloud/vendor-data", scenario.vendor_data)
    if scenario.noexec_scripts:
        shell(f"mkdir -p {SCRIPTS} && mount -t tmpfs -o noexec scripts {SCRIPTS}")
    boots = [record_boot(scenario) for _ in range(scenario.boots)]
    if scenario.noexec_scripts:
        shell(f"umount {SCRIPTS}")
    return boots


def main() -> None:
    if "waitcond.record" not in Path("/proc/cmdline").read_text().split():
        sys.exit("This runs only inside the guest that record.sh boots.")
    # Orphans become children of this process, so that it can wait for them.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    install()
    import_cloud_init()
    runs = {}
    for name, scenario in SCENARIOS.items():
        print(f"recording {name} at {time.monotonic():.0f}s", flush=True)
        runs[name] = record_scenario(scenario)
        if not runs["good"][0]["atBoothook"]:
            sys.exit("This version of cloud-init does not work on this guest. It may need another Python.")
    write("/root/runs.json", json.dumps(runs))


if __name__ == "__main__":
    main()
