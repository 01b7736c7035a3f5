"""Plans the XRs and claims that a repository has: each settled under the old code, in a cluster of its own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from function.simulator.plans import ObjectPlan
from function.tools.plan.generated import Generator
from function.tools.plan.planner import Planner, Tree
from function.tools.plan.planners import Planners
from function.tools.plan.repository import DocumentVersions

_Planned = tuple[Sequence[ObjectPlan], Sequence[ObjectPlan]]
"""What becomes of the document, and of the XRs."""


def plan_own_xrs(planners: Planners, files: Sequence[DocumentVersions]) -> tuple[list[ObjectPlan], list[ObjectPlan]]:
    planned = planners.map(partial(_plan, Generator(planners.reach.old, planners.reach.new)), files)
    return [each for documents, _ in planned for each in documents], [each for _, xrs in planned for each in xrs]


def _plan(generator: Generator, planner: Planner, file: DocumentVersions) -> _Planned:
    old, new = (each and each.found for each in file)
    trees, documents = [], []
    if old and planner.reach.old.is_xr_or_claim(old.value):
        # One that the old XRD refuses is not in any cluster.
        for xr in planner.reach.old.with_xr(planner.snapshot, None, old).xrs.values():
            planner, tree = generator.alone(planner, xr, "ready")
            trees.append(tree)
    if file.differs and (trees or new):
        edited = planner.reach.new.with_xr(planner.snapshot, old, new)
        planner = replace(planner, reach=replace(planner.reach, new=edited))
        roots, documents = [tree.root for tree in trees], edited.documents
        trees += (Tree(ref, []) for ref in edited.xrs if ref not in roots)
    xrs = [plan for tree in trees for plan in planner.plan(tree).plans]
    for plan in xrs if file.differs else ():
        if new and plan.ref == new.ref:
            plan.location = new.location
    is_refused_sample = file.latest.is_sample and not xrs
    return [] if is_refused_sample else documents, xrs
