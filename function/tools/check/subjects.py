"""Finds the Compositions to check, each with its XRD and its examples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from function.checking.subject import Subject
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.claims import xr_for
from function.crossplane.pipelines import composed_type, parse_pipeline
from function.fn import Function
from function.objects.kubernetes import meta, type_of
from function.objects.values import Object, dig, merge_patch, text_at
from function.schemas.catalogue import XRD_KIND
from function.schemas.validation import admit
from function.schemas.xrd import Xrd
from function.workspace.documents import Found, read_objects
from function.workspace.jobs import Inputs, Job, Workspace
from function.workspace.projects.layout import PROJECT_FILES, find_project


class Candidate:
    """A Composition that has been found, and that may yet turn out not to be checkable."""

    def __init__(
        self, inputs: Inputs, found: Found, examples: Sequence[Found], all_steps: set[str], *, named: bool
    ) -> None:
        """`all_steps` are those of every Composition in the run: a step to skip need only be in one of them."""
        self._all_steps = all_steps
        self.name, self.file = meta(found.value, "name"), Path(str(inputs.composition))
        self._inputs, self._found, self._examples, self._named = inputs, found, examples, named

    def subject(self, function: Function) -> Subject:
        workspace, xr_type = Workspace(self._inputs), composed_type(self._found.value)
        if (
            not workspace.catalogue.xrd(*xr_type)
            and not self._inputs.xrd
            and (beside := _xrd_beside(self.file, xr_type))
        ):
            workspace = Workspace(replace(self._inputs, xrd=beside))
        pipeline = parse_pipeline(self._found.value, str(self.file))
        absent = self._all_steps - {step.step for step in pipeline.steps}
        stand_ins = {name: each for name, each in workspace.wiring.stand_ins.items() if name not in absent}
        wiring = replace(workspace.wiring, position=self._found.position, stand_ins=stand_ins)
        job = Job(pipeline, wiring, None, workspace.store, workspace.context, any_scope=True)
        xrd, wanted = workspace.catalogue.xrd(*xr_type), " ".join(xr_type)
        if xrd and not workspace.catalogue.find(*xr_type):
            raise FunctionError(f"{xrd.place}: the XRD has no version for {wanted}, which {quoted(self.name)} composes")
        if not xrd and self._inputs.xrd:
            raise FunctionError(f"{self._inputs.xrd}: found no CompositeResourceDefinition for {wanted}")
        subject = Subject.of(workspace, job, function)
        examples = list(self._xrs(subject))
        if not xrd and not examples:
            raise FunctionError(f"{self.file}: no XRD for {wanted}; give --xrd, or XRs of that type with --example")
        return replace(subject, examples=examples)

    def _xrs(self, subject: Subject) -> Iterator[Object]:
        xrd, (api_version, kind) = subject.xrd, subject.xr_type
        for place, given, _ in self._examples:
            xr = xr_for(given, kind) if xrd and type_of(given) == (api_version, xrd.claim_kind) else given
            if type_of(xr) != subject.xr_type or not meta(xr, "name"):
                continue
            xr = {key: value for key, value in xr.items() if key != "status"}
            if xrd:  # As kubectl and the API server would have it.
                namespace = (meta(xr, "namespace") or "default") if xrd.scope == "Namespaced" else None
                xr = merge_patch(xr, {"metadata": {"namespace": namespace}})
            violations = admit(subject.kind, xr).violations if subject.kind else []
            if violations and self._named:
                raise FunctionError(f"{place}: the XRD refuses this example: {violations[0]}")
            if not violations:
                yield xr


def candidates(inputs: Inputs, examples: Sequence[Path]) -> list[Candidate]:
    """Return the Compositions of the file that the inputs name, or else of the project."""
    named = inputs.composition
    start = named if isinstance(named, Path) else Path()
    project = find_project(start)
    if start.is_dir() and not project and not named:
        raise FunctionError(f"give a COMPOSITION, or run this in a project, which has {' or '.join(PROJECT_FILES)}")
    if not start.is_dir():
        files = [start]
    else:
        is_root = project and (not named or start.resolve() == project.root.resolve())
        every = project.yaml_files("apis") if project and is_root else sorted(start.glob("*.y*ml"))
        files = [file for file in every if any(each.value["kind"] == "Composition" for each in _objects(file))]
    given = [found for path in examples for found in read_objects(path)]
    if project and not examples:
        given = [found for file in project.yaml_files("examples") for found in _objects(file)]
    # The Compositions of a folder may be for each other's nested XRs. A project's are found without being named.
    beside = files if start.is_dir() and not project else []
    shared: dict[str, Any] = {"compositions": [*inputs.compositions, *beside], "skipped": list(inputs.stand_ins)}
    found = [
        (own, composition)
        for own in (replace(inputs, composition=file, validate=True, **shared) for file in files)
        for composition in Workspace(replace(own, schemas=(), validate=False)).compositions
    ]
    if not found:
        raise FunctionError(f"{named or (project and project.folder('apis'))}: found no Composition")
    nested = [each for path in inputs.compositions for each in read_objects(path)]
    pipelines = (dig(each.value, "spec", "pipeline") for each in (*(each for _, each in found), *nested))
    steps = {text_at(step, "step") for pipeline in pipelines if isinstance(pipeline, list) for step in pipeline}
    return [Candidate(own, composition, given, steps, named=bool(examples)) for own, composition in found]


def _xrd_beside(composition: Path, xr_type: tuple[str, str]) -> Path | None:
    for file in sorted(composition.parent.glob("*.y*ml")):
        xrds = (Xrd.of(each.value, "") for each in _objects(file) if each.value["kind"] == XRD_KIND)
        if any((xrd.group, xrd.kind) == (xr_type[0].rpartition("/")[0], xr_type[1]) for xrd in xrds):
            return file
    return None


def _objects(file: Path) -> list[Found]:
    """Read a file that nobody named, and that may be anything."""
    try:
        return read_objects(file)
    except FunctionError:
        if b"kind: Composition\n" in file.read_bytes().replace(b"\r", b""):
            raise
        return []
