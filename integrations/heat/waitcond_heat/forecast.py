"""Works out what becomes of the handles in a template or a stack, once new handles go to waitcond."""

from __future__ import annotations

import re
from typing import Any, Iterator, NamedTuple

from heat.objects.raw_template import RawTemplate
from heat.objects.resource import Resource
from heat.objects.stack import Stack

from .api import WAITCOND_ERRORS, Json, RemoteHandle
from .graph import describe_competitors, find_dependents
from .handle_types import describe_transport
from .handles import NO_CONVERGENCE
from .values import list_strings, walk

HANDLE_TYPE = re.compile(r"(OS|AWS|Waitcond)::(\w+::(\w*WaitCondition|SwiftSignal))?Handle")
CONDITION_TYPE = re.compile(r"(OS|AWS|Waitcond)::(\w+::(WaitCondition|SwiftSignal)|Wait)")

# Signal lines that Heat lets pass and waitcond does not, or the other way round.
DIFFERENCES = (
    (r"curl\b[^\n|;]*-X\s*PUT(?![^\n]*(\s-[dT]|--data|--upload|\\$))", "a PUT with no body is refused; use curl_cli"),
    (r"""--data(-binary)?\s+['"](\{\s*\}|)['"]""", "an empty body is refused, where Heat counts a success"),
    (r"(?i)status\W{1,6}(failure|failed)\b", "a failure that Heat misreads as a success is heard, and fails the stack"),
    (r"cfn-signal\b(?![^\n]*(--id|\s-i\s|\\$))", "cfn-signal exits with 0 on a refusal; look at the stack's events"),
)


class Finding(NamedTuple):
    text: str
    needs_attention: bool = False


def _get(mapping: object, key: str) -> Any:
    """HOT spells its keys in lower case, and CloudFormation with capitals."""
    spellings = (key, key.title().replace("_", ""))
    return next((mapping[each] for each in spellings if each in mapping), None) if isinstance(mapping, dict) else None


def _list_references(snippet: object) -> set[str]:
    calls = [each for each in walk(snippet) if isinstance(each, dict)]
    targets = [each.get(key) for each in calls for key in ("get_resource", "Ref", "get_attr", "Fn::GetAtt")]
    names = [each[0] if isinstance(each, list) and each else each for each in targets]
    return {each for each in names if isinstance(each, str)}


class _Template:
    def __init__(self, template: Json) -> None:
        self.resources: Json = _get(template, "resources") or {}
        self.requires = {
            name: _list_references(each) | {*list_strings(_get(each, "depends_on"))}
            for name, each in self.resources.items()
        }

    def list_named(self, pattern: re.Pattern[str]) -> list[str]:
        return [name for name, each in self.resources.items() if pattern.fullmatch(str(_get(each, "type")))]

    def get_property(self, name: str, key: str) -> Any:
        return _get(_get(self.resources[name], "properties"), key)

    def describe_new(self, handle: str) -> Iterator[Finding]:
        """What happens when this handle is made."""
        named = self.list_named(CONDITION_TYPE)
        conditions = [name for name in named if handle in _list_references(self.get_property(name, "handle"))]
        transport = self.get_property(handle, "signal_transport")
        if obstacle := describe_transport(transport) or describe_competitors(self.requires, conditions):
            yield Finding(f"a new one is Heat's own, since {obstacle}")
            return
        unless = ", unless its transport is HEAT_SIGNAL or ZAQAR_SIGNAL" if isinstance(transport, dict) else ""
        yield Finding(f"a new one goes to waitcond{unless}")
        users = [self.resources[name] for name in find_dependents(self.requires, handle)]
        text = "\n".join(list_strings(users))
        for pattern, difference in DIFFERENCES:
            if re.search(pattern, text, re.MULTILINE):
                yield Finding(f"there, {difference}", needs_attention="is refused" in difference)
        for name, each in self.resources.items():
            if _list_references(_get(each, "metadata")) & {*conditions}:
                yield Finding(f"there, a signal no longer refreshes the metadata of {name}", needs_attention=True)


def _join_findings(name: str, findings: list[Finding]) -> Finding:
    text = "; ".join(each.text for each in findings)
    return Finding(f"{name}: {text}.", any(each.needs_attention for each in findings))


def forecast_template(template: Json) -> list[Finding]:
    parsed = _Template(template)
    findings = [_join_findings(name, list(parsed.describe_new(name))) for name in parsed.list_named(HANDLE_TYPE)]
    nested = {each for each in list_strings(parsed.resources) if re.fullmatch(r"\S+\.yaml", each)}
    return findings + [Finding(f"Check {name} too, which it refers to.") for name in sorted(nested)]


def _describe_existing(row: Any) -> Finding:
    if row.physical_resource_id != row.uuid:
        return Finding("stays Heat's own, and nothing is replaced")
    project = next((item.value for item in row.data if item.key == "project"), None)
    try:
        if RemoteHandle(row.uuid, project or None).find() is not None:
            return Finding("stays on waitcond, and nothing is replaced")
        fault = "it was deleted, or the key is that of another project"
    except WAITCOND_ERRORS as error:
        fault = str(error).rstrip(".")
    return Finding(f"is on waitcond, but Heat cannot reach it: {fault}", needs_attention=True)


def forecast_stack(context: Any, stack_id: str, path: str = "") -> list[Finding]:
    stack = Stack.get_by_id(context, stack_id, eager_load=False)
    template = _Template(RawTemplate.get_by_id(context, stack.raw_template_id).template)
    findings = []
    for name in template.list_named(HANDLE_TYPE):
        rows = Resource.get_all_active_by_stack(context, stack_id).values()
        made = [row for row in rows if row.name == name and row.physical_resource_id and not row.replaced_by]
        renewed = "UpdateWait" in _get(template.resources[name], "type") or any(row.status == "FAILED" for row in made)
        if renewed or not made:
            now = Finding("the next update makes it anew, as it would without the plug-in")
        else:
            now = _describe_existing(made[0])
        legacy = [Finding(f"a new one is Heat's own, since {NO_CONVERGENCE}")]
        findings.append(
            _join_findings(path + name, [now, *(template.describe_new(name) if stack.convergence else legacy)])
        )
    for child in sorted(Stack.get_all_by_owner_id(context, stack_id), key=lambda each: each.parent_resource_name or ""):
        findings += forecast_stack(context, child.id, f"{path}{child.parent_resource_name}/")
    return findings
