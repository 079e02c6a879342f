"""`waitcond-heat check`, which tells an operator what the plug-in will do to each template or stack."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from heat.common import config, context, exception, template_format
from heat.objects.stack import Stack
from oslo_config import cfg

from .api import WAITCOND_ERRORS, call
from .forecast import Finding, forecast_stack, forecast_template
from .text import escape_controls


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="waitcond-heat", description="The operator's tool for waitcond's plug-in.")
    check = parser.add_subparsers(dest="command", required=True).add_parser(
        "check",
        help="tell what will happen to templates and stacks once waitcond is the default",
        description="With no template it reads Heat's database, so run it where heat-manage works. It changes nothing, "
        "and exits with 1 if anything needs attention.",
    )
    check.add_argument("templates", nargs="*", metavar="TEMPLATE", type=Path, help="check these files")
    check.add_argument("--stack", action="append", default=[], help="check this stack, by name or id, and not all")
    check.add_argument("--config-file", action="append", default=[], help="Heat's configuration, if it is elsewhere")
    check.add_argument("--config-dir", action="append", default=[], help="a folder of it")
    return parser.parse_args()


def _check_file(path: Path) -> list[Finding]:
    try:
        return forecast_template(template_format.parse(path.read_text("utf-8-sig")))
    except (OSError, ValueError, exception.HeatException) as error:
        return [Finding(f"It cannot be read as a template: {' '.join(str(error).split())}", needs_attention=True)]


def _check_key() -> list[Finding]:
    try:
        key = call("GET", "whoami")
    except WAITCOND_ERRORS as error:
        return [Finding(str(error), needs_attention=True)]
    if "subprojects" not in key:
        return [Finding("The server is older than the plug-in. Upgrade it first.", needs_attention=True)]
    if key["role"] == "read":
        return [Finding(f"The key {key['name']} can only read. Heat needs the role write.", needs_attention=True)]
    if key["subprojects"] or key["role"] == "admin":
        return [Finding(f"Each tenant's new handles go to the project {key['project']}.KEYSTONE_PROJECT_ID.")]
    command = f"waitcond key create NAME --role write --project {key['project']} --subprojects"
    return [Finding(f"All tenants share one project. To part them, give Heat this key: {command}", True)]


def _list_stacks(admin: Any, wanted: list[str]) -> list[tuple[str, list[Finding]]]:
    stacks = [each for each in Stack.get_all(admin, show_hidden=True) if not wanted or {each.name, each.id} & {*wanted}]
    unknown = sorted({*wanted} - {name for each in stacks for name in (each.name, each.id)})
    return [
        *((f"stack {name}", [Finding("Heat has no such stack.", needs_attention=True)]) for name in unknown),
        *((f"stack {each.name} ({each.id})", forecast_stack(admin, each.id)) for each in stacks),
    ]


def main() -> int:
    arguments = _parse_arguments()
    reports = [(str(path), _check_file(path)) for path in arguments.templates]
    if arguments.stack or not arguments.templates:
        options = [f"--config-file={path}" for path in arguments.config_file]
        options += [f"--config-dir={path}" for path in arguments.config_dir]
        try:
            cfg.CONF(options, project="heat", prog="heat-engine")
            config.set_config_defaults()
            reports += [("heat.conf", _check_key()), *_list_stacks(context.get_admin_context(), arguments.stack)]
        except Exception as error:
            print(f"Heat's stacks cannot be read ({type(error).__name__}). Is --config-file right?", file=sys.stderr)
            return 2
    for title, findings in reports:
        print(escape_controls(title))
        for finding in findings or [Finding("It has no wait condition, so nothing changes.")]:
            print(f"  {'! ' if finding.needs_attention else ''}{escape_controls(finding.text)}")
    return int(any(finding.needs_attention for _, findings in reports for finding in findings))
