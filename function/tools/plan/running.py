"""Sets a plan up from its files and flags, and runs it over every XR of the snapshot."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane.builtin.stand_in import StandIn
from function.crossplane.revisions import Revision
from function.objects.index import ObjectIndex
from function.schemas.catalogue import Catalogue
from function.settings import Settings
from function.simulator.plans import ObjectPlan, Plan
from function.tools.plan.against import Against, EditedDocuments, doubt_untried, edited_compositions, functions_of
from function.tools.plan.documents import Documents, check_subfolders, read_documents
from function.tools.plan.live_xrs import plan_trees, trees_of
from function.tools.plan.planner import Detailer
from function.tools.plan.planners import Planners
from function.tools.plan.reach import Reach
from function.tools.plan.repository import compared_with
from function.tools.plan.sides import Side
from function.workspace.definitions import Installed, functions_in, load_functions, of_steps
from function.workspace.diagnostics import stood_in
from function.workspace.documents import values_in
from function.workspace.policies import read_policies
from function.workspace.revisions import Revisions
from function.workspace.runners import Wiring
from function.workspace.schemas import read_schemas
from function.workspace.snapshots import Snapshot, read_snapshot

_GENERATED_BY_DEFAULT = 12  # For each Composition of a repository, where there is no snapshot.


@dataclass(frozen=True)
class SideOptions:
    """The files and settings of one side: the platform as it is, or as it is to be."""

    files: Sequence[Path]
    settings: Settings
    engine: str = ""
    replacements: Mapping[str, Path] = field(default_factory=dict)
    """Those of a revision's own settings file, as paths of the working tree."""


@dataclass(frozen=True)
class PlanOptions:
    """What both sides share."""

    snapshot: Path | None
    functions: Path | None = None
    required: Sequence[Path] = ()
    schemas: Sequence[Path] = ()
    policies: Sequence[Path] = ()
    stand_ins: Mapping[str, StandIn] = field(default_factory=dict)
    skipped: Sequence[str] = ()
    """Steps to leave out of the pipelines that have them."""
    generate: int | None = None
    """How many XRs to make up for each edited Composition."""
    seed: int = 0
    against: str | None = None
    """A git revision. It is the old side, and the new one's files are folders to look in."""
    detailer: Detailer | None = None


def make_plan(old: SideOptions, new: SideOptions, options: PlanOptions) -> Plan:
    other_engine = (old.settings, old.engine) != (new.settings, new.engine)
    if options.against is not None:
        return _plan_against(old, new, options, options.against, other_engine=other_engine)
    if not new.files and not other_engine:
        raise FunctionError("nothing to compare: name the edited Compositions, or give the sides different engines")
    check_subfolders(new.files, filter(None, (*old.files, options.snapshot)))
    snapshot = read_snapshot(options.snapshot) if options.snapshot else _without_xrs([*new.files, *old.files])
    known = snapshot.functions | functions_in(values_in(old.files))
    wirings = _wirings(old, new, options, known, functions_in(values_in(new.files)))
    base, edit = read_documents(old.files, wirings[0], is_old=True), read_documents(new.files, wirings[1], is_old=False)
    if unedited := _names(base) - _names(edit) if new.files else ():
        raise FunctionError(f"--base: {listed(map(quoted, sorted(unedited)))} is not among the edited Compositions")
    reach = _reach(options, snapshot, wirings, (base, edit), Catalogue(), other_engine)
    if not (trees := trees_of(snapshot, reach.new)) and not options.generate:
        raise FunctionError(f"{options.snapshot}: holds no XR, so there is nothing to plan")
    planners = Planners(reach, old.settings, new.settings, options.required, options.detailer)
    xrs = plan_trees(planners, trees)
    if options.generate and not reach.new.given:
        raise FunctionError("--generate: no Composition that the API server takes is among the edited documents")
    xrs += _generated(planners, list(reach.new.given), options.generate or 0, options.seed)
    return _finished(reach.new, xrs, options)


def _plan_against(
    old: SideOptions, new: SideOptions, options: PlanOptions, revision: str, *, other_engine: bool
) -> Plan:
    if old.files:
        raise FunctionError("--against takes the old documents from the revision, so it does not go with --base")
    cluster = read_snapshot(options.snapshot) if options.snapshot else None
    with compared_with(revision, new.files) as repository:
        own = dict(new.settings.sources.replacements)
        given = dict(old.settings.sources.replacements)
        replaced = {name: repository.in_revision(folder) for name, folder in (own | dict(old.replacements)).items()}
        replaced |= {name: folder for name, folder in given.items() if folder != own.get(name)}
        sources = replace(old.settings.sources, replacements=tuple(replaced.items()))
        old = replace(old, settings=replace(old.settings, sources=sources))
        wirings = _wirings(old, new, options, cluster.functions if cluster else {}, functions_of(repository))
        wirings = replace(wirings[0], functions=wirings[1].functions), wirings[1]
        against = Against(repository, wirings, (replaced, own), every_composition=other_engine)
        plans = [_plan_edit(old, new, options, against, edit, cluster) for edit in against.edits()]
        warnings = [*(each for plan in plans for each in plan.warnings), *against.warnings()]
    documents, xrs = [each for plan in plans for each in plan.documents], [each for plan in plans for each in plan.xrs]
    return Plan(documents, xrs, list(dict.fromkeys(warnings)), "" if cluster and (documents or xrs) else revision)


def _plan_edit(
    old: SideOptions,
    new: SideOptions,
    options: PlanOptions,
    against: Against,
    edit: EditedDocuments,
    cluster: Snapshot | None,
) -> Plan:
    schemas = Catalogue() if cluster else against.crds()
    definitions = ObjectIndex().with_objects(edit.definitions)
    snapshot = cluster or Snapshot(f"the revision {options.against}", definitions, None).with_objects(())
    if cluster:
        against.add_xrs(edit, cluster)
    reach = _reach(options, snapshot, against.wirings, (edit.old, edit.new), schemas, False)
    planners = Planners(reach, old.settings, new.settings, options.required, options.detailer)
    if cluster:
        xrs = plan_trees(planners, trees_of(cluster, reach.new))
    elif files := against.own_xrs(edit, reach):
        from function.tools.plan.own_xrs import plan_own_xrs  # It loads Hypothesis.

        documents, xrs = plan_own_xrs(planners, files)
        reach.new.documents += documents
    else:
        xrs = []
    count = (0 if cluster else _GENERATED_BY_DEFAULT) if options.generate is None else options.generate
    xrs += _generated(planners, edited_compositions(reach), count, options.seed)
    if not cluster:
        doubt_untried(reach, xrs)
    return _finished(reach.new, xrs, options)


def _generated(planners: Planners, compositions: Sequence[str], count: int, seed: int) -> list[ObjectPlan]:
    if not compositions or not count:
        return []
    from function.tools.plan.generated import plan_generated  # It loads Hypothesis.

    return plan_generated(planners, compositions, count, seed)


def _finished(new: Side, xrs: list[ObjectPlan], options: PlanOptions) -> Plan:
    """Add where each XR's Composition is written, and what the plan as a whole has not checked."""
    written = {each.ref.name: each.location for each in new.documents if each.ref.kind == "Composition"}
    for each in xrs:
        each.location = each.location or written.get(each.composition)
    if new.platform.installed is None and options.snapshot:
        _doubt_functions(new, xrs)
    gaps = _gaps(new, xrs, has_snapshot=bool(options.snapshot))
    steps = of_steps((each.definition for each in new.revisions), "step")
    skipped = dict.fromkeys([*options.stand_ins, *(each for each in options.skipped if each in steps)])
    return Plan(new.documents, xrs, [*stood_in(skipped if xrs else ()), *gaps])


def _without_xrs(paths: Sequence[Path]) -> Snapshot:
    """Return a cluster that has only the definitions in some files. Of two alike, the later one counts."""
    documents = [read_documents([path], Wiring(), is_old=True) for path in paths]
    found = (one.value for each in documents for one in (*each.xrds, *each.crds, *each.required))
    return Snapshot("the files", ObjectIndex().with_objects(found), None)


def _wirings(
    old: SideOptions, new: SideOptions, options: PlanOptions, known: dict[str, Installed], added: dict[str, Installed]
) -> tuple[Wiring, Wiring]:
    functions = known | (load_functions(options.functions) if options.functions else {})
    stand_ins = dict.fromkeys(options.skipped, StandIn()) | dict(options.stand_ins)
    before = Wiring(
        functions=functions, stand_ins=stand_ins, schemas=options.schemas, engine=old.engine, as_deployed=True
    )
    return before, replace(before, functions=added | functions, engine=new.engine, as_deployed=False)


def _reach(
    options: PlanOptions,
    snapshot: Snapshot,
    wirings: Sequence[Wiring],
    documents: Sequence[Documents],
    schemas: Catalogue,
    other_engine: bool,
) -> Reach:
    given = (found.value for side in documents for found, _ in side.compositions)
    steps = of_steps((*given, *snapshot.compositions, *snapshot.revisions), "step")
    if unknown := options.stand_ins.keys() - steps:
        raise FunctionError(f"--skip-step: no Composition has a step {quoted(min(unknown))}")
    history, schemas = Revisions(snapshot), read_schemas(options.schemas, schemas)
    policies, has_cluster = read_policies(options.policies, snapshot.of_kind), bool(options.snapshot)
    before = Side(snapshot, history, wirings[0], policies, is_old=True)
    after = Side(snapshot, history, wirings[1], policies, is_old=False, has_cluster=has_cluster)
    before.apply(documents[0], schemas)
    after.apply(documents[1], schemas)
    return Reach(before, after, other_engine)


def _names(documents: Documents) -> set[str]:
    return {found.ref.name for found, _ in documents.compositions}


def _gaps(new: Side, xrs: Sequence[ObjectPlan], *, has_snapshot: bool) -> Iterator[str]:
    for name in sorted(new.given.keys() - {plan.composition for plan in xrs}):
        yield f"no XR{' in the snapshot' * has_snapshot} uses the Composition {quoted(name)}"
    written = (
        each.ref for plan in xrs for each in plan.changes if each.key and each.action != "delete" and not each.refused
    )
    types = {(ref.api_version, ref.kind) for ref in written if ref.kind}
    types &= new.snapshot.types if has_snapshot else types  # The others are UNKNOWN.
    if unknown := sorted(" ".join(each) for each in types if not new.platform.kind(*each).is_known):
        yield f"whether the API server takes {listed(unknown)} was not checked, for lack of a CRD; --schemas takes it"


def _doubt_functions(new: Side, xrs: Sequence[ObjectPlan]) -> None:
    """Mark as unknown a call of a Function that is neither given nor called today. The snapshot lists none."""
    known, used = _called(new.history.revisions) | new.given_functions, {plan.composition for plan in xrs}
    for plan in new.documents:
        revision = new.given.get(plan.ref.name) if plan.ref.kind == "Composition" and plan.ref.name in used else None
        if revision and (added := _called([revision]) - known):
            plan.doubt(
                f"the snapshot has no Functions to tell whether {listed(map(quoted, sorted(added)))} is installed; "
                "add function to what kubectl gets, or give it with --functions"
            )


def _called(revisions: Iterable[Revision]) -> set[str]:
    return of_steps((each.definition for each in revisions), "functionRef", "name")
