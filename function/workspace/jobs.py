"""From the files that a user names to jobs: everything that the model needs for one XR or Operation."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.wording import listed
from function.crossplane.builtin.stand_in import StandIn
from function.crossplane.claims import xr_for
from function.crossplane.composite import check_scopes, reconcile
from function.crossplane.operation import operate, watching
from function.crossplane.pipelines import Pipeline, choose_composition, composed_type, is_operation, parse_pipeline
from function.crossplane.rendered import Observed, Rendered
from function.crossplane.revisions import Compositions, Revision
from function.crossplane.world import Store, World
from function.fn import Function
from function.objects.kubernetes import KEY_ANNOTATION, annotations, meta, type_of, with_metadata
from function.objects.values import Object
from function.outcome import Outcome
from function.schemas.catalogue import XRD_KIND, Catalogue
from function.schemas.xrd import Xrd
from function.simulator.platform import Platform
from function.simulator.simulation import Simulation
from function.simulator.store import ObjectStore
from function.workspace import definitions
from function.workspace.admission import admitted, as_reconciled
from function.workspace.documents import Found, read_objects, read_one, values_in
from function.workspace.fixtures import ObservedResources
from function.workspace.functions import LocalFunctions
from function.workspace.inputs import Inputs
from function.workspace.policies import read_policies
from function.workspace.projects.layout import Project, find_project
from function.workspace.projects.schemas import add_apis, schemas_for
from function.workspace.runners import Wiring, may_be_embedded, runners_for
from function.workspace.schemas import read_schemas


@dataclass(frozen=True)
class Job:
    """One XR or Operation, with its pipeline and all that the pipeline can read."""

    pipeline: Pipeline
    wiring: Wiring
    state: Observed | None
    """None for an Operation."""
    world: World
    context: Object = field(default_factory=dict)
    any_scope: bool = True
    """Let a namespaced XR compose cluster-scoped resources, as Crossplane's CLI does."""

    def with_wiring(self, **changes: Any) -> Self:
        return replace(self, wiring=replace(self.wiring, **changes))

    def run(self, function: Function, on_outcome: Callable[[Outcome], None] = lambda _: None) -> Rendered:
        """Run the pipeline once, and write nothing. `on_outcome` sees how each call of KCL went."""
        runners = runners_for(self.pipeline, self.wiring, function, on_outcome)
        if not (state := self.state):
            return operate(self.pipeline, runners, self.world, self.context)
        # A cluster holds the XR and its resources already.
        world = Store([*state.composed.values(), state.xr], self.world) if isinstance(self.world, Store) else self.world
        rendered = reconcile(state, self.pipeline, runners, world, self.context)
        if not self.any_scope:
            check_scopes(rendered)
        return rendered


class Workspace:
    """The content of the inputs' files, read and checked once."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        given = read_objects(inputs.subject) if inputs.subject else []
        self._subjects = definitions.subjects_in(given, inputs.subject) if inputs.subject else []
        self.operation = next((each for each in self._subjects if is_operation(each.value)), None)
        inputs.check(is_operation=bool(self.operation))
        # On the command line, an Operation's FUNCTIONS stand where an XR's COMPOSITION does.
        path = None if self.operation else inputs.composition
        functions = inputs.functions or (inputs.composition if self.operation else None)
        beside = read_objects(path) if path else []
        self.compositions = definitions.compositions_in(beside, path, follows_xr=bool(given)) if path else []
        known = _xrds_in([*(read_objects(inputs.xrd) if inputs.xrd else ()), *beside, *given])
        self.catalogue = read_schemas(() if inputs.tested else inputs.schemas, known)
        self.policies = read_policies(inputs.policies)
        self.store = Store(values_in((*inputs.required, *inputs.credentials)), self.catalogue)
        self.context = {key: yamlio.read_one(file) for key, file in inputs.context_files.items()} | inputs.context
        self.wiring = Wiring(
            functions=definitions.load_functions(functions) if isinstance(functions, Path) else {},
            annotations=inputs.annotations,
            base=inputs.base,
            stand_ins=inputs.stand_ins,
            like=inputs.like,
            engine=inputs.default_engine,
            schemas=inputs.schemas,
        )
        self._join_project([self.operation] if self.operation else self.compositions)
        self._observed = [found for origin in inputs.observed for found in read_objects(origin)]

    @cached_property
    def project(self) -> Project | None:
        """The project round the files. It is read late, so a broken one fails no Composition that stands alone."""
        start = self.inputs.subject if self.operation else self.inputs.composition
        return self.inputs.tested or (find_project(start) if isinstance(start, Path) else None)

    def platform(self, function: Function, *, validate: bool = True) -> Platform:
        """Return what the files install. Make it once for all simulations, as it remembers verdicts."""
        compositions = Compositions((each.value for each in self._all_compositions.values()), self._revisions())
        catalogues = [self.catalogue, _xrds_in(self._more)]
        platform = Platform(catalogues, compositions, enforce=False, validate=validate, policies=self.policies)
        if project := self.project if self.inputs.validate and validate else None:
            schemas = schemas_for(function, project, self.inputs.schemas)
            return replace(platform, catalogues=[*platform.catalogues, schemas.catalogue], find_more=schemas.find)
        return platform

    def simulation(
        self, job: Job, function: Function, on_outcome: Callable[[Outcome], None], platform: Platform
    ) -> Simulation:
        """Return a cluster that has the job's XR or Operation, and has not yet run it."""
        functions = LocalFunctions(function, partial(self._wiring_in, job), on_outcome)
        simulation = Simulation(ObjectStore(platform, job.world), functions, job.context)
        if job.state:
            simulation.add(job.state, job.pipeline)
        else:
            simulation.operation = job.pipeline
        return simulation

    @property
    def stood_in(self) -> list[str]:
        """The steps that do not run."""
        skipped = (name for name in self.inputs.skipped if self.inputs.xr or name in self._all_steps)
        return list(dict.fromkeys([*self.wiring.stand_ins, *skipped]))

    def subjects(self) -> list[Object]:
        """Return the Operation, or the XRs and claims that a Composition is for; failing that, all that might be."""
        return self._composable or [each.value for each in self._subjects]

    def passed_over(self) -> list[Object]:
        others = [each.value for each in self._subjects if not self._candidates(self._as_xr(each.value))]
        return others if self._composable else []

    def jobs(self) -> Iterator[Job]:
        return map(self.job, self.subjects())

    def only_subject(self) -> Object:
        first, *others = subjects = self.subjects()
        if others:
            raise FunctionError(f"{self.inputs.subject}: expected one XR, found {definitions.describe(subjects)}")
        return first

    def job(self, subject: Object) -> Job:
        """Return the job for the Operation, or for any XR or claim. Raise RejectedError if its XRD refuses it."""
        if self.operation:
            return self._operation_job(self.operation)
        place = self.inputs.subject or "the XR"
        if not meta(subject, "name"):
            raise FunctionError(f"{place}: the XR has no metadata.name")
        xr = self._as_xr(subject)
        xrd = self.catalogue.xrd(*type_of(xr))
        composition = self._composition(xr, xrd, place)
        job = self.job_of(composition)
        if self.inputs.tested:
            from function.schemas.defaulting import defaulted  # A render with no schema does not load the validator.

            kind = self.catalogue.find(*type_of(xr))
            xr = defaulted(kind.root, xr) if kind else xr
            observed = {str(annotations(each.value).get(KEY_ANNOTATION, "")): each.value for each in self._observed}
        else:
            named = self.inputs.xrd if isinstance(self.inputs.xrd, Path) else None
            xr = admitted(xr, self.catalogue, place, named, self.policies, strict=self.inputs.validate)
            xr = as_reconciled(xr, self.catalogue, composed_type(composition.value)[0], place)
            observed = self._observed_resources.of(xr)
        # An XRD that merely stands in one of the files leaves the layout as Crossplane's CLI prints it.
        legacy = bool(xrd and xrd.legacy and (self.inputs.xrd or xr["kind"] != subject["kind"]))
        return replace(job, state=Observed(xr, observed, legacy))

    def job_of(self, definition: Found) -> Job:
        """Return the job of an Operation, or of a Composition that has no XR yet."""
        pipeline = parse_pipeline(definition.value, definition.file)
        stand_ins = self._stand_ins_in(pipeline)
        # A stand-in goes for each pipeline that has its step. One that none has stays, to be reported as a mistake.
        stand_ins |= {
            name: each
            for name, each in self.wiring.stand_ins.items()
            if name not in stand_ins and name not in self._all_steps
        }
        wiring = replace(self.wiring, position=definition.position, stand_ins=stand_ins)
        return Job(pipeline, wiring, None, self.store, self.context)

    @cached_property
    def _composable(self) -> list[Object]:
        return [each.value for each in self._subjects if self._candidates(self._as_xr(each.value))]

    @cached_property
    def _observed_resources(self) -> ObservedResources:
        return ObservedResources(self._observed, list(map(self._as_xr, self.subjects())), self.store)

    @cached_property
    def _more(self) -> list[Found]:
        """What may define nested XRs: the files that were named for that, and the project's APIs."""
        found = [each for path in self.inputs.compositions for each in _definitions(path)]
        with suppress(FunctionError):  # A broken file elsewhere in the project fails no XR that does without it.
            for file in self.project.yaml_files("apis") if self.project else ():
                with suppress(FunctionError):
                    found += read_objects(file)
        return found

    @cached_property
    def _all_compositions(self) -> dict[str, Found]:
        """The named and the nested Compositions, by name. Of two alike, the one that was named first counts."""
        found = (*self.compositions, *(each for each in self._more if each.value["kind"] == "Composition"))
        return {meta(each.value, "name"): each for each in reversed(found)}

    def _revisions(self) -> list[Revision]:
        return [
            Revision(name, "", each.value, partial(parse_pipeline, each.value, each.file))
            for name, each in self._all_compositions.items()
        ]

    @cached_property
    def _all_steps(self) -> set[str]:
        return {step.step for each in self._all_compositions.values() for step in definitions.steps_in(each)}

    def _wiring_in(self, job: Job, pipeline: Pipeline) -> Wiring:
        """Return what runs the job's own pipeline, or that of an XR in it."""
        wiring = job.wiring
        if pipeline is job.pipeline:
            return wiring
        calls_project = not wiring.project and any(may_be_embedded(step, wiring) for step in pipeline.steps)
        return replace(
            wiring,
            position=self._all_compositions[pipeline.name].position,
            stand_ins=self._stand_ins_in(pipeline),
            project=self.project if calls_project else wiring.project,
        )

    def _stand_ins_in(self, pipeline: Pipeline) -> dict[str, StandIn]:
        stand_ins = dict.fromkeys(self.inputs.skipped, StandIn()) | dict(self.wiring.stand_ins)
        return {step.step: stand_ins[step.step] for step in pipeline.steps if step.step in stand_ins}

    def _join_project(self, pipelines: Sequence[Found]) -> None:
        """Take in the project and its XRDs, for a pipeline that calls its functions or that is validated."""
        steps = [
            step for each in pipelines for step in definitions.steps_in(each) if may_be_embedded(step, self.wiring)
        ]
        if (steps or self.inputs.validate) and (project := self.project):
            self.wiring = replace(self.wiring, project=project)
            is_called = any(step.function_ref.name in project.functions for step in steps)
            if (is_called or self.inputs.validate) and not self.inputs.tested:
                add_apis(self.catalogue, project)

    def _operation_job(self, operation: Found) -> Job:
        job = self.job_of(operation)
        if not self.inputs.watched:
            return job
        watched = read_one(self.inputs.watched)
        return replace(job, pipeline=watching(job.pipeline, watched), world=Store([watched], self.store))

    def _as_xr(self, subject: Object) -> Object:
        xrd = self.catalogue.xrd(*type_of(subject))
        xr = xr_for(subject, xrd.kind) if xrd and subject["kind"] != xrd.kind else subject
        is_kept = not meta(xr, "namespace") or self.inputs.tested or self.store.namespaced(*type_of(xr))
        return xr if is_kept else with_metadata(xr, namespace="")

    def _candidates(self, xr: Object) -> list[Found]:
        """Return the Compositions for an XR. Crossplane reads any served version in the referenceable one."""
        types, xrd, kind = [type_of(xr)], self.catalogue.xrd(*type_of(xr)), self.catalogue.find(*type_of(xr))
        if xrd and kind and kind.served and not self.inputs.tested:
            types.append((f"{xrd.group}/{xrd.referenceable}", xrd.kind))
        found = ([each for each in self.compositions if composed_type(each.value) == type_] for type_ in types)
        return next(filter(None, found), [])

    def _composition(self, xr: Object, xrd: Xrd | None, place: object) -> Found:
        if not (candidates := self._candidates(xr)):
            types = dict.fromkeys(composed_type(each.value) for each in self.compositions)
            may_be_claim = not xrd and any(api_version == xr["apiVersion"] for api_version, _ in types)
            raise FunctionError(
                f"{place}: the XR is {' '.join(type_of(xr))}, but {self.inputs.composition} composes "
                f"{listed(map(' '.join, types))} (spec.compositeTypeRef)"
                + ("; a claim needs its XRD, from --xrd" if may_be_claim else "")
            )
        if self.inputs.tested and len(candidates) == 1:
            return candidates[0]
        preferred = {"default": xrd.default_composition, "enforced": xrd.enforced_composition} if xrd else {}
        try:
            read = xr | {"apiVersion": composed_type(candidates[0].value)[0]}
            chosen = choose_composition(read, [each.value for each in candidates], **preferred)
        except FunctionError as error:
            raise FunctionError(f"{place}: {error}") from None
        return next(each for each in candidates if each.value is chosen)


def load_job(inputs: Inputs) -> Job:
    """Return the job of inputs that hold one XR or Operation."""
    workspace = Workspace(inputs)
    return workspace.job(workspace.only_subject())


def _definitions(path: Path) -> list[Found]:
    found = [each for each in read_objects(path) if each.value["kind"] in ("Composition", XRD_KIND)]
    if not found:
        raise FunctionError(f"{path}: found no Composition or XRD")
    return found


def _xrds_in(found: Sequence[Found]) -> Catalogue:
    return Catalogue((each.file, each.value) for each in found if each.value["kind"] == XRD_KIND)
