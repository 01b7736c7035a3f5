"""Plans an XR and those nested in it: it simulates both sides, and reads the difference off the two traces."""

import dataclasses
import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.errors import UnansweredError
from function.crossplane.observing import is_paused
from function.crossplane.pipelines import Pipeline
from function.crossplane.revisions import NoCompositionError, Revision
from function.crossplane.world import Selector, Store
from function.fn import Function
from function.objects import diff
from function.objects.kubernetes import Ref, is_being_deleted
from function.objects.redaction import holds_digest
from function.objects.values import Object, dig
from function.simulator.changes import Change
from function.simulator.plans import ObjectPlan
from function.simulator.usages import Usages
from function.tools.plan.comparison import Comparison
from function.tools.plan.handovers import show_handovers
from function.tools.plan.lines import Lines
from function.tools.plan.prerequisites import check_kinds, check_namespaces, check_secret
from function.tools.plan.reach import Reach, Reached, is_synced
from function.tools.plan.requirements import SharedWrite, SharedWrites
from function.tools.plan.traces import SnapshotWorld, Traces, once_ready
from function.tools.plan.xr_traces import XrTrace, XrTraces
from function.workspace.runners import source_candidates
from function.workspace.snapshots import Snapshot

UNKNOWN = "(unknown: it depends on a redacted value)"
Detailer = Callable[[ObjectPlan, XrTrace], object]
"""Reads more off the new side's trace, for a report that needs it."""


class Tree(NamedTuple):
    """An XR and those nested in it, and what planning them has found so far."""

    root: Ref
    live: Sequence[Ref]
    """As far as they are in the snapshot."""
    plans: Sequence[ObjectPlan] = ()
    reads: Mapping[Ref, Sequence[Selector]] = {}
    writes: Mapping[Ref, SharedWrite] = {}


@dataclass(frozen=True)
class Planner:
    snapshot: Snapshot
    fixtures: Store
    usages: Usages
    reach: Reach
    functions: tuple[Function, Function]
    """The old side's, and the new one's."""
    elsewhere: SharedWrites
    """What the other XRs wrote in the last pass. If there is any, only the XRs that may read it are planned again."""
    detailer: Detailer | None = None
    lines: Lines = dataclasses.field(default_factory=Lines)

    def plan(self, tree: Tree) -> Tree:
        gc.collect(0)  # The last tree's simulations are cheapest to free while they are in the processor's cache.
        live = {Ref.of(xr): xr for xr in map(self.snapshot.xr, tree.live) if xr}
        reached = {ref: self.reach.of(xr) for ref, xr in live.items()}
        if self.elsewhere.by_ref:
            if not (readers := self._readers(tree, reached)):
                return tree
            reached |= {ref: each for ref, each in readers.items() if each}
        plans: dict[Ref, ObjectPlan] = {}
        if not live or any(each.is_planned for each in reached.values()):
            traces = self._simulate(tree.root, live, reached, rekeyed=False)
            plans, reads = self._compare(traces, reached), traces.reads()
            if traces.world.saw_secret and any(plan.changes for plan in plans.values()):
                rekeyed = self._compare(self._simulate(tree.root, live, reached, rekeyed=True), reached)
                for ref, plan in plans.items():
                    plan.changes = list(_with_unknowns(plan.changes, rekeyed.get(ref, ObjectPlan(ref)).changes))
                    plan.details += rekeyed[ref].details if ref in rekeyed else ()
            for ref, plan in plans.items():  # Another XR may make the namespace.
                reads.get(ref, []).extend(Selector("v1", "Namespace", "", each) for each in plan.namespaces)
            own = {selector.kind for each in reads.values() for selector in each}
            tree = tree._replace(reads=reads, writes=traces.writes(self.reach.required_kinds | own))
        for ref, each in reached.items():
            if each.skipped and ref not in plans:
                plans[ref] = ObjectPlan(ref, each.composition, skipped=each.skipped)
        return tree._replace(plans=list(plans.values()))

    def _readers(self, tree: Tree, reached: Mapping[Ref, Reached]) -> dict[Ref, Reached | None]:
        """Return the XRs that require others' writes. Until one is reconciled, its Composition's text must tell."""
        readers: dict[Ref, Reached | None] = {}
        for ref in {*reached, *tree.reads}:
            known, kinds = reached.get(ref), self.elsewhere.kind_names
            if ref in tree.reads:
                kinds = {each.kind for each in tree.reads[ref] if self.elsewhere.concern(each, tree.root)}
            elif known:
                kinds = self.reach.may_require(known.new, kinds, in_doubt=self.snapshot.listed_kinds)
            if kinds:
                readers[ref] = known and known._replace(is_planned=True, required=known.required | kinds)
        return readers

    def _simulate(
        self, root: Ref, live: Mapping[Ref, Object], reached: Mapping[Ref, Reached], *, rekeyed: bool
    ) -> Traces:
        woken = {ref for ref, each in reached.items() if each.is_planned} or {root}
        unusable = {id(pipeline) for ref in woken & live.keys() for pipeline in self._check(live[ref], reached[ref])}
        traces = Traces(root, live, SnapshotWorld(self.snapshot, self.fixtures, rekeyed), self.elsewhere)
        traces.run((self.reach.old, self.reach.new), self.functions, self.usages, woken, unusable)
        return traces

    def _compare(self, traces: Traces, reached: Mapping[Ref, Reached]) -> dict[Ref, ObjectPlan]:
        old, new = XrTraces(traces.old), XrTraces(traces.new)
        later = once_ready(traces.new)
        eventual = (XrTraces(once_ready(traces.old) or traces.old), XrTraces(later)) if later else None
        woken = [ref for ref, each in reached.items() if each.is_planned]
        plans = {}
        for ref in dict.fromkeys([*woken, *new.xrs(), *(eventual[1].xrs() if eventual else ())]):
            xr, known = traces.live.get(ref), reached.get(ref)
            if xr:
                self.snapshot.check_composed(xr)
            composed = traces.start.composed(ref) if xr else {}
            pair = Comparison(self.reach, xr, composed, old.of(ref), new.of(ref), known.required if known else set())
            must_run = bool(known and known.must_run)
            if must_run:
                _check_ran(pair)
            pipeline = pair.new.last.pipeline
            plan = ObjectPlan(ref, pipeline.name if pipeline else known.composition if known else "")
            pair.fill(plan, saw_secret=traces.world.saw_secret, must_run=must_run)
            if not self.snapshot.is_made_up:
                check_kinds(plan, self.snapshot, traces.new.objects)
                check_secret(plan, self.snapshot, pair.old, pair.new)
                check_namespaces(plan, self.snapshot, (later or traces.new).objects)
            if eventual:
                pair.add_eventual(plan, *(each.of(ref) for each in eventual))
            if known and known.is_planned and not pair.new.reconciles and not plan.has_effects:
                plan.skipped = "it is paused, or being deleted"
            plans[ref] = plan
        show_handovers(plans, old, later or traces.new)
        for plan in plans.values():
            plan.details += [self.detailer(plan, new.of(plan.ref))] if self.detailer else []
            plan.changes = [replace(each, old=None, new=None, known_fields=each.fields) for each in plan.changes]
            plan.changes = self.lines.added(plan.changes, old.of(plan.ref), new.of(plan.ref))
        return {ref: plan for ref, plan in plans.items() if plan.has_effects or ref in woken}

    def _check(self, xr: Object, reached: Reached) -> Iterator[Pipeline]:
        """Raise where the old side cannot be had. Yield its pipeline if running it would mislead."""
        before, after = (_pipeline(each) for each in (reached.old, reached.new))
        if is_paused(xr) or is_being_deleted(xr):
            return
        if isinstance(reached.old, NoCompositionError) and reached.must_run and is_synced(xr):
            raise FunctionError(
                f"{Ref.of(xr)}: {self.snapshot.name} lacks its Composition: {reached.old}; give it with --base"
            )
        if not before or not after:
            return
        if self.reach.old.skipped_steps(before) and not self.reach.new.skipped_steps(after):
            yield before  # It cannot tell which of the resources those steps compose.
            return
        old, new = self.reach.old.wiring_of(before), self.reach.new.wiring_of(after)
        # The snapshot names a program on disk but does not hold it, and today's file would show no change.
        for step in before.steps if new.position and not old.position else ():
            is_local = step.step not in old.stand_ins and source_candidates(step, new)
            if is_local and (
                dig(step.input, "spec", "source") or not self.functions[0].executor.replacement(step.function_ref.name)
            ):
                raise FunctionError(
                    f"{Ref.of(xr)}: the step {quoted(step.step)} runs a program that is not in the snapshot; "
                    "name the old Composition, in a checkout of the old code, with --base"
                )


def _pipeline(revision: Revision | FunctionError) -> Pipeline | None:
    with suppress(FunctionError):  # The simulation will say what is wrong.
        return revision.pipeline if isinstance(revision, Revision) else None
    return None


def _check_ran(pair: Comparison) -> None:
    """Raise if a side could not be run. With no old pipeline to run, the changes are from the live resources."""
    old, new = pair.old.last, pair.new.last
    is_excused = not old.pipeline or pair.is_migration
    error = new.error or (None if is_excused else old.error)
    if error and not isinstance(error, UnansweredError):  # That concerns only this XR.
        raise FunctionError(f"{new.ref}: ", *error.parts, kind=error.kind)


def _with_unknowns(found: Sequence[Change], rekeyed: Sequence[Change]) -> Iterator[Change]:
    others = {(change.key, field.path): field for change in rekeyed for field in change.fields}
    actions = {(change.action, change.key) for change in rekeyed}

    def shown(key: str | None, field: diff.FieldChange) -> diff.FieldChange:
        other = others.get((key, field.path), diff.FieldChange(field.path, UNKNOWN, UNKNOWN))
        old, new = (UNKNOWN if a != b or holds_digest(str(a)) else a for a, b in zip(field[1:], other[1:], strict=True))
        return diff.FieldChange(field.path, old, new)

    for change in found:
        notes = [*change.notes, *([] if (change.action, change.key) in actions else [UNKNOWN.strip("()")])]
        yield replace(change, known_fields=[shown(change.key, field) for field in change.fields], notes=notes)
