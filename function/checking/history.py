"""Reconciles one XR on the simulator, and keeps what the rules ask about its past."""

import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Self, TypeVar

from function.checking.findings import Finding, all_rules
from function.checking.subject import Subject
from function.checking.xr_history import XrHistory, differences
from function.crossplane.rendered import Observed, Rendered
from function.crossplane.world import AnsweredRequirement
from function.environment.scenario import ControlPlane, ExternalChanges, Scenario, XrPath
from function.environment.statuses import Provider, is_ready
from function.fn import Function
from function.objects.fieldpath import FieldPath
from function.objects.values import Object, merge_patch
from function.outcome import Outcome
from function.simulator.diagnostics import Diagnostic
from function.workspace.diagnostics import describe

T = TypeVar("T")

CASCADING = ("deletion", "rename", "unstable")
"""After one of these findings, what else goes follows from it."""


class Harness(ControlPlane):
    """What the histories of one Composition share."""

    def __init__(
        self, subject: Subject, function: Function, on_outcome: Callable[[Outcome], None] = lambda _: None
    ) -> None:
        super().__init__(subject.workspace, function, on_outcome)
        self.subject, self.catalogue = subject, subject.workspace.catalogue
        self.providers[subject.name] = Provider(subject.source, self.catalogue)
        self._memory: dict[type, Any] = {}

    def memory(self, kind: type[T]) -> T:
        """Return the one value of this class, in which a rule keeps what outlasts a history."""
        if kind not in self._memory:
            self._memory[kind] = kind()
        value: T = self._memory[kind]
        return value


class History:
    """The reconciles that one XR has been through, with the XRs that are nested in it."""

    def __init__(self, harness: Harness, xr: Object, admitted: Object, *, patient: bool = True) -> None:
        job = replace(harness.subject.job, state=Observed(admitted, legacy=harness.subject.is_legacy))
        self.harness, self.scenario = harness, Scenario(harness, job)
        self.xr = xr
        """The root, as its user has written it."""
        self.xrs: dict[XrPath, XrHistory] = {}
        """The root and the nested XRs of the last reconcile."""
        self.count = 0
        """Of reconciles."""
        self.is_patient = patient
        """Whether to wait for the clock, where a program reads that."""
        self.is_quiet = False
        """Whether the last reconcile changed nothing, and nothing had happened before it."""
        self.idle_changes = 0
        """How many reconciles in a row have changed something although nothing happened."""
        self.reordered: tuple[FieldPath, list[Any]] | None = None
        """The way to a list of the XR, and its entries, if their order is all that the last edit changed."""
        self.notes: set[str] = set()
        """What could not be judged."""
        self._is_disturbed = False  # The XR or what it requires has changed, so anything may go.
        self._is_falling = False  # What goes now follows from a deletion that has been reported.
        self._seen: set[Hashable] = set()

    @property
    def root(self) -> XrHistory:
        return self.xrs[()]

    @property
    def should_keep_all(self) -> bool:
        """Whether nothing has happened for which a resource might rightly go, or get another name."""
        return not self._is_disturbed and not self._is_falling

    def fork(self) -> Self:
        other = copy(self)
        other.scenario, other.notes, other._seen = self.scenario.fork(), set(self.notes), set(self._seen)
        return other

    def reconcile(self, events: ExternalChanges) -> list[Finding]:
        """Reconcile each XR once, and return what the rules find."""
        is_idle = not self._happen(events)
        reconciles = self.scenario.reconcile()
        self.count += len(reconciles)
        self.xrs = {
            each.path: XrHistory(self.scenario, each, self.xrs.get(each.path))
            for each in reconciles
            if each.pipeline and not each.error
        }
        # A nested XR whose other functions lack a fixture is played by a provider, so that its parent can go on.
        if lacking := [xr for xr in self.xrs.values() if xr.path and xr.lacks_a_fixture]:
            self.scenario.stub("/".join(xr.path) for xr in lacking)
            self.notes.update(describe(each) for xr in lacking for each in xr.reconcile.diagnostics)
        self.is_quiet = is_idle and not self.scenario.new and not any(xr.has_changed for xr in self.xrs.values())
        self.idle_changes = self.idle_changes + 1 if is_idle and not self.is_quiet else 0
        # What a new order does to an XR that failed would show in a later reconcile.
        self._is_disturbed |= any(
            _has_lost_requirement(xr) or bool(self.reordered and not xr.now) for xr in self.xrs.values()
        )
        self.notes.update(note for each in reconciles for note in _gaps(each.diagnostics))
        findings = [finding for xr in self.xrs.values() for finding in self._judge(xr)]
        has_moved = any(finding[0].code in CASCADING for finding in findings)
        self._is_falling = has_moved or (self._is_falling and not self.is_quiet)
        return findings

    def admits(self, edited: Object) -> bool:
        simulation = self.scenario.simulation
        return bool(self.harness.subject.admitted(edited, simulation.objects.get(simulation.root)))

    def requirements(self) -> list[AnsweredRequirement]:
        """Return what the steps of the last reconcile asked for, also where they failed."""
        outcomes = (xr.now or xr.reconcile.failure for xr in self.xrs.values())
        return [each for outcome in outcomes if outcome for each in outcome.requirements]

    def is_first(self, token: Hashable) -> bool:
        """Return whether this is asked for the first time, for a rule that need judge only once."""
        is_new = token not in self._seen
        self._seen.add(token)
        return is_new

    def is_ready_below(self, xr: XrHistory) -> bool:
        composed = self.scenario.simulation.composed(xr.reconcile.ref)
        return all(is_ready(each, self.harness.catalogue) for each in composed.values())

    def would_answer_otherwise(self, xr: XrHistory, statuses: Mapping[str | None, Object | None]) -> bool:
        """Return whether the XR's pipeline answers differently with these statuses. The key None is the XR's own."""
        simulation = self.scenario.simulation.fork()
        refs = simulation.refs(xr.reconcile.ref)
        for key, status in statuses.items():
            simulation.objects.set_status(xr.reconcile.ref if key is None else refs[key], status)
        self.count += 1
        (reconcile,) = simulation.reconcile(only=xr.reconcile.ref)
        now, other = xr.now, reconcile.rendered
        if not now or not other:
            return now is not other
        return bool(differences(now, other)) or now.connection_details != other.connection_details

    def _happen(self, events: ExternalChanges) -> bool:
        """Return whether anything has changed."""
        objects, root = self.scenario.simulation.objects, self.scenario.simulation.root
        old_xr, before = objects.get(root) or {}, objects.written()
        if events.patch and not self.admits(merge_patch(self.xr, events.patch)):
            events = replace(events, patch={})
        self.xr = merge_patch(self.xr, events.patch)
        self.scenario.apply(events)
        old, new = old_xr.get("spec"), (objects.get(root) or {}).get("spec")
        self.reordered = None if self._is_disturbed else _reordered(old, new)
        self._is_disturbed |= bool(self.xrs and self.root.last) and not self.reordered and old != new
        return events.required is not None or before != objects.written()

    def _judge(self, xr: XrHistory) -> list[Finding]:
        for rule in all_rules().values():
            if found := list(rule.find(self, xr)):
                xr.findings = [each for each in xr.findings if each[0].code not in rule.explains] + found
        return xr.findings


def _gaps(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    for found in diagnostics:
        if found.code == "not-run":
            yield describe(found)
        elif found.code == "unchecked" and found.rule:
            yield found.message


def _has_lost_requirement(xr: XrHistory) -> bool:
    """Whether a requirement has other objects than it had. The XR's own resources do not count."""

    def found(rendered: Rendered) -> dict[str, int]:
        return {
            each.name: sum("ownerReferences" not in (one.get("metadata") or {}) for one in each.found)
            for each in rendered.requirements
        }

    if not xr.before or not xr.now:
        return False
    had = found(xr.before)
    return any(count != had.get(name, count) for name, count in found(xr.now).items())


def _reordered(old: Any, new: Any, path: FieldPath = ()) -> tuple[FieldPath, list[Any]] | None:
    """Return the way to a list and its entries, if its order is all that differs."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        if old != new and _sorted(old) == _sorted(new):
            return path, new
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        steps = [step for step in old if old[step] != new[step]]
        return _reordered(old[steps[0]], new[steps[0]], (*path, steps[0])) if len(steps) == 1 else None
    return None


def _sorted(entries: list[Any]) -> list[str]:
    return sorted(json.dumps(entry, sort_keys=True) for entry in entries)
