"""Items that are not resources, but tell the function to do something.

Unknown fields are ignored, as in function-kcl, unless they leave an instruction with another meaning.
"""

import base64
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, Self

from pydantic import Field

from function.call.input import INSTRUCTION_API
from function.common.errors import FunctionError, Kind
from function.common.input_models import Entries, Foreign, Text, keys_of, validate_field
from function.common.wording import listed, nearest, quoted, type_name
from function.like.quirks import NO_QUIRKS, Quirks
from function.objects.values import Object, merged

EXTRA, RESOURCES, SCHEMAS = "ExtraResources", "RequiredResources", "RequiredSchemas"

_NOT_FUNCTION_KCLS = (SCHEMAS, "Output", "Remove")
_HEADER = ("apiVersion", "kind", "metadata")
_RESERVED_CONDITIONS = ("Ready", "Synced", "Healthy")
_CLAIM = "CompositeAndClaim"
_SYNONYMS = {"name": "matchName", "namespace": "matchNamespace", "matchName": "name", "matchNamespace": "namespace"}
_SYNONYMS |= {"selector": "matchLabels"}
_BASE64 = re.compile("(?>(?:[A-Za-z0-9+/]{4})*)(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


class Requirement(Foreign):
    api_version: str
    kind: str
    name: str = ""
    namespace: str = ""
    match_labels: dict[str, Text] = Field(default_factory=dict)

    @classmethod
    def of(cls, api_version: str, kind: str, **fields: Any) -> Self:
        return cls.model_construct(api_version=api_version, kind=kind, **fields)


Requirements = dict[str, dict[str, Requirement]]
"""By kind of instruction, then by name."""


class _ExtraRequirement(Requirement):
    name: str = Field(default="", alias="matchName")
    namespace: str = Field(default="", alias="matchNamespace")


class Condition(Foreign):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str | None = None


class ConditionEntry(Foreign):
    target: str = ""
    force: bool = False
    condition: Condition = Field(default_factory=Condition)


class Result(Foreign):
    type: Literal["Normal", "Warning"] = "Normal"
    reason: str | None = None
    message: str = ""


class ResultEntry(Foreign):
    target: str = ""
    event: Result = Field(default_factory=Result)


@dataclass
class Instructions:
    """The sum of a step's instructions. The function adds its own results and conditions to it."""

    quirks: Quirks = NO_QUIRKS
    connection_details: dict[str, bytes] = field(default_factory=dict)
    requirements: Requirements = field(default_factory=lambda: defaultdict(dict))
    conditions: list[ConditionEntry] = field(default_factory=list)
    events: list[ResultEntry] = field(default_factory=list)
    """The program's."""
    results: list[ResultEntry] = field(default_factory=list)
    """The function's."""
    mistakes: list[FunctionError] = field(default_factory=list)
    """What `diagnostics.report` makes fatal."""
    context: list[Object] = field(default_factory=list)
    output: Object | None = None
    removals: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        self.results.append(ResultEntry(event=Result(type="Warning", message=message)))

    def object_to(self, message: str, *, kind: Kind = "invalid", key: str = "") -> None:
        """Note a mistake that function-kcl lets pass."""
        self.mistakes.append(FunctionError(message, kind=kind, key=key))

    def inform(self, reason: str, message: str) -> None:
        self.results.append(ResultEntry(event=Result(reason=reason, message=message)))

    def set_condition(self, type_: str, status: str, reason: str, message: str | None = None) -> None:
        condition = Condition(type=type_, status=status, reason=reason, message=message)
        self.conditions.append(ConditionEntry(condition=condition))

    def add(self, item: Object) -> None:
        kind = item.get("kind")
        if not isinstance(kind, str) or kind not in _KINDS:
            raise FunctionError(f"{INSTRUCTION_API} has no kind {quoted(kind)}; the kinds are {', '.join(_KINDS)}")
        holder, add = _KINDS[kind]
        # A field that is null holds nothing, but one that is missing is most likely misspelt.
        if holder not in item or item[holder] is not None:
            add(self, item)


def is_instruction(item: Object, target: str, quirks: Quirks) -> bool:
    is_patch = quirks.sets_instructions_on_xr and target == "XR" and item.get("kind") not in _NOT_FUNCTION_KCLS
    return item.get("apiVersion") == INSTRUCTION_API and not is_patch


def _add_connection_details(into: Instructions, item: Object) -> None:
    data = item.get("data") or {}
    if not isinstance(data, dict):
        into.object_to(f"CompositeConnectionDetails: data must be a map, not {type_name(data)}")
        return
    if "data" not in item and (unknown := [quoted(name) for name in item if name not in _HEADER]):
        into.object_to(f"CompositeConnectionDetails: {listed(unknown)} is ignored; put the details in data, as base64")
    if into.quirks.mangles_connection_details and (
        odd := [quoted(name) for name, value in data.items() if not isinstance(value, str)]
    ):
        into.warn(f"CompositeConnectionDetails is skipped, as by function-kcl: {listed(odd)} must be base64 text")
        return
    for name, value in data.items():
        text = re.sub("[\r\n]", "", value) if isinstance(value, str) else None  # Go's decoder skips line breaks.
        valid = _BASE64.match(text or "")[0]  # type: ignore[index]
        if valid == text or into.quirks.mangles_connection_details:
            into.connection_details[name] = base64.b64decode(valid)
        if valid != text and value is not None:
            fate = ", so it is cut short, as by function-kcl" * into.quirks.mangles_connection_details
            into.object_to(f"connection detail {quoted(name)} is not base64 text{fate}; use base64.encode")


def _add_requirements(type_: Any, into: Instructions, item: Object) -> None:
    kind = item["kind"]
    for name, wanted in validate_field(type_, item, "requirements", kind).items():
        if wanted is None:
            continue
        if name in into.requirements[kind]:
            raise FunctionError(f"{kind}: duplicate requirement: the name {quoted(name)} is given twice")
        into.requirements[kind][name] = wanted
        _check_fields(into, kind, name, item["requirements"][name])
        if kind == EXTRA and wanted.namespace and into.quirks.ignores_match_namespace:
            into.requirements[kind][name] = wanted.model_copy(update={"namespace": ""})
            into.warn(f"{kind}: {quoted(name)}: matchNamespace is ignored, as by function-kcl {into.quirks.release}")


def _check_fields(into: Instructions, kind: str, name: str, given: Object) -> None:
    wanted = into.requirements[kind][name]
    known = keys_of(type(wanted))
    if not (unknown := [key for key, value in given.items() if key not in known and value is not None]):
        return
    likely = {key: nearest(key, [*known, *_SYNONYMS]) for key in unknown}
    faults = (
        f"{quoted(key)} is an unknown field (did you mean {word if word in known else _SYNONYMS[word]}?)"
        for key, word in likely.items()
    )
    message = f"{kind}: requirement {quoted(name)}: {listed(faults)}"
    if kind != SCHEMAS and not wanted.name and not wanted.match_labels:
        message += f", so it would select every {wanted.kind}"
    if not into.quirks.allows_mistakes:  # At once, since Crossplane would otherwise fetch what the rest of it selects.
        raise FunctionError(message)
    into.warn(message)


def _add_conditions(into: Instructions, item: Object) -> None:
    if into.quirks.last_instruction_wins:
        into.conditions.clear()
    types = {entry.condition.type for entry in into.conditions}
    for entry in validate_field(Entries[ConditionEntry], item, "conditions", "Conditions"):
        name = entry.condition.type
        if name in _RESERVED_CONDITIONS:
            raise FunctionError(f"Conditions: the type {name} is reserved for Crossplane; choose another")
        if not name:
            into.object_to("Conditions: an entry has no type; write {condition = {type = ..., status = ...}}")
        _check_target(into, "Conditions", entry.target)
        if not into.quirks.needs_exact_condition_status:
            condition = entry.condition.model_copy(update={"status": entry.condition.status.title()})
            entry = entry.model_copy(update={"condition": condition})
        if entry.force or name not in types:
            into.conditions.append(entry)
            types.add(name)


def _add_events(into: Instructions, item: Object) -> None:
    if into.quirks.last_instruction_wins:
        into.events.clear()
    for entry in validate_field(Entries[ResultEntry], item, "events", "Events"):
        _check_target(into, "Events", entry.target)
        into.events.append(entry)


def _check_target(into: Instructions, kind: str, target: str) -> None:
    if target != _CLAIM and "claim" in target.lower():
        into.object_to(f"{kind}: the target {quoted(target)} is unknown, so the claim is not told; write {_CLAIM}")


def _add_context(into: Instructions, item: Object) -> None:
    data = validate_field(Object, item, "data", "Context")
    into.context.append(into.context.pop() | data if into.quirks.last_instruction_wins and into.context else data)


def _add_removals(into: Instructions, item: Object) -> None:
    into.removals += validate_field(Entries[str], item, "keys", "Remove")


def _add_output(into: Instructions, item: Object) -> None:
    into.output = merged(into.output, validate_field(Object, item, "data", "Output"))


_KINDS: dict[str, tuple[str, Callable[[Instructions, Object], None]]] = {
    "CompositeConnectionDetails": ("data", _add_connection_details),
    EXTRA: ("requirements", partial(_add_requirements, dict[str, _ExtraRequirement | None])),
    RESOURCES: ("requirements", partial(_add_requirements, dict[str, Requirement | None])),
    SCHEMAS: ("requirements", partial(_add_requirements, dict[str, Requirement | None])),
    "Conditions": ("conditions", _add_conditions),
    "Events": ("events", _add_events),
    "Context": ("data", _add_context),
    "Output": ("data", _add_output),
    "Remove": ("keys", _add_removals),
}
