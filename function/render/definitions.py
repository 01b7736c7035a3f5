"""Loads what is to be rendered: an XR, a Composition or an Operation, and the Functions that their steps name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from function.common import yamlio
from function.common.decoding import Entries, validate
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.objects.values import Object, dig
from function.render.objects import Foreign, Origin, check_object, meta, read_objects, type_of

OPERATION_KINDS = ("Operation", "CronOperation", "WatchOperation")
_ORDER = "the order is XR, COMPOSITION, FUNCTIONS"
_CROSSPLANE_GROUPS = ("apiextensions.crossplane.io/", "pkg.crossplane.io/", "ops.crossplane.io/")


class Reference(Foreign):
    name: str
    namespace: str = ""


class TypeReference(Foreign):
    api_version: str
    kind: str


class Credential(Foreign):
    name: str
    source: str = "Secret"
    secret_ref: Reference | None = None


class RequiredSchema(TypeReference):
    requirement_name: str


class RequiredResource(RequiredSchema):
    name: str | None = None
    namespace: str = ""
    match_labels: dict[str, str] = Field(default_factory=dict)


class Requirements(Foreign):
    required_resources: Entries[RequiredResource] = Field(default_factory=list)
    required_schemas: Entries[RequiredSchema] = Field(default_factory=list)


class Step(Foreign):
    step: str
    function_ref: Reference
    input: Object | None = None
    credentials: Entries[Credential] = Field(default_factory=list)
    requirements: Requirements = Requirements()


class _Spec(Foreign):
    pipeline: Entries[Step] = Field(default_factory=list)


class _Pipelined(Foreign):
    spec: _Spec


class Installed(NamedTuple):
    """What a Function object says about how to run it."""

    package: str = ""
    annotations: Mapping[str, object] = {}


@dataclass(frozen=True)
class Pipeline:
    """A Composition or an Operation."""

    definition: Object
    steps: tuple[Step, ...]
    path: Path
    text: str
    """The file, so that a failure can show its line."""
    document: int
    spec_path: tuple[str, ...]
    functions: Mapping[str, Installed] = field(default_factory=dict)
    annotations: Mapping[str, str] = field(default_factory=dict)
    """Set on every Function."""
    base: Path = Path()
    """Where to look first for a source that is a relative path."""


def load_xr(path: Origin) -> Object:
    """Return the file's XR, or its Operation."""
    found = read_objects(path)
    for _, resource in found:
        if is_operation(resource) and len(found) == 1:
            return resource
    candidates = [resource for _, resource in found if not resource["apiVersion"].startswith(_CROSSPLANE_GROUPS)]
    if found and not candidates:
        raise FunctionError(f"{path}: expected an XR, found {_kinds([r for _, r in found])}; {_ORDER}")
    if len(candidates) > 1:  # Examples often bring their Namespace or a Secret.
        candidates = [resource for resource in candidates if "." in resource["apiVersion"]] or candidates
    if len(candidates) != 1:
        raise FunctionError(f"{path}: expected one XR, found {_kinds(candidates)}")
    return candidates[0]


def is_operation(resource: Object) -> bool:
    return resource["kind"] in OPERATION_KINDS and resource["apiVersion"].startswith("ops.crossplane.io/")


def load_composition(path: Path, functions: Path | None = None) -> Pipeline:
    pipeline = _load_pipeline(path, ("Composition",), functions)
    validate(TypeReference, dig(pipeline.definition, "spec", "compositeTypeRef"), f"{path}: spec.compositeTypeRef")
    return pipeline


def load_operation(path: Path, functions: Path | None = None) -> Pipeline:
    return _load_pipeline(path, OPERATION_KINDS, functions)


def check_match(xr: Object, composition: Pipeline, place: object) -> None:
    """Refuse an XR for which Crossplane would never select this Composition."""
    if not meta(xr, "name"):
        raise FunctionError(f"{place}: the XR has no metadata.name")
    wanted = type_of(composition.definition["spec"]["compositeTypeRef"])
    if type_of(xr) != wanted:
        raise FunctionError(
            f"{place}: the XR is {' '.join(type_of(xr))}, but {composition.path} composes {' '.join(wanted)} "
            "(spec.compositeTypeRef)"
        )
    for parent in (dig(xr, "spec", "crossplane"), xr.get("spec")):
        labels = dig(parent, "compositionSelector", "matchLabels")
        for key, value in labels.items() if isinstance(labels, dict) else ():
            if dig(composition.definition, "metadata", "labels", key) != value:
                raise FunctionError(
                    f"{place}: compositionSelector wants the label {key}={value}, which {composition.path} lacks"
                )


def _load_pipeline(path: Path, kinds: tuple[str, ...], functions: Path | None) -> Pipeline:
    text = yamlio.read_text(path)
    documents = yamlio.parse(text, str(path))
    objects = [check_object(document.value, f"{path}: line {document.line}") for document in documents]
    matches = [document for document in documents if document.value["kind"] in kinds]
    if len(matches) != 1:
        hint = "" if matches or not objects else f"; {_ORDER}"
        raise FunctionError(f"{path}: expected one {kinds[0]}, found {_kinds(objects)}{hint}")
    definition = matches[0].value
    template = ("spec", "operationTemplate") if definition["kind"] in OPERATION_KINDS[1:] else ()
    steps = validate(_Pipelined, dig(definition, *template) or {}, ": ".join((str(path), *template[1:]))).spec.pipeline
    if dig(definition, "spec", "mode") == "Resources" or (not steps and dig(definition, "spec", "resources")):
        raise FunctionError(f"{path}: only a pipeline can be rendered, and this Composition has spec.mode Resources")
    if not steps:
        raise FunctionError(f"{path}: spec.pipeline has no steps")
    installed = _load_functions(functions) if functions else {}
    return Pipeline(definition, tuple(steps), path, text, matches[0].number, (*template, "spec"), installed)


def _load_functions(path: Path) -> dict[str, Installed]:
    objects = [resource for _, resource in read_objects(path)]
    functions = {
        meta(resource, "name"): Installed(
            str(dig(resource, "spec", "package") or ""), dig(resource, "metadata", "annotations") or {}
        )
        for resource in objects
        if resource["kind"] == "Function" and resource["apiVersion"].startswith("pkg.crossplane.io/")
    }
    if objects and not functions:
        raise FunctionError(f"{path}: expected Functions, found {_kinds(objects)}; {_ORDER}")
    return functions


def _kinds(objects: list[Object]) -> str:
    return listed(f"{resource['kind']} {quoted(meta(resource, 'name'))}" for resource in objects) or "an empty file"
