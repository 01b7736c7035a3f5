"""Plans all XRs of a snapshot: each outermost one with those nested in it, and then what they do to each other."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from function.crossplane.observing import composed_refs
from function.objects.kubernetes import Ref, controller_of, meta
from function.objects.values import dig
from function.simulator.plans import ObjectPlan
from function.tools.plan.planner import Planner, Tree
from function.tools.plan.planners import Planners
from function.tools.plan.requirements import SharedWrite, SharedWrites
from function.tools.plan.sides import Side
from function.workspace.snapshots import Snapshot

_MOST_WAVES = 8  # Each follows the edit to the XRs that require what the last one changed.


def plan_trees(planners: Planners, trees: list[Tree]) -> list[ObjectPlan]:
    written: dict[Ref, SharedWrite] = {}
    for _ in range(_MOST_WAVES):
        trees = planners.map(Planner.plan, trees, SharedWrites(written, planners.reach.old.snapshot))
        before_wave, written = written, {ref: each for tree in trees for ref, each in tree.writes.items()}
        if written == before_wave:
            break
    xrs = [plan for tree in trees for plan in tree.plans]
    for tree in trees if written != before_wave else ():
        if tree.plans and any(before_wave.get(ref) != each for ref, each in tree.writes.items()):
            tree.plans[0].doubt("its resources keep changing with those of other XRs, which it requires")
    _refuse_second_creations(xrs)
    return xrs


def trees_of(snapshot: Snapshot, new: Side) -> list[Tree]:
    """Group each XR with those nested in it. They are simulated together, since each may change the others."""
    found = {Ref.of(xr): (meta(xr, "uid"), dig(controller_of(xr), "uid"), composed_refs(xr)) for xr in snapshot.xrs()}
    children: defaultdict[Ref, list[Ref]] = defaultdict(list)
    for ref, (uid, _, composed) in found.items():
        children[ref] += (each for each in composed if each in found and found[each][1] in (None, uid))
    nested = {child for each in children.values() for child in each}
    trees, seen = [], set()
    for root in (*(ref for ref in found if ref not in nested), *nested):  # Those in a ring have no outermost one.
        members = [] if root in seen else [root]
        seen.add(root)
        for member in members:
            members += (each for each in children[member] if each not in seen)
            seen.update(children[member])
        trees += [Tree(root, members)] if members else []
    return [*trees, *(Tree(ref, []) for ref in new.xrs if ref not in found)]


def _refuse_second_creations(xrs: Sequence[ObjectPlan]) -> None:
    """Refuse all but the first creation of an object, since only one XR can be its controller."""
    first: dict[Ref, Ref] = {}
    writers = Counter(plan.new_secret for plan in xrs)
    for plan in xrs:
        if plan.new_secret and writers[plan.new_secret] > 1:
            plan.doubt(f"other XRs write the connection Secret {plan.new_secret.full_name} too, and all but one fail")
        for index, change in enumerate(plan.changes):
            is_new = change.action == "create" and change.key is not None and change.ref.name and not change.refused
            if is_new and first.setdefault(change.ref, plan.ref) != plan.ref:
                note = f"the API server refuses it: another XR creates the {change.ref.kind} {change.ref.full_name} too"
                plan.changes[index] = replace(change, notes=[*change.notes, note], refused=True)
