"""Items that are not resources, but tell the function to do something.

As in function-kcl, unknown fields are ignored, a `status` other than True and False is Unknown, and a `target` other
than CompositeAndClaim is Composite.
"""

import base64
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from pydantic import ConfigDict, Field

from function.call.input import INSTRUCTION_API
from function.common.decoding import Entries, Model, Text, validate
from function.common.errors import FunctionError
from function.common.wording import quoted, type_name
from function.objects.values import Object, merged

_RESERVED_CONDITIONS = ("Ready", "Synced", "Healthy")


class _Lenient(Model):
    model_config = ConfigDict(extra="ignore")


class Selector(_Lenient):
    api_version: str
    kind: str
    name: str = ""
    namespace: str = ""
    match_labels: dict[str, Text] = Field(default_factory=dict)


class _ExtraSelector(Selector):
    name: str = Field(default="", alias="matchName")
    namespace: str = Field(default="", alias="matchNamespace")


class Condition(_Lenient):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str | None = None


class ConditionEntry(_Lenient):
    target: str = ""
    force: bool = False
    condition: Condition = Field(default_factory=Condition)


class Event(_Lenient):
    type: Literal["Normal", "Warning"] = "Normal"
    reason: str | None = None
    message: str = ""


class EventEntry(_Lenient):
    target: str = ""
    event: Event = Field(default_factory=Event)


class _Requirements(_Lenient):
    requirements: dict[str, Selector | None]


class _ExtraRequirements(_Lenient):
    requirements: dict[str, _ExtraSelector | None]


class _Conditions(_Lenient):
    conditions: Entries[ConditionEntry]


class _Events(_Lenient):
    events: Entries[EventEntry]


class _Data(_Lenient):
    data: Object


@dataclass
class Instructions:
    """The sum of a step's instructions. The function adds its own warnings and conditions to it."""

    connection_details: dict[str, bytes] = field(default_factory=dict)
    requirements: defaultdict[str, dict[str, Selector]] = field(default_factory=lambda: defaultdict(dict))
    """By kind of instruction, then by name."""
    conditions: list[ConditionEntry] = field(default_factory=list)
    condition_types: set[str] = field(default_factory=set)
    events: list[EventEntry] = field(default_factory=list)
    context: list[Object] = field(default_factory=list)
    output: Object | None = None

    def warn(self, message: str) -> None:
        self.events.append(EventEntry(event=Event(type="Warning", message=message)))

    def add(self, item: Object) -> None:
        kind = item.get("kind")
        if not isinstance(kind, str) or kind not in _KINDS:
            raise FunctionError(f"{INSTRUCTION_API} has no kind {quoted(kind)}; the kinds are {', '.join(_KINDS)}")
        holder, add = _KINDS[kind]
        # A field that is null holds nothing, but one that is missing is most likely misspelt.
        if holder not in item or item[holder] is not None:
            add(self, item)


def _add_connection_details(into: Instructions, item: Object) -> None:
    data = item.get("data") or {}
    if not isinstance(data, dict):
        into.warn(f"CompositeConnectionDetails is skipped: data must be a map, not {type_name(data)}")
        return
    for name, value in data.items():
        if (decoded := _decode(value)) is not None:
            into.connection_details[name] = decoded
        elif value is not None:
            into.warn(f"connection detail {quoted(name)} is skipped: it is not base64 text; use base64.encode")


def _decode(value: Any) -> bytes | None:
    if not isinstance(value, str):
        return None
    text = value.replace("\r", "").replace("\n", "")  # Go's decoder skips line breaks.
    try:
        return None if len(text) % 4 else base64.b64decode(text, validate=True)
    except ValueError:
        return None


def _add_requirements(model: type[_Requirements | _ExtraRequirements], into: Instructions, item: Object) -> None:
    kind = item["kind"]
    for name, selector in validate(model, item, kind).requirements.items():
        if selector is None:
            continue
        if name in into.requirements[kind]:
            raise FunctionError(f"{kind}: duplicate requirement: the name {quoted(name)} is given twice")
        into.requirements[kind][name] = selector


def _add_conditions(into: Instructions, item: Object) -> None:
    for entry in validate(_Conditions, item, "Conditions").conditions:
        name = entry.condition.type
        if name in _RESERVED_CONDITIONS:
            raise FunctionError(f"Conditions: the type {name} is reserved for Crossplane; choose another")
        if entry.force or name not in into.condition_types:
            into.conditions.append(entry)
            into.condition_types.add(name)


def _add_events(into: Instructions, item: Object) -> None:
    into.events += validate(_Events, item, "Events").events


def _add_context(into: Instructions, item: Object) -> None:
    into.context.append(validate(_Data, item, "Context").data)


def _add_output(into: Instructions, item: Object) -> None:
    into.output = merged(into.output, validate(_Data, item, "Output").data)


_KINDS: dict[str, tuple[str, Callable[[Instructions, Object], None]]] = {
    "CompositeConnectionDetails": ("data", _add_connection_details),
    "ExtraResources": ("requirements", partial(_add_requirements, _ExtraRequirements)),
    "RequiredResources": ("requirements", partial(_add_requirements, _Requirements)),
    "RequiredSchemas": ("requirements", partial(_add_requirements, _Requirements)),
    "Conditions": ("conditions", _add_conditions),
    "Events": ("events", _add_events),
    "Context": ("data", _add_context),
    "Output": ("data", _add_output),
}
