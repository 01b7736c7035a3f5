"""Explains the fields of a simulation's resources, back through earlier steps and other XRs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from function.common.errors import SourceLocation
from function.engine.causes import Decision, Read
from function.engine.tracing import Origin, origins
from function.explanation import inputs
from function.explanation.answers import BranchTaken, Field, FieldInput, FieldWrite, SourceLine
from function.explanation.steps import Retrace, Special, Subject, TracedStep, found_at
from function.explanation.writes import RawWrite, writes
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath, leaves, walk
from function.objects.kubernetes import type_of
from function.objects.redaction import MASK, Masked, holds_digest, masked, scrubber
from function.objects.values import Object
from function.simulator.simulation import Simulation
from function.simulator.trace import Reconcile
from function.workspace.source_map import SourceMap

_LITERAL = re.compile(r"""["]{3}.*|'{3}.*|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|(?<![\w\[])\d[\w.]*|#.*""")
_FURTHEST = 8  # Hops from a field to the fields that its inputs were.


class Explainer:
    """Explains a simulation's reconciles, and retraces a step only when asked. Use it while the function is open."""

    def __init__(
        self,
        simulation: Simulation,
        written_xr: Object | None = None,
        *,
        with_code: bool = True,
        retrace: Retrace = origins,
    ) -> None:
        """`written_xr` is the root as its author wrote it, without the XRD's defaults.

        Without `with_code` a line has only its place, which spares the search for secrets.
        """
        self.with_code, self.retrace = with_code, retrace
        self.simulation, self._written_xr = simulation, written_xr
        self._reconciles: dict[int, Explained] = {}

    def of(self, reconcile: Reconcile) -> "Explained":
        if id(reconcile) not in self._reconciles:
            self._reconciles[id(reconcile)] = Explained(self, reconcile)
        return self._reconciles[id(reconcile)]

    @cached_property
    def latest(self) -> dict[tuple[str, ...], Reconcile]:
        """The last reconcile of each XR, by the keys that lead to it."""
        return {each.path: each for each in self.simulation.trace.reconciles}

    def preceding(self, reconcile: Reconcile, path: tuple[str, ...]) -> "Explained | None":
        """Return the last reconcile of the XR at the path before this one."""
        earlier = reversed(self.simulation.trace.reconciles)
        next((each for each in earlier if each is reconcile), None)
        return next((self.of(each) for each in earlier if each.path == path), None)

    def written(self, reconcile: Reconcile) -> Object | None:
        """Return the XR as its author, or the XR round it, wrote it."""
        outer = self.preceding(reconcile, reconcile.path[:-1]) if reconcile.path else None
        return outer.resource(reconcile.path[-1]) if outer else None if reconcile.path else self._written_xr


class Explained:
    """One reconcile. A subject is a composed resource's key, or None for the XR."""

    def __init__(self, explainer: Explainer, reconcile: Reconcile) -> None:
        self.explainer, self.reconcile = explainer, reconcile
        # Of a step that was called until its requirements were answered, the last call counts.
        calls = {call.step: call for call in reconcile.steps}.values()
        self.steps = [TracedStep(reconcile, index, call, explainer.retrace) for index, call in enumerate(calls)]
        self.observed = reconcile.observed.composed if reconcile.observed else {}
        self.held = {key: each for step in self.steps for key, each in step.held.items()}
        self._field = cache(self._explain)
        self._masked = cache(lambda subject: masked(self.resource(subject)))
        self._options = cache(lambda index: inputs.without_secrets(self.steps[index].options))
        self._line = cache(self._locate)

    def resource(self, subject: Subject) -> Object | None:
        """Return it as Crossplane applies it, or would once it is no longer held back. Nothing is masked."""
        if isinstance(subject, str) and (rendered := self.reconcile.rendered) and subject in rendered.resources:
            return rendered.resources[subject]
        return (self.steps[-1].after(subject) if self.steps else None) or self.held.get(subject)

    def fields(self, subject: str | None, under: FieldPath = ()) -> list[Field]:
        """Return each scalar and empty collection at or below the path, or else the absent field itself."""
        parts = walk(found_at(self.resource(subject), under), under)
        return [self.field(subject, path) for path, value in parts if not (value and isinstance(value, dict | list))]

    def field(self, subject: str | None, path: FieldPath) -> Field:
        return self._field(subject, path, len(self.steps), _FURTHEST)

    def is_set(self, subject: str | None, path: FieldPath) -> bool:
        """Whether a step gives the field a value."""
        return any(found_at(step.after(subject), path) is not ABSENT for step in self.steps)

    def line_of(self, subject: str | None, path: FieldPath = ()) -> SourceLine | None:
        return next(iter(self.lines_of(subject, path)), None)

    def lines_of(self, subject: str | None, path: FieldPath = ()) -> list[SourceLine]:
        """Return the line on which a step last set the field, or the nearest map that is there, and those before it.

        A resource is often made by a lambda, so for one of those come the lines that gave it its key.
        """
        resource = self.resource(subject)
        while path and found_at(resource, path) is ABSENT:
            path = path[:-1]
        found = [it for it in writes(self.reconcile, self.steps, subject, path) if it.step and it.value is not ABSENT]
        write = found[0 if isinstance(found_at(resource, path), dict) else -1] if found else None  # A patch only adds.
        if not write or not write.step or not (line := self._line_of(write)):
            return []
        items = [] if path else write.step.items_for(subject)
        origin = write.step.origin(items[0], items[0].key_path) if items else write.origin
        lines = [line, *self.via(write.step, origin, besides=line)]
        is_secret = self.explainer.with_code and _is_secret(inputs.masked_at(self._masked(subject), path))
        return list(map(_without_literals, lines)) if is_secret else lines

    def via(self, step: TracedStep, origin: Origin | None, besides: SourceLine | None = None) -> list[SourceLine]:
        """Return the lines that a value came through."""
        places = [each for each in origin.causes if isinstance(each, SourceLocation)] if origin else []
        lines = {self.line(step, each) for each in places} - {besides}
        return sorted(filter(None, lines), key=lambda each: each.place[:2])

    def annotation_line(self, subject: str | None, name: str) -> SourceLine | None:
        """Return the line that last gave the resource one of the function's annotations."""
        for step in reversed(self.steps):
            if item := step.annotated(subject, name):
                origin = step.annotation_origin(item, name)
                return self.line(step, origin.place) if origin else None
        return None

    def _line_of(self, write: RawWrite) -> SourceLine | None:
        if write.step and write.in_input is not None:
            return self._line(write.step.index, write.in_input)
        return self.line(write.step, write.origin.place) if write.step and write.origin else None

    def line(self, step: TracedStep, place: SourceLocation | None) -> SourceLine | None:
        return place and self._line(step.index, place)

    def _locate(self, index: int, where: SourceLocation | FieldPath) -> SourceLine | None:
        maps: list[SourceMap] = [it.call.outcome.source_map for it in self.steps if it.call.outcome]
        if not maps:
            return None
        own, is_kcl = replace(maps[0], index=index), isinstance(where, SourceLocation)
        found = own.of_program(where) if is_kcl else own.of_step(("input", *where) if where else ())  # type: ignore[arg-type]
        return found and SourceLine(found[0], self.scrub(found[1].strip()) if self.explainer.with_code else "", is_kcl)

    @cached_property
    def _scrubber(self) -> Callable[[str], str]:
        observed, rendered = self.reconcile.observed, self.reconcile.rendered
        known = [*((observed.xr, *observed.composed.values()) if observed else ())]
        known += rendered.asked.values() if rendered else ()
        known += (held for step in self.steps for held in step.held.values())
        return scrubber(*known)

    def scrub(self, text: str) -> str:
        return str.__str__(masked(self._scrubber(text)))

    def _explain(self, subject: Subject, path: FieldPath, steps: int, hops: int) -> Field:
        """Explain the field as the first so many steps left it."""
        raw = writes(self.reconcile, self.steps[:steps], subject, path)
        whole = self._masked(subject) if steps == len(self.steps) else masked(self.steps[steps - 1].after(subject))
        found = [self._write(each, path, hops) for each in raw]
        value = inputs.masked_at(whole, path)
        value = found[-1].value if found and value is ABSENT else value
        result = Field(self.reconcile.path, subject if isinstance(subject, str) else None, path, value, found)
        is_from_secret = any(it.role == "value" and _is_secret(it.value) for each in found for it in each.inputs)
        return _hidden(result) if is_from_secret or _is_secret(value) else result

    def _write(self, raw: RawWrite, path: FieldPath, hops: int) -> FieldWrite:
        name = str(path[-1]) if path else ""
        value = raw.value if raw.value is ABSENT else masked({name: raw.value})[name]
        write = FieldWrite(raw.step.name if raw.step else "", raw.by, value, self._line_of(raw), doubt=raw.doubt)
        if not raw.step or not raw.origin:
            return write
        decisions = [each for each in raw.origin.causes if isinstance(each, Decision)]
        conditions = self.conditions(raw.step, sorted(decisions, key=lambda it: (it.place[:2], str(it[1:]))), hops)
        lines = self.via(raw.step, raw.origin, besides=write.line)
        return replace(write, via=lines, inputs=self.inputs(raw.step, raw.origin, hops), conditions=conditions)

    def conditions(self, step: TracedStep, decisions: Sequence[Decision], hops: int = _FURTHEST) -> list[BranchTaken]:
        """Return the decisions as they are shown. Those of one condition that had one outcome count as one."""
        reads: dict[tuple[SourceLocation, str, bool | None], set[Read]] = {}
        for each in decisions:
            reads.setdefault(each[:3], set()).update(each.reads)
        return [
            BranchTaken(line, self.scrub(text), outcome, self.inputs(step, Origin(None, frozenset(read)), hops))
            for (place, text, outcome), read in reads.items()
            if (line := self.line(step, place))
        ]

    def inputs(self, step: TracedStep, origin: Origin, hops: int = _FURTHEST) -> list[FieldInput]:
        reads = inputs.distinct(each for each in origin.causes if isinstance(each, Read))
        return [self._traced(step, inputs.described(each, self._options(step.index)), hops) for each in reads]

    def _traced(self, step: TracedStep, found: FieldInput, hops: int) -> FieldInput:
        """Add where the input got its own value, if the simulation saw that."""
        here, source, subject, steps = self.reconcile, None, None, None
        if found.value is ABSENT or isinstance(found.value, dict) or found.role == "shape" or not found.path:
            return found
        if found.kind == "xr" and (note := self._default_note(found)):
            return replace(found, note=note)
        if found.kind == "xr" and here.path:
            source, subject = self.explainer.preceding(here, here.path[:-1]), here.path[-1]
        elif found.kind == "observed" and found.path[0] == "status":
            source = self.explainer.preceding(here, (*here.path, found.name))
        elif found.kind in ("context", "desired") and step.index:
            source, steps = self, step.index
            subject = Special.CONTEXT if found.kind == "context" else found.name or None  # type: ignore[assignment]
        if not source or not hops:
            return found
        origin = source._field(subject, found.path, steps or len(source.steps), hops - 1)
        if _is_secret(origin.value):
            return replace(found, value=Masked(MASK), origin=origin)
        return replace(found, origin=origin) if origin.writes and origin.value == found.value else found

    def _default_note(self, found: FieldInput) -> str:
        xr = self.reconcile.observed.xr if self.reconcile.observed else {}
        written = self.explainer.written(self.reconcile)
        schema = self.explainer.simulation.objects.platform.kind(*type_of(xr)).schema
        if found_at(written, found.path) not in (ABSENT, None) or inputs.default_at(schema, found.path) != found.value:
            return ""
        return "the XRD's default" if written else "equal to the XRD's default"


def _is_secret(value: Any) -> bool:
    return any(isinstance(each, Masked) or (isinstance(each, str) and holds_digest(each)) for _, each in leaves(value))


def _without_literals(line: SourceLine) -> SourceLine:
    return line._replace(code=_LITERAL.sub(MASK, line.code) if line.is_kcl else MASK)


def _hidden(field: Field) -> Field:
    """Return the field masked, with its history: what a secret is made from, or is made into, is secret too."""

    def mask(value: Any) -> Any:
        return value if value is ABSENT else Masked(MASK)

    def hide(given: FieldInput) -> FieldInput:
        hidden = replace(given, value=mask(given.value), origin=given.origin and _hidden(given.origin))
        return hidden if given.role == "value" else given

    def write(each: FieldWrite) -> FieldWrite:
        secret = {it.label: hide(it) for it in each.inputs if it.role == "value"}
        conditions = [
            replace(it, inputs=[secret.get(read.label, read) for read in it.inputs]) for it in each.conditions
        ]
        line, via = each.line and _without_literals(each.line), list(map(_without_literals, each.via))
        given = list(map(hide, each.inputs))
        return replace(each, value=mask(each.value), line=line, via=via, inputs=given, conditions=conditions)

    return replace(field, value=mask(field.value), writes=list(map(write, field.writes)))
