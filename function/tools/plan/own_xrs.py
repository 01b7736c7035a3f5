"""Plans the XRs and claims that a repository has: each settled under the old code, in a cluster of its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial

from function.common.cores import spread
from function.objects.kubernetes import Ref
from function.simulator.plans import ObjectPlan
from function.tools.plan.generated import Generator
from function.tools.plan.planner import Planner, Tree
from function.tools.plan.repository import DocumentVersions
from function.tools.plan.sides import Side, location_of
from function.workspace.snapshots import Snapshot

_Planned = tuple[Sequence[ObjectPlan], Sequence[ObjectPlan]]
"""What becomes of the document, and of the XRs."""


def plan_own_xrs(
    planning: Callable[[], AbstractContextManager[Planner]], files: Sequence[DocumentVersions], cores: int
) -> tuple[list[ObjectPlan], list[ObjectPlan]]:
    @contextmanager
    def prepare() -> Iterator[Callable[[DocumentVersions], _Planned]]:
        with planning() as planner:
            yield partial(_plan, planner, Generator(planner.reach.old, planner.reach.new))

    planned = list(spread(prepare, files, cores))
    return [each for documents, _ in planned for each in documents], [each for _, xrs in planned for each in xrs]


def _plan(planner: Planner, generator: Generator, file: DocumentVersions) -> _Planned:
    old, new = (each and each.found for each in file)
    sides: list[Side] = []

    def edited(snapshot: Snapshot) -> Side:
        sides.append(planner.reach.new.with_xr(snapshot, old, new))
        return sides[-1]

    # One that the old XRD refuses is not in any cluster.
    is_defined = old and planner.reach.old.is_xr_or_claim(old.value)
    stored = planner.reach.old.with_xr(planner.snapshot, None, old).xrs if is_defined else {}
    xrs: Sequence[ObjectPlan] = ()
    for xr in stored.values():
        xrs = generator.plan_alone(planner, xr, "ready", edited if file.differs else None)
    if not stored and new and file.differs:
        alone = replace(planner, reach=replace(planner.reach, new=edited(planner.snapshot)))
        xrs = [plan for ref in sides[-1].xrs for plan in alone.plan(Tree(ref, [])).plans]
    for plan in xrs if new and file.differs else ():
        plan.location = location_of(new) if new and plan.ref == Ref.of(new.value) else None
    is_refused_sample = file.latest.is_sample and not xrs
    return ([] if is_refused_sample else [each for side in sides for each in side.documents]), xrs
