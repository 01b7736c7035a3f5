"""Finds the Compositions to check, each with its XRD and its examples."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from function.checking.subject import Subject
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.claims import xr_for
from function.crossplane.pipelines import composed_type
from function.fn import Function
from function.objects.kubernetes import Ref, meta, type_of
from function.objects.values import Object, merge_patch, without
from function.schemas.catalogue import XRD_KIND
from function.schemas.validation import admit
from function.schemas.xrd import Xrd
from function.workspace.definitions import of_steps
from function.workspace.documents import Found, read_objects, values_in
from function.workspace.folders import Folder
from function.workspace.inputs import Inputs
from function.workspace.jobs import Workspace
from function.workspace.projects.layout import PROJECT_FILES, find_project


@dataclass(frozen=True)
class Candidate:
    """A Composition that has been found, and that may yet turn out not to be checkable."""

    inputs: Inputs
    found: Found
    examples: Sequence[Found]
    are_examples_named: bool
    """Whether the user gave them, so that one which the XRD refuses is an error."""
    folder: Folder | None

    @property
    def name(self) -> str:
        return meta(self.found.value, "name")

    @property
    def file(self) -> Path:
        return Path(str(self.inputs.composition))

    def subject(self, function: Function) -> Subject:
        workspace, xr_type = Workspace(self.inputs), composed_type(self.found.value)
        has_xrd = workspace.catalogue.xrd(*xr_type) or self.inputs.xrd
        if not has_xrd and (beside := _nearest_xrd(self.file, xr_type, self.folder)):
            workspace = Workspace(replace(self.inputs, xrd=beside))
        job = workspace.job_of(self.found)
        xrd, wanted = workspace.catalogue.xrd(*xr_type), " ".join(xr_type)
        if xrd and not workspace.catalogue.find(*xr_type):
            raise FunctionError(f"{xrd.place}: the XRD has no version for {wanted}, which {quoted(self.name)} composes")
        if not xrd and self.inputs.xrd:
            raise FunctionError(f"{self.inputs.xrd}: found no CompositeResourceDefinition for {wanted}")
        subject = Subject.of(workspace, job, function)
        examples = list(self._xrs(subject))
        if not xrd and not examples:
            raise FunctionError(f"{self.file}: no XRD for {wanted}; give --xrd, or XRs of that type with --example")
        return replace(subject, examples=examples)

    def _xrs(self, subject: Subject) -> Iterator[Object]:
        xrd, (api_version, kind) = subject.xrd, subject.xr_type
        kinds = [kind, xrd.claim_kind] if xrd and xrd.claim_kind else [kind]
        around = [one for each in kinds for one in self.folder.objects(each)] if self.folder else []
        for place, given, _ in self.examples or around:
            xr = xr_for(given, kind) if xrd and type_of(given) == (api_version, xrd.claim_kind) else given
            if type_of(xr) != subject.xr_type or not meta(xr, "name"):
                continue
            xr = without(xr, "status")
            if xrd:  # As kubectl and the API server would have it.
                namespace = (meta(xr, "namespace") or "default") if xrd.scope == "Namespaced" else None
                xr = merge_patch(xr, {"metadata": {"namespace": namespace}})
            violations = admit(subject.kind, xr).violations if subject.kind else []
            if violations and self.are_examples_named:
                raise FunctionError(f"{place}: the XRD refuses this example: {violations[0]}")
            if not violations:
                yield xr


def candidates(inputs: Inputs, examples: Sequence[Path], only: Callable[[str], bool] | None = None) -> list[Candidate]:
    """Return the Compositions of the file or the folder that the inputs name, or else of the project.

    `only` says by name which are wanted. The others are then left alone, and may be broken.
    """
    named = inputs.composition
    start = named if isinstance(named, Path) else Path()
    project = find_project(start)
    if start.is_dir() and not project and not named:
        raise FunctionError(
            f"give a COMPOSITION or a folder, or run this in a project, which has {' or '.join(PROJECT_FILES)}"
        )
    is_root = project and start.is_dir() and (not named or start.resolve() == project.root.resolve())
    folder = Folder(start) if start.is_dir() and not (is_root and only is None) else None
    if folder:
        files = folder.files_with("Composition")
        if only is not None:
            files = _files_of(each for each in folder.objects("Composition") if only(meta(each.value, "name")))
    else:
        files = list(project.yaml_files("apis")) if project and is_root else [start]
    if start.is_dir():
        files = [file for file in files if any(each.value["kind"] == "Composition" for each in _objects(file))]
    given = [found for path in examples for found in read_objects(path)]
    if project and not examples:
        given = [found for file in project.yaml_files("examples") for found in _objects(file)]
    # The Compositions of a folder may be for each other's nested XRs. A project's are found without being named.
    beside = _files_of([*folder.objects("Composition"), *folder.objects(XRD_KIND)]) if folder and not project else []
    skipped = [*inputs.stand_ins, *inputs.skipped]
    shared: dict[str, Any] = {"compositions": [*inputs.compositions, *beside], "skipped": skipped}
    found = [
        (own, composition)
        for own in (replace(inputs, composition=file, validate=True, **shared) for file in files)
        for composition in Workspace(replace(own, schemas=(), validate=False)).compositions
        if only is None or only(meta(composition.value, "name"))
    ]
    if not found and only is None:
        raise FunctionError(f"{named or (project and project.folder('apis'))}: found no Composition")
    steps = of_steps([*(each.value for _, each in found), *values_in(inputs.compositions)], "step")
    # A step to skip need only be in one Composition of the run.
    unknown = {name: each for name, each in inputs.stand_ins.items() if name not in steps}
    return [Candidate(replace(own, stand_ins=unknown), each, given, bool(examples), folder) for own, each in found]


def _files_of(found: Iterable[Found]) -> list[Path]:
    return list(dict.fromkeys(each.position.path for each in found if each.position))


def _nearest_xrd(composition: Path, xr_type: tuple[str, str], folder: Folder | None) -> Path | None:
    """Look in the folder that is being checked, or else beside the Composition."""
    beside = (each for file in sorted(composition.parent.glob("*.y*ml")) for each in _objects(file))
    wanted = Ref.to(*xr_type).group_kind
    files = _files_of(
        each
        for each in (folder.objects(XRD_KIND) if folder else beside)
        if each.value["kind"] == XRD_KIND and ((xrd := Xrd.of(each.value, "")).group, xrd.kind) == wanted
    )
    return min(files, key=lambda file: os.path.relpath(file, composition.parent).count(os.sep), default=None)


def _objects(file: Path) -> list[Found]:
    """Read a file that nobody named, and that may be anything."""
    try:
        return read_objects(file)
    except FunctionError:
        if b"kind: Composition\n" in file.read_bytes().replace(b"\r", b""):
            raise
        return []
