"""Sets a plan up from its files and flags, and runs it over every XR of the snapshot."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from function.common.cores import collecting_less_often, spread
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane.builtin.stand_in import StandIn
from function.crossplane.observing import composed_refs
from function.crossplane.revisions import Revision
from function.crossplane.world import Store
from function.engine.processes.capacity import cpus
from function.fn import Function
from function.objects.index import ObjectIndex
from function.objects.kubernetes import Ref, controller_of, meta
from function.objects.values import dig, text_at
from function.schemas.catalogue import Catalogue
from function.settings import Settings
from function.simulator.usages import Usages
from function.tools.plan.documents import Documents, read_documents
from function.tools.plan.planner import Planner, Tree
from function.tools.plan.plans import ObjectPlan, Plan
from function.tools.plan.reach import Reach
from function.tools.plan.requirements import Write, Writes
from function.tools.plan.revisions import History
from function.tools.plan.sides import Side
from function.workspace.definitions import Installed, functions_in, load_functions
from function.workspace.diagnostics import stood_in
from function.workspace.documents import read_objects
from function.workspace.runners import Wiring, check_engine
from function.workspace.schemas import read_schemas
from function.workspace.snapshots import Snapshot, read_snapshot

_MOST_WAVES = 8  # Each follows the edit to the XRs that require what the last one changed.


@dataclass(frozen=True)
class Version:
    """How the platform is, or is to be."""

    files: Sequence[Path]
    settings: Settings
    engine: str = ""


@dataclass(frozen=True)
class Surroundings:
    """What both versions share."""

    snapshot: Path | None
    functions: Path | None = None
    required: Sequence[Path] = ()
    schemas: Sequence[Path] = ()
    stand_ins: Mapping[str, StandIn] = field(default_factory=dict)
    generate: int = 0
    """How many XRs to make up for each edited Composition."""
    seed: int = 0


def make_plan(old: Version, new: Version, around: Surroundings) -> Plan:
    other_engine = (old.settings, old.engine) != (new.settings, new.engine)
    if not new.files and not other_engine:
        raise FunctionError("nothing to compare: name the edited Compositions, or give the sides different engines")
    snapshot = read_snapshot(around.snapshot) if around.snapshot else _without_xrs([*new.files, *old.files])
    before, after = _sides(old, new, around, snapshot)
    fixtures = Store((found.value for path in around.required for found in read_objects(path)), snapshot)
    reach, usages = Reach(before, after, other_engine), Usages(snapshot.of_kind)

    @contextlib.contextmanager
    def planning(elsewhere: Writes) -> Iterator[Planner]:
        with collecting_less_often(), contextlib.ExitStack() as stack:
            old_function = new_function = stack.enter_context(Function(old.settings))
            if old.settings != new.settings:
                new_function = stack.enter_context(Function(new.settings))
            for version, function in ((old, old_function), (new, new_function)):
                if version.settings.like or version.engine:
                    check_engine(function, version.engine)
            yield Planner(snapshot, fixtures, usages, reach, (old_function, new_function), elsewhere)

    if not (trees := _trees(snapshot, after)) and not around.generate:
        raise FunctionError(f"{around.snapshot}: holds no XR, so there is nothing to plan")
    written: dict[Ref, Write] = {}
    cores = new.settings.engine.workers or cpus()
    for _ in range(_MOST_WAVES):
        trees = list(spread(partial(_planning_trees, planning, Writes(written, snapshot)), trees, cores))
        before_wave, written = written, {ref: each for tree in trees for ref, each in tree.writes.items()}
        if written == before_wave:
            break
    xrs = [plan for tree in trees for plan in tree.plans]
    for tree in trees if written != before_wave else ():
        if tree.plans and any(before_wave.get(ref) != each for ref, each in tree.writes.items()):
            tree.plans[0].doubt("its resources keep changing with those of other XRs, which it requires")
    _refuse_rivals(xrs)
    if around.generate:
        from function.tools.plan.generated import plan_generated  # It loads Hypothesis.

        xrs += plan_generated(partial(planning, Writes({}, snapshot)), around.generate, around.seed, cores)
    gaps = _gaps(after, xrs, has_snapshot=bool(around.snapshot))
    return Plan(after.documents, xrs, [*stood_in(around.stand_ins), *gaps])


@contextlib.contextmanager
def _planning_trees(
    planning: Callable[[Writes], contextlib.AbstractContextManager[Planner]], elsewhere: Writes
) -> Iterator[Callable[[Tree], Tree]]:
    with planning(elsewhere) as planner:
        yield planner.plan


def _without_xrs(paths: Sequence[Path]) -> Snapshot:
    """Return a cluster that has only the definitions in some files. Of two alike, the later one counts."""
    documents = [read_documents([path], Wiring(), is_old=True) for path in paths]
    found = (one.value for each in documents for one in (*each.xrds, *each.crds, *each.required))
    return Snapshot("the files", ObjectIndex().with_objects(found), None)


def _functions_of(version: Version) -> dict[str, Installed]:
    return functions_in(found.value for path in version.files for found in read_objects(path))


def _sides(old: Version, new: Version, around: Surroundings, snapshot: Snapshot) -> tuple[Side, Side]:
    functions = functions_in(snapshot.functions) | _functions_of(old)
    functions |= load_functions(around.functions) if around.functions else {}
    shared = Wiring(functions=functions, stand_ins=around.stand_ins, schemas=around.schemas)
    history, schemas = History(snapshot), read_schemas(around.schemas, Catalogue())
    before = Side(snapshot, history, replace(shared, engine=old.engine, as_deployed=True), is_old=True)
    edited = replace(shared, engine=new.engine, functions=_functions_of(new) | functions)
    after = Side(snapshot, history, edited, is_old=False)
    base, edit = (
        read_documents(old.files, before.wiring, is_old=True),
        read_documents(new.files, after.wiring, is_old=False),
    )
    if strays := _names(base) - _names(edit) if new.files else ():
        raise FunctionError(f"--base: {listed(map(quoted, sorted(strays)))} is not among the edited Compositions")
    _check_skipped(around.stand_ins, snapshot, base, edit)
    before.apply(base, schemas)
    after.apply(edit, schemas)
    return before, after


def _names(documents: Documents) -> set[str]:
    return {meta(found.value, "name") for found, _ in documents.compositions}


def _check_skipped(names: Iterable[str], snapshot: Snapshot, *sides: Documents) -> None:
    given = (found.value for side in sides for found, _ in side.compositions)
    pipelines = (dig(each, "spec", "pipeline") for each in (*given, *snapshot.compositions, *snapshot.revisions))
    steps = {text_at(step, "step") for each in pipelines if isinstance(each, list) for step in each}
    for name in sorted(set(names) - steps):
        raise FunctionError(f"--skip-step: no Composition has a step {quoted(name)}")


def _trees(snapshot: Snapshot, new: Side) -> list[Tree]:
    """An XR and those nested in it are simulated together, since each may change the others."""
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


def _refuse_rivals(xrs: Sequence[ObjectPlan]) -> None:
    """Of the XRs that would create the same object, only the first can be its controller."""
    first: dict[Ref, Ref] = {}
    for plan in xrs:
        for index, change in enumerate(plan.changes):
            is_new = change.action == "create" and change.key is not None and change.ref.name and not change.refused
            if is_new and first.setdefault(change.ref, plan.ref) != plan.ref:
                note = f"the API server refuses it: another XR creates the {change.ref.kind} {change.ref.full_name} too"
                plan.changes[index] = replace(change, notes=[*change.notes, note], refused=True)


def _gaps(new: Side, xrs: Sequence[ObjectPlan], *, has_snapshot: bool) -> Iterator[str]:
    for name in sorted(new.given.keys() - {plan.composition for plan in xrs}):
        yield f"no XR in the snapshot uses the Composition {quoted(name)}"
    written = (
        each.ref for plan in xrs for each in plan.changes if each.key and each.action != "delete" and not each.refused
    )
    types = {(ref.api_version, ref.kind) for ref in written if ref.kind}
    if unknown := sorted(" ".join(each) for each in types if not new.platform.kind(*each).is_known):
        yield f"whether the API server takes {listed(unknown)} was not checked, for lack of a CRD; --schemas takes it"
    is_unlisted = new.platform.installed is None and has_snapshot
    if is_unlisted and (added := _called(new.given.values()) - _called(new.history.revisions())):
        names = listed(map(quoted, sorted(added)))
        yield f"the snapshot has no Functions, so whether {names} is installed was not checked"


def _called(revisions: Iterable[Revision]) -> set[str]:
    pipelines = (dig(each.definition, "spec", "pipeline") for each in revisions)
    return {text_at(step, "functionRef", "name") for each in pipelines if isinstance(each, list) for step in each}
