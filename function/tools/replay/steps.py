"""Chooses the step that answers a recorded request: the program as it was recorded, or a local one."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.recording import Recording
from function.common import yamlio
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane.pipelines import (
    Pipeline,
    choose_composition,
    composed_type,
    is_operation,
    machinery,
    parse_pipeline,
)
from function.objects.kubernetes import labels, meta, type_of
from function.objects.structs import to_dict
from function.objects.values import Object, merge_patch
from function.sources.locations import is_inline, redacted
from function.workspace.definitions import compositions_in
from function.workspace.documents import Found, read_objects
from function.workspace.projects.layout import find_project
from function.workspace.runners import KCL, Wiring, identify

SECRETS_NAMESPACE = "recorded"


@dataclass(frozen=True)
class ReplayedStep:
    """The step that gets the recorded request, in its pipeline."""

    file: Path
    """The Composition or Operation."""
    pipeline: Pipeline
    index: int
    wiring: Wiring
    packages: dict[str, Path] = field(default_factory=dict)
    """Recorded dependencies, by import name."""


def from_recording(recording: Recording, folder: Path, source: str | None) -> ReplayedStep:
    """Write a pipeline for the call into the folder. With a `source`, nothing of the recorded program is used."""
    req, packages, base = recording.as_request(), {}, folder.parent
    given = to_dict(req.input)
    if source and os.path.exists(source):  # noqa: PTH110 - Path raises on what is too long to be one.
        source = f"./{os.path.relpath(Path(source).resolve(), base.resolve())}"
    elif source and (is_inline(source) or source.startswith(("/", "."))):
        raise FunctionError(f"--source {redacted(source)}: no such file or folder")
    elif not source:
        packages = {name: _lay(folder / "packages" / name, files) for name, files in recording.packages.items()}
        if recording.source:
            # Without one, KCL would look for the package's top in the folders above.
            _lay(folder / "program", {"kcl.mod": ""} | recording.files)
            source = f"./{Path(folder.name, 'program', recording.source)}"
    if source:
        given = merge_patch(given, {"spec": {"source": source, "files": None}})
    file = folder / ("composition.yaml" if has_xr(req) else "operation.yaml")
    file.write_bytes(yamlio.dump([_definition(req, given)]).encode())
    (found,) = read_objects(file)
    pipeline = parse_pipeline(found.value, str(file))
    return ReplayedStep(file, pipeline, len(pipeline.steps) - 1, Wiring(base=base), packages)


def from_file(req: pb.RunFunctionRequest, file: Path, step: str | None) -> ReplayedStep:
    found = _for_request(req, file)
    pipeline = parse_pipeline(found.value, str(file))
    wiring = Wiring(found.position, project=find_project(file), as_deployed=True)
    names = {each.step: index for index, each in enumerate(pipeline.steps) if identify(each, wiring) == KCL}
    if not names:
        raise FunctionError(f"{file}: no step runs KCL")
    if step not in names and (step or len(names) > 1):
        raise FunctionError(f"{file}: name one of its KCL steps with --step: {listed(map(quoted, names))}")
    return ReplayedStep(file, pipeline, names[step or next(iter(names))], wiring)


def has_xr(req: pb.RunFunctionRequest) -> bool:
    return bool(req.observed.composite.resource.fields)


def _for_request(req: pb.RunFunctionRequest, file: Path) -> Found:
    found = read_objects(file)
    if not has_xr(req):
        if len(found) != 1 or not is_operation(found[0].value):
            raise FunctionError(f"{file}: the recorded call is an Operation's, and this is none")
        return found[0]
    xr = to_dict(req.observed.composite.resource)
    candidates = [each for each in compositions_in(found, file) if composed_type(each.value) == type_of(xr)]
    if not candidates:
        raise FunctionError(f"{file}: no Composition there is for the recorded XR, a {' '.join(type_of(xr))}")
    chosen = choose_composition(xr, [each.value for each in candidates])
    return next(each for each in candidates if each.value is chosen)


def _lay(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        yamlio.write_text(folder / name, text)
    return folder


def _definition(req: pb.RunFunctionRequest, given: Object) -> Object:
    """Make a pipeline whose step asks for the credentials and resources that it got. A request does not say how."""
    step: Object = {"step": "recorded", "functionRef": {"name": "function-kcl"}, "input": {"kind": "KCLInput"} | given}
    for name in sorted(req.credentials):
        secret = {"source": "Secret", "secretRef": {"namespace": SECRETS_NAMESPACE, "name": name}}
        step.setdefault("credentials", []).append({"name": name} | secret)
    for name, answer in sorted(req.required_resources.items()):
        if found := [to_dict(each.resource) for each in answer.items]:
            wanted = step.setdefault("requirements", {"requiredResources": []})["requiredResources"]
            wanted.append({"requirementName": name} | _selector(found))
    xr = to_dict(req.observed.composite.resource)
    earlier = [{"step": "earlier", "functionRef": {"name": "earlier-functions"}}] if req.desired.ByteSize() else []
    spec: Object = {"mode": "Pipeline", "pipeline": [*earlier, step]}
    if xr:
        spec["compositeTypeRef"] = dict(zip(("apiVersion", "kind"), type_of(xr), strict=True))
    return {
        "apiVersion": "apiextensions.crossplane.io/v1" if xr else "ops.crossplane.io/v1alpha1",
        "kind": "Composition" if xr else "Operation",
        "metadata": {"name": machinery(xr, "compositionRef", "name") or "recorded"},
        "spec": spec,
    }


def _selector(found: list[Object]) -> Object:
    first, *others = found
    shared = {key: text for key, text in labels(first).items() if all(labels(o).get(key) == text for o in others)}
    is_in_one = meta(first, "namespace") and all(meta(each, "namespace") == meta(first, "namespace") for each in others)
    return (
        dict(zip(("apiVersion", "kind"), type_of(first), strict=True))
        | ({"matchLabels": shared} if others else {"name": meta(first, "name")})
        | ({"namespace": meta(first, "namespace")} if is_in_one else {})
    )
