"""Simulates an XR, and those nested in it, on both sides of a plan."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.call.input import OWN_PREFIX
from function.common.errors import FunctionError
from function.compose.handover.records import adoption_of
from function.compose.lifecycle.deletion import applied as applied_part
from function.crossplane.observing import composed_refs
from function.crossplane.pipelines import Pipeline
from function.crossplane.rendered import condition
from function.crossplane.steps import Runner
from function.crossplane.world import Overlay, Selector, Store
from function.fn import Function
from function.objects import structs
from function.objects.kubernetes import Ref, with_conditions
from function.objects.redaction import holds_digest, with_other_digests
from function.objects.values import Object, dig
from function.outcome import Outcome
from function.simulator.simulation import Simulation, finishing_deletions
from function.simulator.store import ObjectStore
from function.simulator.usages import Usages
from function.tools.plan.reach import is_synced
from function.tools.plan.requirements import AfterWrites, SharedWrite, SharedWrites
from function.tools.plan.sides import Side
from function.workspace.functions import LocalFunctions

_AVAILABLE = (condition("Synced", "True", "ReconcileSuccess"), condition("Ready", "True", "Available"))


@dataclass
class SnapshotWorld(Overlay):
    """The snapshot with the fixtures from files, which come first and answer for their kinds where it cannot."""

    fixtures: Store
    rekeyed: bool = False
    """Give the secrets other digests, to find out what depends on them."""
    saw_secret: bool = False

    def select(self, selector: Selector) -> Sequence[Object]:
        found = {Ref.of(each): each for each in self.fixtures.select(selector)}
        try:
            if selector.name is None or not found:
                found = {Ref.of(each): each for each in self.world.select(selector)} | found
        except FunctionError:
            if not self.fixtures.select(Selector(selector.api_version, selector.kind)):
                raise
        return list(map(self.noted, found.values()))

    def noted(self, obj: Object) -> Object:
        if not holds_digest(obj):
            return obj
        self.saw_secret = True
        return with_other_digests(obj) if self.rekeyed else obj


@dataclass
class _SideFunctions:
    """A side's functions. Where a step is skipped, the resources that it is taken to compose stay as they are."""

    side: Side
    function: Function
    of_skipped_steps: Callable[[Ref, set[str]], Collection[str]]
    """For an XR and the keys that it has and no step desires, those that stay."""
    unusable: Collection[int] = ()

    def runners(self, pipeline: Pipeline, on_outcome: Callable[[Outcome], None]) -> Sequence[Runner]:
        if id(pipeline) in self.unusable:
            raise FunctionError("a step of the old Composition was skipped")
        *first, last = LocalFunctions(self.function, self.side.wiring_of).runners(pipeline, on_outcome)
        return [*first, partial(self._keeping, last) if self.side.skipped_steps(pipeline) else last]

    def _keeping(self, runner: Runner, req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
        rsp = fnv1.RunFunctionResponse()
        rsp.CopyFrom(runner(req))
        xr = Ref.of(structs.to_dict(req.observed.composite.resource))
        for key in self.of_skipped_steps(xr, set(req.observed.resources) - set(rsp.desired.resources)):
            kept = applied_part(structs.to_dict(req.observed.resources[key].resource))
            structs.fill(rsp.desired.resources[key].resource, kept)
            rsp.desired.resources[key].ready = fnv1.READY_TRUE
        return rsp


@dataclass
class Traces:
    """The simulations of both sides. They start from the same objects, and reconcile the same live XRs."""

    root: Ref
    live: Mapping[Ref, Object]
    """The tree's XRs as the snapshot has them."""
    world: SnapshotWorld
    elsewhere: SharedWrites
    """What the other XRs write on the new side."""
    start: Simulation = field(init=False)
    """The cluster as it is."""
    old: Simulation = field(init=False)
    new: Simulation = field(init=False)
    _owners: dict[Ref, Ref] = field(default_factory=dict)
    _synced: set[Ref] = field(default_factory=set)
    _in_old: set[Ref] = field(default_factory=set)
    _applied: dict[Ref, Object] = field(default_factory=dict)
    _skipped_keys: dict[Ref, set[str]] = field(default_factory=dict)
    _noted: int = 0

    def run(
        self, sides: Sequence[Side], functions: Sequence[Function], usages: Usages, woken: set[Ref], unusable: set[int]
    ) -> None:
        """Settle both sides. `unusable` has the ids of the old pipelines of which too much is skipped to run them."""
        objects = ObjectStore(sides[0].platform, self.world)
        old = _SideFunctions(sides[0], functions[0], self._note_skipped, unusable)
        self.start = Simulation(objects, old)
        self.old = self._simulation(objects, old, usages)
        self.new = self._simulation(objects, _SideFunctions(sides[1], functions[1], self._skipped_today), usages)
        if self.elsewhere.by_ref:
            self.new.objects.world = AfterWrites(self.world, self.elsewhere, self.root)
        self.old.objects.last_applied, self.new.objects.last_applied = self._applied_today, self._last_applied
        self._synced = {ref for ref, xr in self.live.items() if is_synced(xr)}
        self._owners = {objects.scoped(each): ref for ref, xr in self.live.items() for each in composed_refs(xr)}
        self._run_old(woken)
        in_new: set[Ref] = set()
        while missing := (woken | self._in_old) - in_new:
            for ref in missing:
                self.new.wake(ref)
            trace = self.new.settle(finishing_deletions)
            in_new |= missing | {each.ref for each in trace.reconciles}
            self._run_old(in_new & self.live.keys())

    def reads(self) -> dict[Ref, list[Selector]]:
        """Return what each XR that was reconciled on the new side has required."""
        reads: dict[Ref, list[Selector]] = {}
        for each in self.new.trace.reconciles:
            asked = each.rendered.requirements if each.rendered else each.failure.requirements if each.failure else ()
            reads.setdefault(each.ref, []).extend(one.selector for one in asked if not one.name.startswith(OWN_PREFIX))
        return reads

    def writes(self, kinds: set[str]) -> dict[Ref, SharedWrite]:
        """Return the objects of these kinds that the two sides leave different."""
        trace = self.new.trace
        touched = (*(each.ref for each in trace.changes), *(each.ref for each in trace.reconciles))
        refs = {ref for ref in touched if ref.kind in kinds}
        found = {ref: SharedWrite(self.root, self.old.objects.get(ref), self.new.objects.get(ref)) for ref in refs}
        return {ref: each for ref, each in found.items() if each.old != each.new}

    def _simulation(self, start: ObjectStore, functions: _SideFunctions, usages: Usages) -> Simulation:
        side = functions.side
        simulation = Simulation(objects := start.fork(side.platform), functions, usages=usages)
        simulation.roots.append(side.platform.reconciled_as(self.root))
        for each in side.required.values():
            objects.put(self.world.noted(each))
        for ref in {self.root, *self.live} & side.xrs.keys():
            objects.replace(side.platform.reconciled_as(ref), self.world.noted(side.xrs[ref]))
        for ref in filter(side.is_deleted, self.live):
            simulation.delete(side.platform.reconciled_as(ref), foreground=True)
        return simulation

    def _run_old(self, xrs: set[Ref]) -> None:
        if not (missing := xrs - self._in_old):
            return
        for ref in missing:
            self.old.wake(ref)
        reconciles = self.old.settle(finishing_deletions).reconciles
        for each in reconciles[self._noted :]:
            self._in_old.add(each.ref)
            for resource in each.rendered.resources.values() if each.rendered else ():
                self._applied.setdefault(Ref.of(resource), resource)
        self._in_old, self._noted = self._in_old | missing, len(reconciles)

    def _applied_today(self, ref: Ref, applied: Object, is_tracked: bool) -> Object | None:
        """Return what Crossplane has applied, which is the old Composition's answer if the XR is synced."""
        return applied if not is_tracked or self._owners.get(ref) in self._synced else None

    def _last_applied(self, ref: Ref, _: Object, is_tracked: bool) -> Object | None:
        if not (owner := self._owners.get(ref)):
            return {}
        self._run_old({owner})
        applied = self._applied.get(ref)
        return applied and self._applied_today(ref, applied, is_tracked)

    def _note_skipped(self, xr: Ref, undesired: set[str]) -> set[str]:
        self._skipped_keys[xr] = undesired
        return undesired

    def _skipped_today(self, xr: Ref, undesired: set[str]) -> set[str]:
        self._run_old({xr} & self.live.keys())
        return undesired & self._skipped_keys.get(xr, set())


def once_ready(simulation: Simulation) -> Simulation | None:
    """Return how a side goes on once providers have made its new resources ready, if it has any."""
    if all(each.action != "create" or each.refused for each in simulation.trace.changes):
        return None
    (later := simulation.fork()).settle(_making_ready)
    return later


def _making_ready(simulation: Simulation) -> None:
    finishing_deletions(simulation)
    for ref in {each.ref for each in simulation.trace.changes if each.action == "create"}:
        if (created := simulation.objects.get(ref)) and not simulation.is_xr(created):
            found = {"atProvider": dig(created, "spec", "forProvider")} if adoption_of(created) else {}
            simulation.objects.set_status(ref, found | with_conditions(created, *_AVAILABLE)["status"])
