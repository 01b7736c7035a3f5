"""Plans XRs that the cluster does not have: generated from the XRD, and composed by the old side first.

Live XRs show only the values that people have used so far, and only resources that are ready. So each generated XR is
planned at three stages of its life, and alone, as it may give its resources the same names as another.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from random import Random
from typing import NamedTuple

from function.checking.generating.shrinking import without_parts
from function.checking.generating.xrs import Xrs
from function.checking.subject import Subject
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.composite import uid_of
from function.crossplane.pipelines import Pipeline, as_machinery, composed_type
from function.crossplane.revisions import Revision
from function.environment.providers import report_ready
from function.environment.scenario import Composed
from function.environment.statuses import Provider
from function.fn import Function
from function.objects.kubernetes import Ref, type_of, with_metadata
from function.objects.redaction import holds_digest
from function.objects.values import Object, merged
from function.schemas.xrd import MACHINERY
from function.simulator.plans import ObjectPlan
from function.simulator.simulation import Simulation
from function.simulator.store import ObjectStore
from function.simulator.usages import Usages
from function.tools.plan import kubectl
from function.tools.plan.planner import Planner, Tree
from function.tools.plan.planners import Planners
from function.tools.plan.sides import Side, own_spec
from function.tools.plan.traces import SnapshotWorld
from function.workspace.documents import Inline
from function.workspace.functions import LocalFunctions
from function.workspace.inputs import Inputs
from function.workspace.jobs import Job, Workspace
from function.workspace.program_text import ProgramText

_STAGES = ("new", "starting", "ready")
"""It has no resources; they have no status; and all are ready."""
_MOST_EXAMPLES = 20
_MOST_SHRUNK = 5
_MOST_ATTEMPTS = 40  # To shrink one XR.

_Risk = tuple[str, str, str]


class Generated(NamedTuple):
    xr: Object
    stage: str
    composition: str
    """Its name."""


def plan_generated(planners: Planners, names: Sequence[str], count: int, seed: int) -> list[ObjectPlan]:
    """Plan XRs of the named Compositions. Those with the smallest specs come first."""
    generator = Generator(planners.reach.old, planners.reach.new)
    with planners.one() as planner:  # Its functions are closed before the work forks.
        generated = list(generator.xrs(planner.functions, names, count, seed))
    planned = list(zip(generated, planners.map(generator.plan, generated), strict=True))
    planned.sort(key=lambda each: len(str(each[0].xr)))
    first: dict[_Risk, int] = {}
    for index, (_, plans) in enumerate(planned):
        first |= dict.fromkeys(_risks(plans) - first.keys(), index)
    if first:
        with planners.one() as planner:
            for index in sorted(set(first.values()))[:_MOST_SHRUNK]:
                risks = {each for each in first if first[each] == index}
                planned[index] = generator.shrunk(planner, *planned[index], risks)
    return [plan for _, plans in planned for plan in plans]


def _risks(plans: Sequence[ObjectPlan]) -> set[_Risk]:
    """Return what fails the gate. A key may be made of the XR's values, so its resource's kind stands for it."""
    changes = ((plan, each) for plan in plans for each in plan.changes if each.is_risky)
    errors = {(plan.composition, each.code, "") for plan in plans for each in plan.errors}
    return errors | {(plan.composition, each.action, each.ref.kind) for plan, each in changes}


@dataclass(frozen=True)
class Generator:
    old: Side
    new: Side
    texts: dict[str, ProgramText] = field(default_factory=dict)
    """By a Composition's name, what its two versions say. The XRs and the statuses are made to suit both."""

    def xrs(self, functions: Sequence[Function], names: Sequence[str], count: int, seed: int) -> Iterator[Generated]:
        """Yield up to `count` XRs for each Composition, each at every stage."""
        number = 0
        for name in names:
            if not (before := self.old.given.get(name) or self.old.history.latest.get(name)):
                raise FunctionError(
                    f"--generate: there is no old Composition named {quoted(name)}; give it with --base"
                )
            generator = Xrs(self._subject(before, self.new.given.get(name, before), functions))
            if not (found := _distinct(generator, count, seed)):
                raise FunctionError(f"--generate: found no XR that the XRD accepts ({generator.refused})")
            for xr in found:
                number += 1
                for stage in _STAGES:
                    yield Generated(with_metadata(xr, name=f"generated-{number}-{stage}"), stage, name)

    def plan(self, planner: Planner, generated: Generated) -> Sequence[ObjectPlan]:
        alone, tree = self.alone(planner, self._stored(generated), generated.stage)
        plans = alone.plan(tree).plans
        for plan in plans:
            plan.generated_spec = own_spec(generated.xr)
        return plans

    def alone(self, planner: Planner, xr: Object, stage: str) -> tuple[Planner, Tree]:
        """Return the planner of a cluster of the XR's own, in which it has reached a stage, and its tree there."""
        objects = self._composed(planner, xr, stage)
        snapshot = planner.snapshot.with_objects(objects)
        usages = Usages(lambda kind: (each for each in objects if Ref.of(each).group_kind == kind))
        xrs = list(dict.fromkeys(Ref.of(each) for each in objects if self.old.platform.is_xr(each)))
        return replace(planner, snapshot=snapshot, usages=usages), Tree(Ref.of(xr), xrs)

    def shrunk(
        self, planner: Planner, generated: Generated, plans: Sequence[ObjectPlan], risks: set[_Risk]
    ) -> tuple[Generated, Sequence[ObjectPlan]]:
        """Return the XR with the least in its spec that still has these risks."""
        best, attempts = (generated, plans), iter(range(_MOST_ATTEMPTS))

        def shows(xr: Object) -> bool:
            nonlocal best
            if kubectl.apply(self.old.platform, xr, None).violations or next(attempts, None) is None:
                return False
            found = self.plan(planner, smaller := generated._replace(xr=xr))
            best = (smaller, found) if risks <= _risks(found) else best
            return best[0] is smaller

        without_parts(generated.xr, self.old.platform.kind(*type_of(generated.xr)).root.field("spec"), shows, MACHINERY)
        return best

    def _subject(self, before: Revision, edited: Revision, functions: Sequence[Function]) -> Subject:
        pipeline, xr_type = before.pipeline, composed_type(before.definition)
        if not (xrd := self.old.platform.xrd(dict(zip(("apiVersion", "kind"), xr_type, strict=True)))):
            raise FunctionError(f"--generate: there is no XRD for {' '.join(xr_type)}; give it with --base")
        texts = [ProgramText.of(pipeline, self.old.wiring_of(pipeline), functions[0])]
        with suppress(FunctionError):  # The plan will say what is wrong.
            texts.append(ProgramText.of(edited.pipeline, self.new.wiring_of(edited.pipeline), functions[1]))
        text = self.texts[pipeline.name] = ProgramText(
            "\n".join(each.code for each in texts),
            [reads for each in texts for reads in each.reads],
            "\n".join(each.data for each in texts),
        )
        workspace = Workspace(
            Inputs(None, Inline(pipeline.name, edited.definition), xrd=Inline(xrd.place, xrd.document))
        )
        job = Job(pipeline, self.old.wiring_of(pipeline), None, workspace.store)
        live = (each for each in self.old.snapshot.of_kind((xrd.group, xrd.kind)) if not holds_digest(each))
        metadata = {"name": "example"} | ({"namespace": "default"} if xrd.scope == "Namespaced" else {})
        examples = [
            {"apiVersion": xr_type[0], "kind": xr_type[1], "metadata": metadata, "spec": own_spec(each)}
            for each in islice(live, _MOST_EXAMPLES)
        ]
        return Subject(workspace, job, text, examples)

    def _stored(self, generated: Generated) -> Object:
        """Return the XR as the API server would store it, with its Composition chosen."""
        xrd = self.old.platform.xrd(generated.xr)
        chosen = {"compositionRef": {"name": generated.composition}}
        xr = merged(generated.xr, as_machinery(chosen, bool(xrd and xrd.legacy)))
        stored = kubectl.apply(self.old.platform, xr, None).value
        return with_metadata(stored, uid=uid_of(stored))

    def _composed(self, planner: Planner, xr: Object, stage: str) -> list[Object]:
        """Return the XR, and all that the old side has made for it by this stage."""
        world = SnapshotWorld(planner.snapshot.with_objects([xr]), planner.fixtures)
        functions = LocalFunctions(planner.functions[0], self.old.wiring_of)
        simulation = Simulation(objects := ObjectStore(self.old.platform, world), functions)
        for each in self.old.required.values():
            objects.put(each)
        simulation.roots.append(ref := Ref.of(xr))
        if stage != "new":
            simulation.wake(ref)
            simulation.settle(lambda _: self._provide(simulation, planner.functions[0]) if stage == "ready" else None)
        return [xr, *(each for each in objects.written() if Ref.of(each) not in self.old.required)]

    def _provide(self, simulation: Simulation, function: Function) -> None:
        """Play the providers, and make every resource ready."""
        pipelines = {each.ref: each.pipeline for each in simulation.trace.reconciles if each.rendered}
        for xr, pipeline in pipelines.items():
            for key, ref in simulation.refs(xr).items() if simulation.objects.get(xr) else ():
                if pipeline and (stored := simulation.objects.get(ref)) and not simulation.is_xr(stored):
                    catalogues = self.old.platform.catalogues
                    knowing = next((each for each in catalogues if each.find(*type_of(stored))), catalogues[0])
                    provider = Provider(self._text(pipeline, function), knowing)
                    report_ready(provider, simulation.objects, Composed((), key, ref, stored))

    def _text(self, pipeline: Pipeline, function: Function) -> ProgramText:
        if pipeline.name not in self.texts:
            self.texts[pipeline.name] = ProgramText.of(pipeline, self.old.wiring_of(pipeline), function)
        return self.texts[pipeline.name]


def _distinct(xrs: Xrs, count: int, seed: int) -> list[Object]:
    """Return the smallest XR, the fullest, and then random ones. A small XRD may allow fewer than `count`."""
    ends = (xrs.extreme(fullness) for fullness in (0, 100))
    pairs = (xrs.pair(Random(seed * 10**6 + number)) for number in range(4 * count + 8))
    found: dict[str, Object] = {}
    for xr in chain((pair[0] for pair in ends if pair), (xr for pair in pairs for xr in pair or ())):
        found.setdefault(json.dumps(with_metadata(xrs.subject.admitted(xr) or xr, name=""), sort_keys=True), xr)
        if len(found) == count:
            break
    return list(found.values())
