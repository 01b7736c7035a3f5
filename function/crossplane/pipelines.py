"""Compositions and Operations, and which Composition an XR gets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import Field

from function.common.errors import FunctionError
from function.common.input_models import Entries, Foreign, validate_field
from function.common.wording import listed, quoted
from function.objects.kubernetes import meta, type_of
from function.objects.values import Object, dig, text_at

OPERATION_KINDS = ("Operation", "CronOperation", "WatchOperation")


class ObjectReference(Foreign):
    name: str
    namespace: str = ""


class TypeReference(Foreign):
    api_version: str
    kind: str


class Credential(Foreign):
    name: str
    source: str = "Secret"
    secret_ref: ObjectReference | None = None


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
    function_ref: ObjectReference
    input: Object | None = None
    credentials: Entries[Credential] = Field(default_factory=list)
    requirements: Requirements = Requirements()


class _PipelineSpec(Foreign):
    pipeline: Entries[Step] = Field(default_factory=list)


@dataclass(frozen=True)
class Pipeline:
    """A Composition, a revision of one, or an Operation."""

    definition: Object
    steps: tuple[Step, ...]

    @property
    def name(self) -> str:
        """A revision goes by its Composition's name."""
        label = text_at(self.definition, "metadata", "labels", "crossplane.io/composition-name")
        return label if self.definition["kind"] == "CompositionRevision" else meta(self.definition, "name")


def parse_pipeline(definition: Object, place: str) -> Pipeline:
    template = template_path(definition)
    subject = ": ".join((place, *template[1:]))
    steps = validate_field(_PipelineSpec, dig(definition, *template) or {}, "spec", subject).pipeline
    if not has_pipeline(definition):
        raise FunctionError(f"{place}: only a pipeline can be rendered, and this Composition has spec.mode Resources")
    if not steps:
        raise FunctionError(f"{place}: spec.pipeline has no steps")
    return Pipeline(definition, tuple(steps))


def has_pipeline(definition: Object) -> bool:
    mode, steps, resources = (dig(definition, "spec", name) for name in ("mode", "pipeline", "resources"))
    return mode != "Resources" and bool(steps or not resources)


def template_path(definition: Object) -> tuple[str, ...]:
    """Return the way to the object whose `spec` holds the pipeline."""
    return ("spec", "operationTemplate") if definition["kind"] in OPERATION_KINDS[1:] else ()


def is_operation(resource: Object) -> bool:
    return resource["kind"] in OPERATION_KINDS and resource["apiVersion"].startswith("ops.crossplane.io/")


def composed_type(composition: Object) -> tuple[str, str]:
    return type_of(dig(composition, "spec", "compositeTypeRef"))


def machinery(xr: Object | None, *path: str) -> object:
    """Return one of Crossplane's own fields in an XR's spec, wherever its layout has them."""
    modern = dig(xr, "spec", "crossplane", *path)
    return dig(xr, "spec", *path) if modern is None else modern


def as_machinery(fields: Object, legacy: bool) -> Object:
    """Return the part of an XR that has these of Crossplane's own fields."""
    return {"spec": fields if legacy else {"crossplane": fields}}


def match_labels(selector: object) -> Object:
    wanted = dig(selector, "matchLabels")
    return wanted if isinstance(wanted, dict) else {}


def choose_composition(xr: Object, candidates: Sequence[Object], *, default: str = "", enforced: str = "") -> Object:
    """Choose among the Compositions of the XR's type as Crossplane does, but refuse where it would pick at random.

    A lone one is taken whatever name the XR gives: a Composition under test is often named otherwise.
    """
    labels = match_labels(machinery(xr, "compositionSelector"))
    name = enforced or machinery(xr, "compositionRef", "name") or ("" if labels else default)
    names = listed(quoted(meta(each, "name")) for each in candidates)
    if name and len(candidates) > 1:
        chosen = [each for each in candidates if meta(each, "name") == name]
        if not chosen:
            raise FunctionError(f"the XR is to use the Composition {quoted(name)}, which is not among {names}")
        return chosen[-1]
    chosen = [each for each in candidates if not any(_lacking(each, labels))]
    if not chosen:
        wanted = listed({label: None for each in candidates for label in _lacking(each, labels)})
        raise FunctionError(f"compositionSelector wants the label {wanted}, and no Composition has all: found {names}")
    if len(chosen) > 1:
        raise FunctionError(
            f"the XR could use any of the Compositions {listed(quoted(meta(each, 'name')) for each in chosen)}; "
            "give it a compositionRef or a compositionSelector, or its XRD a defaultCompositionRef"
        )
    return chosen[0]


def _lacking(composition: Object, labels: Object) -> Iterator[str]:
    return (f"{key}={value}" for key, value in labels.items() if dig(composition, "metadata", "labels", key) != value)
