"""Plans an XR and those nested in it: it simulates both sides, and reads the difference off the two traces."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.observing import is_paused
from function.crossplane.pipelines import Pipeline, machinery
from function.crossplane.revisions import NoCompositionError, Revision
from function.crossplane.world import Store
from function.fn import Function
from function.objects import diff
from function.objects.kubernetes import Ref, is_being_deleted
from function.objects.redaction import holds_digest
from function.objects.values import Object, dig
from function.simulator.changes import Change
from function.simulator.usages import Usages
from function.tools.plan.comparison import Comparison
from function.tools.plan.outcomes import Outcomes
from function.tools.plan.plans import ObjectPlan
from function.tools.plan.reach import Reach, Reached, is_synced
from function.tools.plan.traces import SnapshotWorld, Traces
from function.workspace.runners import source_candidates
from function.workspace.snapshots import Snapshot

UNKNOWN = "(unknown: it depends on a redacted value)"


class Tree(NamedTuple):
    root: Ref
    live: Sequence[Ref]
    """The root and the XRs nested in it, as far as they are in the snapshot."""


@dataclass(frozen=True)
class Planner:
    snapshot: Snapshot
    fixtures: Store
    usages: Usages
    reach: Reach
    functions: tuple[Function, Function]
    """The old side's, and the new one's."""

    def plan(self, tree: Tree) -> list[ObjectPlan]:
        live = {Ref.of(xr): xr for xr in map(self.snapshot.xr, tree.live) if xr}
        reached = {ref: self.reach.of(xr) for ref, xr in live.items()}
        plans: dict[Ref, ObjectPlan] = {}
        if not live or any(each.is_planned for each in reached.values()):
            world = SnapshotWorld(self.snapshot, self.fixtures)
            plans = self._compare(tree.root, live, reached, world)
            if world.saw_secret and any(plan.changes for plan in plans.values()):
                rekeyed = self._compare(
                    tree.root, live, reached, SnapshotWorld(self.snapshot, self.fixtures, rekeyed=True)
                )
                for ref, plan in plans.items():
                    plan.changes = list(_with_unknowns(plan.changes, rekeyed.get(ref, ObjectPlan(ref)).changes))
        for ref, each in reached.items():
            if each.skipped and ref not in plans:
                plans[ref] = ObjectPlan(ref, each.composition, skipped=each.skipped)
        return list(plans.values())

    def _compare(
        self, root: Ref, live: Mapping[Ref, Object], reached: Mapping[Ref, Reached], world: SnapshotWorld
    ) -> dict[Ref, ObjectPlan]:
        woken = {ref for ref, each in reached.items() if each.is_planned} or {root}
        unusable = {id(pipeline) for ref in woken & live.keys() for pipeline in self._check(live[ref], reached[ref])}
        traces = Traces(root, live, world)
        traces.run((self.reach.old, self.reach.new), self.functions, self.usages, woken, unusable)
        old, new = Outcomes(traces.old), Outcomes(traces.new)
        later = traces.once_ready(traces.new)
        eventual, today = later and Outcomes(later), later and Outcomes(traces.once_ready(traces.old) or traces.old)
        plans = {}
        for ref in dict.fromkeys(
            [*(each for each in live if each in woken), *new.xrs(), *(eventual.xrs() if eventual else ())]
        ):
            xr, known = live.get(ref), reached.get(ref)
            if xr:
                self.snapshot.check_composed(xr)
            pair = Comparison(self.reach, xr, traces.start.composed(ref) if xr else {}, old.of(ref), new.of(ref))
            if known and known.must_run:
                _check_ran(pair)
            pipeline, name = (
                pair.new.last.pipeline,
                known.composition if known else machinery(pair.new.xr, "compositionRef", "name"),
            )
            plan = ObjectPlan(ref, pipeline.name if pipeline else str(name or ""))
            pair.fill(plan, saw_secret=world.saw_secret)
            if eventual and today:
                pair.add_eventual(plan, today.of(ref), eventual.of(ref))
            if ref in woken and xr and not pair.new.reconciles and not plan.has_effects:
                plan.skipped = "it is paused, or being deleted"
            if ref in woken or plan.has_effects:
                plan.changes = [replace(each, old=None, new=None, known_fields=each.fields) for each in plan.changes]
                plans[ref] = plan
        return plans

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
                dig(step.input, "spec", "source") or not self.functions[0].replacement(step.function_ref.name)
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
    """The old side may have no pipeline, or one that was not to run. Then the changes are from the live resources."""
    old, new = pair.old.last, pair.new.last
    is_excused = not old.pipeline or pair.is_migration
    if error := new.error or (None if is_excused else old.error):
        raise FunctionError(f"{new.ref}: ", *error.parts, kind=error.kind)


def _with_unknowns(found: Sequence[Change], rekeyed: Sequence[Change]) -> Iterator[Change]:
    others = {(change.key, field.path): field for change in rekeyed for field in change.fields}
    actions = {(change.action, change.key) for change in rekeyed}

    def shown(key: str | None, field: diff.Change) -> diff.Change:
        other = others.get((key, field.path), diff.Change(field.path, UNKNOWN, UNKNOWN))
        old, new = (UNKNOWN if a != b or holds_digest(str(a)) else a for a, b in zip(field[1:], other[1:], strict=True))
        return diff.Change(field.path, old, new)

    for change in found:
        notes = [*change.notes, *([] if (change.action, change.key) in actions else [UNKNOWN.strip("()")])]
        yield replace(change, known_fields=[shown(change.key, field) for field in change.fields], notes=notes)
