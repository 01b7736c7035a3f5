"""Plays an XR's rounds on the shared model, and holds each against the rules."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from function.call.annotations import REPLACE_CHECKSUMS, RETAINED
from function.call.caller import Call
from function.call.input import OWN_PREFIX
from function.common.errors import FunctionError, Place
from function.common.wording import listed, quoted
from function.compose.aliases import program_key
from function.crossplane.errors import PipelineError
from function.crossplane.rounds import Round, XrState
from function.crossplane.world import Requirement, Store
from function.fn import Function
from function.objects.diff import diff, diff_by_key
from function.objects.fieldpath import format_path
from function.objects.kubernetes import annotations, type_of
from function.objects.values import Object, leaves, merge_patch
from function.providers.defaults import with_defaults
from function.providers.statuses import is_ready
from function.rules import renames
from function.rules.invalid import Validity
from function.rules.sightings import REFUSAL, Sighting, Spot
from function.rules.subject import Subject
from function.workspace.jobs import KnownKinds
from function.workspace.runners import KCL, identify

_RESTLESS = 6  # Rounds in a row that change something although nothing happened. A status takes one or two to spread.
_LONGEST_CHAIN = 40  # The same, where each round only adds a resource.


@dataclass(frozen=True)
class Turn:
    """What happens before one round, as a test file's round says it."""

    patch: Object = field(default_factory=dict)
    status: dict[str, Object | None] = field(default_factory=dict)
    edit: dict[str, Object] = field(default_factory=dict)
    required: list[Object] | None = None
    pending: tuple[str, ...] = ()
    """The resources that are not there yet, although the last round asked for them."""


@dataclass
class Stage:
    """What the lives of one subject share."""

    subject: Subject
    function: Function
    on_call: Callable[[Call], None] = lambda _: None
    validity: Validity = field(init=False)
    dated: set[tuple[str | int, ...]] = field(default_factory=set, init=False)
    """The fields that have held something like the present time."""

    def __post_init__(self) -> None:
        self.validity = Validity(self.subject)


class Life:
    def __init__(self, stage: Stage, xr: Object, admitted: Object, *, patient: bool = True) -> None:
        """`patient` makes it wait for the clock, where the program reads that."""
        self._stage, self._subject, self._patient = stage, stage.subject, patient and stage.subject.source.uses_clock
        self._job = stage.subject.job
        self.xr = xr
        self.state = XrState(admitted, legacy=bool(self._subject.xrd and self._subject.xrd.legacy))
        """As the next round would find it, if nothing were pending."""
        self.last: Round | None = None
        """The last round that did not fail."""
        self.failure: PipelineError | None = None
        self.requirements: list[Requirement] = []
        self.new: tuple[str, ...] = ()
        """The keys that the last round created."""
        self.is_quiet = False
        """Whether the last round changed nothing, and nothing had happened before it."""
        self.rounds = 0
        self._disturbed = False  # The XR or what it requires has changed, so anything may go.
        self._falling = False  # What goes now follows from a deletion that has been reported.
        self._stirring = 0

    def play(self, turn: Turn) -> list[Sighting]:
        old_xr, before, start = self.state.xr, self.last, self.state
        self._apply(turn)
        state, world = self.state, self._job.world
        is_idle = state == start and turn.required is None
        order = renames.reordered(old_xr.get("spec"), state.xr.get("spec")) if not self._disturbed else None
        self._disturbed |= bool(before) and not order and old_xr.get("spec") != state.xr.get("spec")
        try:
            now = self._run(state)
        except PipelineError as error:
            self.failure, self.is_quiet, self.new, self.requirements = error, is_idle, (), list(error.requirements)
            self._disturbed |= bool(order)  # What the new order does would show in a later round.
            return list(self._failed(error))
        self.failure, self.last, self.requirements = None, now, list(now.requirements)
        self.state = self._after(state, now)
        self.new = tuple(key for key in now.resources if key not in state.composed)
        self.is_quiet = is_idle and before is not None and not _changes(before, now) and not self.new
        self._stirring = self._stirring + 1 if is_idle and not self.is_quiet else 0
        self._disturbed |= isinstance(world, Store) and bool(before) and _lost_any(before, now)
        found = list(self._stage.validity.sightings(state, now))
        moved = list(self._moved(state, before, now, order)) if before else []
        self._falling = bool(moved) or (self._falling and not self.is_quiet)
        self._patient |= self.is_quiet and self._subject.source.uses_clock and self._is_newly_dated(now)
        if moved or self._stirring == 2 or (self.is_quiet and self._patient):
            moved = self._unstable(now) or moved
        return found + moved + (list(self._never_ready(now)) if self.is_quiet and not moved else [])

    def _apply(self, turn: Turn) -> None:
        """Keys that do not exist are passed over: a mended program may have other ones."""
        waiting = set(turn.pending).intersection(self.new)
        state = replace(self.state, composed={k: v for k, v in self.state.composed.items() if k not in waiting})
        if turn.patch and (admitted := self._subject.admitted(merge_patch(self.xr, turn.patch), state.xr)):
            self.xr, state = merge_patch(self.xr, turn.patch), replace(state, xr=admitted)
        for key in turn.edit.keys() & state.composed.keys():
            state = state.edited(key, turn.edit[key])
        for key in turn.status.keys() & state.composed.keys():
            state = state.reporting(key, turn.status[key])
        if turn.required is not None:
            self._job = replace(self._job, world=Store(turn.required, KnownKinds(self._subject.workspace.catalogue)))
        self.state = state.written_over(self.state)

    def _run(self, state: XrState) -> Round:
        self.rounds += 1
        return replace(self._job, state=state).run(self._stage.function, self._stage.on_call)

    def _after(self, state: XrState, now: Round) -> XrState:
        after, catalogue = state.after(now), self._subject.workspace.catalogue
        composed = {key: with_defaults(resource, catalogue) for key, resource in after.composed.items()}
        return replace(after, composed=composed).written_over(state)

    def _failed(self, error: PipelineError) -> Iterator[Sighting]:
        step = next((step for step in self._job.pipeline.steps if step.step == error.step), None)
        place = next((part for part in error.parts if isinstance(part, Place)), None)
        message = error.result or str(error)
        if error.kind == "compile":
            raise FunctionError("\n  ".join([str(error), *error.excerpt]))
        if error.kind == "protected" or (step and identify(step, self._job.wiring) != KCL):
            return  # It was told to refuse, or it is another function that lacks a fixture.
        if error.kind == "unsettled":
            name = "unstable"
        else:
            name = "invalid" if not step else REFUSAL if error.kind == "refusal" else "crash"
        cause = f"{error.step} {place}" if place else re.sub(r'\w* ?"[^"]*"|\d+', "", message).partition(";")[0]
        key = re.search(r'(?:resource|key) "([^"]+)"', message) if not place else None
        yield Sighting(name, [Spot(cause, message, key[1] if key else "")], place, error.excerpt, error.kind == "limit")

    def _moved(
        self, state: XrState, before: Round, now: Round, order: tuple[tuple[str | int, ...], list[object]] | None
    ) -> Iterator[Sighting]:
        if self._disturbed or self._falling:
            return
        dropped = {key: old for key, old in now.deleted.items() if not _is_meant_to_go(key, old, now)}
        renamed = [*renames.changed_keys(before, now, dropped), *renames.changed_names(state, before, now)]
        if order:
            renamed += [(key, "", "is deleted") for key in dropped if key not in {each[0] for each in renamed}]
            renamed = renamed or list(renames.traded_places(before, now, order[1]))
        why = (
            f"when {format_path(('spec', *order[0]))} is put in another order"
            if order
            else "although the XR is the same"
        )
        if renamed:
            spots = [
                self._spot(key, state.composed.get(key) or now.asked[key], f"{what}, {why}", at)
                for key, at, what in renamed
            ]
            yield Sighting("rename", spots)
        elif dropped:
            yield Sighting("deletion", [self._spot(key, old, f"is deleted, {why}") for key, old in dropped.items()])

    def _unstable(self, last: Round) -> list[Sighting]:
        """Go on with nothing happening, to see whether the rounds come to rest."""
        state, restless, seen = self.state, 0, set(last.resources)
        if self._patient:
            self._patient = not self.is_quiet
            time.sleep(1.01 - time.time() % 1)
        try:
            for _ in range(_LONGEST_CHAIN):
                now = self._run(state)
                if not (changes := _changes(last, now)):
                    return []
                restless += bool(now.deleted) or now.resources.keys() <= seen
                if (self._subject.source.uses_clock and self.is_quiet) or restless >= _RESTLESS:
                    break
                state, last, seen = self._after(state, now), now, seen | set(now.resources)
            if self._subject.source.uses_clock:
                time.sleep(1.01 - time.time() % 1)
            differences = _changes(now, self._run(state))
        except PipelineError:
            return []
        if not differences and restless < _RESTLESS and self.is_quiet:
            return []
        what = "differs between two answers to the same request" if differences else "changes in every round, for ever"
        spots = []
        for key, at in (differences or changes).items():
            resource = now.asked.get(key) or last.asked.get(key) or now.xr if key is not None else now.xr
            spots.append(self._spot(key, resource, f"{what}: {at or 'whether it exists'}", at))
        return [Sighting("unstable", spots)]

    def _is_newly_dated(self, now: Round) -> bool:
        """Waiting for the clock costs a second, which is worth it when a new field seems to show the time."""
        marks = re.compile(rf"{time.strftime('%Y')}|{int(time.time()) // 10**5}|\d\d:\d\d:\d\d")
        found = {path[1:] for path, value in leaves([*now.asked.values(), now.xr]) if marks.search(str(value))}
        is_new = not found <= self._stage.dated
        self._stage.dated |= found
        return is_new

    def _never_ready(self, now: Round) -> Iterator[Sighting]:
        unmet = any(not each.found and not each.name.startswith(OWN_PREFIX) for each in self.requirements)
        if now.ready or unmet or self._job.wiring.stand_ins or "" in now.resources:
            return
        if not all(is_ready(each, self._subject.workspace.catalogue) for each in self.state.composed.values()):
            return
        why = "is ready, but the pipeline never says so, and the XR stays unready"
        spots = [self._spot(key, now.resources[key], why) for key in now.unready]
        if len(spots) == len(now.resources) and spots and not self._judges_readiness():
            advice = "set spec.autoReady: true, or end the pipeline with function-auto-ready"
            spots = [
                spots[0]._replace(
                    cause="", message=f"nothing marks {listed(map(quoted, now.unready))} as ready; {advice}"
                )
            ]
        yield Sighting("never-ready", spots or [Spot("", "everything composed is ready, but the XR is held unready")])

    def _judges_readiness(self) -> bool:
        steps = self._job.pipeline.steps
        return self._subject.source.mentions("krm.kcl.dev/ready") or any(
            identify(step, self._job.wiring) == "auto-ready" or "autoReady" in (step.input or {}).get("spec", {})
            for step in steps
        )

    def _spot(self, key: str | None, resource: Object, what: str, at: str = "") -> Spot:
        """A key that is not spelled out in the program comes from the XR, and its kind then stands for it."""
        kind = type_of(resource)[1]
        if key is None:
            return Spot("the XR", f"the XR {what}", "", kind, at)
        known = program_key(key, resource)
        from_xr = {
            word for _, value in leaves([self.state.xr.get("spec"), self.xr["metadata"]]) for word in _words(value)
        }
        fixed = [word for word in _words(known) if word not in from_xr and word in self._subject.source.literal_text]
        family = known if known in self._subject.source.literals else "-".join(fixed)
        return Spot(f"{kind} {family}", f"{quoted(known)} ({kind}) {what}", known, kind, at)


def _words(value: object) -> list[str]:
    return re.findall("[a-z]{2,}", str(value).lower())


def _changes(before: Round, now: Round) -> dict[str | None, str]:
    """Return the first field that differs, for each resource and for the XR (None)."""
    if before.asked == now.asked and before.xr["status"] == now.xr["status"]:
        return {}
    changes: dict[str | None, str] = {
        key: format_path(found[0].path) for key, found in diff_by_key(before.asked, now.asked).items()
    }
    own = diff({"status": before.xr["status"]}, {"status": now.xr["status"]})
    return changes or ({None: format_path(own[0].path)} if own else {})


def _lost_any(before: Round | None, now: Round) -> bool:
    """Whether a requirement has other objects than it had. The XR's own resources do not count."""

    def found(round_: Round) -> dict[str, int]:
        return {
            each.name: sum("ownerReferences" not in (one.get("metadata") or {}) for one in each.found)
            for each in round_.requirements
        }

    had = found(before) if before else {}
    return any(count != had.get(name, count) for name, count in found(now).items())


def _is_meant_to_go(key: str, old: Object, now: Round) -> bool:
    """Whether `replace-on` is at work, or the resource was only kept until something else had gone."""
    name = quoted(program_key(key, old))
    is_replaced = any(event.reason == "Replacing" and name in event.message for event in now.events) or any(
        program_key(other, resource) == program_key(key, old) for other, resource in now.resources.items()
    )
    return RETAINED in annotations(old) or (REPLACE_CHECKSUMS in annotations(old) and is_replaced)
