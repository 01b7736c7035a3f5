"""What one step of a reconcile wrote, and which of its program's items wrote it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

from function.call import annotations
from function.call.annotations import COMPOSED, KEY, KNOWN_AS, MOVED_FROM, SELECT
from function.call.input import INSTRUCTION_API
from function.common.errors import FunctionError, SourceLocation
from function.engine import tracing
from function.engine.execution import Execution
from function.engine.options.reads import EVERYTHING
from function.engine.tracing import Origin
from function.items.unwrapping import unwrap
from function.objects import structs
from function.objects.diff import ABSENT
from function.objects.expressions import predicate
from function.objects.fieldpath import FieldPath
from function.objects.kubernetes import annotation, meta, type_of
from function.objects.values import Object, dig
from function.simulator.trace import Reconcile, StepCall


class Special(Enum):
    CONTEXT = "the context"


Subject = str | Special | None
"""A composed resource's key, the context, or None for the XR."""
Retrace = Callable[[Execution], tracing.Origins | None]


class TracedItem(NamedTuple):
    """An item of a program's output."""

    at: FieldPath
    """The way to what counts of it, from the list of the program's documents."""
    body: Object

    def annotation(self, name: str) -> Any:
        return dig(self.body, "metadata", "annotations", name)

    @property
    def key_path(self) -> FieldPath:
        return ("metadata", "annotations", KEY) if self.annotation(KEY) else ("metadata", "name")


def found_at(value: Any, path: FieldPath) -> Any:
    """Return the part at the path, or ABSENT."""
    for key in path:
        if not (key in value if isinstance(value, dict) else isinstance(value, list) and key in range(len(value))):
            return ABSENT
        value = value[key]
    return value


def key_of(body: Object) -> str:
    return annotation(body, KEY) or meta(body, "name")


class TracedStep:
    """One step's call. Its program is retraced when an origin is first asked for."""

    def __init__(self, reconcile: Reconcile, index: int, call: StepCall, retrace: Retrace) -> None:
        self.reconcile, self.index, self.call, self.name = reconcile, index, call, call.step
        self.execution = call.outcome.execution if call.outcome else Execution()
        """For a step of another function, one in which nothing ran."""
        self.has_program = bool(self.execution.output)
        self.held: Mapping[Any, Object] = call.outcome.held if call.outcome else {}
        """The resources that it holds back, by key."""
        self._retrace = retrace
        self._states: dict[tuple[bool, Subject], Object | None] = {}
        self._omissions: dict[frozenset[str], list[tracing.Omission] | None] = {}

    @cached_property
    def spec(self) -> Object:
        """That of its input, if it is a step of KCL."""
        assert self.reconcile.pipeline
        return (dig(self.reconcile.pipeline.steps[self.index].input, "spec") if self.call.outcome else None) or {}

    @property
    def target(self) -> str:
        return self.spec.get("target") or "Default"

    @cached_property
    def options(self) -> Object:
        """As the program got them."""
        return dict(self.execution.task.source(EVERYTHING)) if self.execution.task else {}

    def before(self, subject: Subject) -> Object | None:
        return self._state(subject, is_after=False)

    def after(self, subject: Subject) -> Object | None:
        """Return the subject as the step left it. A resource that the step holds back counts as written."""
        return self.held.get(subject) or self._state(subject, is_after=True)

    def _state(self, subject: Subject, *, is_after: bool) -> Object | None:
        if (is_after, subject) not in self._states:
            message, struct = (is_after and self.call.response) or self.call.request, None
            if subject is Special.CONTEXT or subject is None:
                struct = message.context if subject else message.desired.composite.resource
            elif subject in message.desired.resources:
                struct = message.desired.resources[subject].resource
            self._states[is_after, subject] = None if struct is None else structs.to_dict(struct)
        return self._states[is_after, subject]

    @cached_property
    def _origins(self) -> tracing.Origins | None:
        return self._retrace(self.execution)

    def omissions(self, key: str) -> list[tracing.Omission] | None:
        """Return the items that its conditions left out. One search serves all that the reconcile deletes."""
        deleted = self.reconcile.rendered.deleted if self.reconcile.rendered else {}
        keys = frozenset(deleted if key in deleted else [key])
        if keys not in self._omissions:
            self._omissions[keys] = tracing.omissions(self.execution, keys)
        return self._omissions[keys]

    @property
    def misses(self) -> dict[FieldPath, SourceLocation]:
        return self._origins.misses if self._origins else {}

    def annotation_origin(self, item: TracedItem, name: str) -> Origin | None:
        return self.origin(item, ("metadata", "annotations", name))

    def origin(self, item: TracedItem, path: FieldPath) -> Origin | None:
        """Return where a field of the item came from, or None if the run could not be retraced."""
        return self._origins.at(item.at, path) if self._origins else None

    @cached_property
    def items(self) -> list[TracedItem]:
        documents = self.execution.output.documents() if self.execution.output else []
        with suppress(FunctionError):
            found = unwrap(documents, self.target, assigns_items=False)
            places = dict(_containers(documents, ()))
            return [TracedItem(places[id(each)], each) for each in found]
        return []

    def instructions(self, kind: str) -> list[TracedItem]:
        return [each for each in self.items if type_of(each.body) == (INSTRUCTION_API, kind)]

    @cached_property
    def _by_subject(self) -> dict[Subject, list[TracedItem]]:
        xr = self.reconcile.observed.xr if self.reconcile.observed else {}
        found: dict[Subject, list[TracedItem]] = {}
        for item in self.items:
            is_xr = type_of(item.body) == type_of(xr) and str(item.annotation(COMPOSED)).lower() != "true"
            subjects: Sequence[Subject] = [key_of(item.body)]
            if item.body.get("apiVersion") == INSTRUCTION_API:
                if item.body.get("kind") == "Context" and isinstance(item.body.get("data"), dict):
                    found.setdefault(Special.CONTEXT, []).append(TracedItem((*item.at, "data"), item.body["data"]))
                continue
            if self.target == "XR" or (is_xr and self.target == "Default"):
                subjects = [None]
            elif isinstance(selector := item.annotation(SELECT), str):
                subjects = self._selected(selector)
            elif former := item.annotation(MOVED_FROM):
                subjects = [*subjects, *annotations.split_keys([annotations.text("", MOVED_FROM, former)])]
            for subject in subjects:
                found.setdefault(subject, []).append(item)
        return found

    def _selected(self, selector: str) -> list[str]:
        keys = self.call.response.desired.resources if self.call.response else ()
        with suppress(ValueError):
            return [key for key in keys if predicate(selector)(self.before(key) or self.base(key)[1])]
        return []

    def items_for(self, subject: Subject) -> list[TracedItem]:
        known_as = annotation(self.after(subject), KNOWN_AS) if isinstance(subject, str) else ""
        return self._by_subject.get(known_as or subject) or self._by_subject.get(subject, [])

    def base(self, subject: Subject) -> tuple[FieldPath, Object]:
        """Return the resource that the target PatchResources starts from, and where in the input it is."""
        entries = self.spec.get("resources") or [] if self.target == "PatchResources" else []
        found = [(index, each) for index, each in enumerate(entries) if dig(each, "name") == subject]
        return (("spec", "resources", found[-1][0], "base"), found[-1][1].get("base") or {}) if found else ((), {})

    def annotated(self, subject: Subject, name: str) -> TracedItem | None:
        return next((each for each in reversed(self.items_for(subject)) if each.annotation(name) is not None), None)


def _containers(value: Any, at: FieldPath) -> Iterator[tuple[int, FieldPath]]:
    """Yield where each map is that may be an item."""
    yield id(value), at
    if isinstance(value, list):
        for index, each in enumerate(value):
            yield from _containers(each, (*at, index))
    elif isinstance(value, dict) and "items" in value:
        yield from _containers(value["items"], (*at, "items"))
