"""Sets a plan up from its files and flags, and runs it over every XR of the snapshot."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from function.common.cores import spread
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane.builtin.stand_in import StandIn
from function.crossplane.pipelines import parse_pipeline
from function.crossplane.world import Store
from function.engine.processes.capacity import cpus
from function.fn import Function
from function.objects.kubernetes import Ref, controller_of, meta
from function.objects.values import Object, dig, text_at
from function.schemas.catalogue import XRD_KIND, Catalogue
from function.settings import Settings
from function.tools.plan.planner import Planner, XrPlan
from function.tools.plan.sides import Published, Side, Wired
from function.workspace.definitions import describe, functions_in, load_functions
from function.workspace.documents import read_objects
from function.workspace.jobs import Inputs, Workspace
from function.workspace.remarks import stood_in
from function.workspace.runners import Wiring, check_engine
from function.workspace.schemas import read_schemas
from function.workspace.snapshots import Snapshot, read_snapshot


@dataclass(frozen=True)
class Version:
    """How the platform is, or is to be."""

    compositions: Sequence[Path]
    settings: Settings
    engine: str = ""


@dataclass(frozen=True)
class Surroundings:
    """What both versions share."""

    snapshot: Path
    functions: Path | None = None
    required: Sequence[Path] = ()
    schemas: Sequence[Path] = ()
    stand_ins: Mapping[str, StandIn] = field(default_factory=dict)


def make_plan(old: Version, new: Version, around: Surroundings) -> tuple[list[XrPlan], list[str]]:
    """Return the plan of each XR that the change concerns, and the warnings that concern none in particular."""
    everything = (old.settings, old.engine) != (new.settings, new.engine)
    if not new.compositions and not everything:
        raise FunctionError("nothing to compare: name the edited Compositions, or give the sides different engines")
    snapshot = read_snapshot(around.snapshot)
    functions = functions_in(snapshot.functions) | (load_functions(around.functions) if around.functions else {})
    wiring = Wiring(functions=functions, stand_ins=around.stand_ins)
    before, after = (_side(version, wiring, snapshot, around, is_old=version is old) for version in (old, new))
    if strays := before.given.keys() - after.given.keys() if new.compositions else ():
        raise FunctionError(f"--base: {listed(map(quoted, sorted(strays)))} is not among the edited Compositions")
    _check_skipped(around.stand_ins, snapshot, before, after)
    fixtures = Store((found.value for path in around.required for found in read_objects(path)), snapshot)
    published = Published(snapshot, str(around.snapshot))

    @contextlib.contextmanager
    def prepare() -> Iterator[Callable[[Ref], list[XrPlan]]]:
        with contextlib.ExitStack() as stack:
            old_function = new_function = stack.enter_context(Function(old.settings))
            if old.settings != new.settings:
                new_function = stack.enter_context(Function(new.settings))
            for version, function in ((old, old_function), (new, new_function)):
                if version.settings.like or version.engine:
                    check_engine(function, version.engine)
            planner = Planner(snapshot, fixtures, published, before, after, (old_function, new_function), everything)
            yield lambda ref: list(planner.plan(xr := snapshot.xr(ref), xr))

    roots = _roots(snapshot)
    if not roots:
        raise FunctionError(f"{around.snapshot}: holds no XR, so there is nothing to plan")
    plans = [plan for tree in spread(prepare, roots, new.settings.engine.workers or cpus()) for plan in tree]
    unused = sorted(after.given.keys() - {plan.composition for plan in plans})
    warnings = [f"no XR in the snapshot uses the Composition {quoted(name)}" for name in unused]
    return plans, [*stood_in(around.stand_ins), *warnings]


def _side(version: Version, wiring: Wiring, snapshot: Snapshot, around: Surroundings, *, is_old: bool) -> Side:
    wiring = replace(wiring, engine=version.engine)
    given: dict[str, Wired] = {}
    catalogue = Catalogue()
    for path in version.compositions:
        objects = read_objects(path)
        if all(found.value["kind"] != "Composition" for found in objects):
            if not (xrds := [found for found in objects if found.value["kind"] == XRD_KIND]):
                what = describe(found.value for found in objects) or "nothing"
                raise FunctionError(f"{path}: expected a Composition or an XRD, found {what}")
            for found in xrds:
                catalogue.add(found.place, found.value)
            continue
        # The working folder holds the new code, so the old side looks beside its Composition first.
        base = (path if path.is_dir() else path.parent) if is_old else Path()
        workspace = Workspace(Inputs(None, path, schemas=around.schemas, base=base))
        own = replace(workspace.wiring, functions=wiring.functions, stand_ins=wiring.stand_ins, engine=wiring.engine)
        for found in workspace.compositions:
            if (name := meta(found.value, "name")) in given:
                raise FunctionError(f"{found.place}: a second Composition is named {quoted(name)}")
            given[name] = parse_pipeline(found.value, found.place), replace(own, position=found.position)
        for xrd in workspace.catalogue.xrds():
            catalogue.add(xrd.place, xrd.document)
    return Side(given, wiring, (read_schemas(around.schemas, catalogue), snapshot.catalogue))


def _check_skipped(names: Iterable[str], snapshot: Snapshot, *sides: Side) -> None:
    given = (pipeline.definition for side in sides for pipeline, _ in side.given.values())
    pipelines = (dig(each, "spec", "pipeline") for each in (*given, *snapshot.compositions, *snapshot.revisions))
    steps = {text_at(step, "step") for each in pipelines if isinstance(each, list) for step in each}
    for name in sorted(set(names) - steps):
        raise FunctionError(f"--skip-step: no Composition has a step {quoted(name)}")


def _roots(snapshot: Snapshot) -> list[Ref]:
    """A nested XR is planned after its parent, which may change it."""
    owners = {Ref.of(xr): (meta(xr, "uid"), _owner(xr)) for xr in snapshot.xrs()}
    parents = {uid for uid, _ in owners.values()} - {""}
    return [ref for ref, (_, owner) in owners.items() if owner not in parents]


def _owner(xr: Object) -> object:
    return (controller_of(xr) or {}).get("uid")
