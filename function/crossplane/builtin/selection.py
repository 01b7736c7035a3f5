"""How function-extra-resources and function-environment-configs both pick resources: by name, or by labels."""

from typing import Literal, Self

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from pydantic import Field, model_validator

from function.common.errors import FunctionError
from function.common.input_models import Entries, Foreign, M, validate_field
from function.common.wording import quoted
from function.objects import fieldpath, structs
from function.objects.values import Object

ENVIRONMENT = "apiextensions.crossplane.io/environment"


class Policy(Foreign):
    resolution: Literal["Required", "Optional"] = "Required"


class Label(Foreign):
    key: str
    type: Literal["FromCompositeFieldPath", "FromEnvironmentFieldPath", "Value"] = "FromCompositeFieldPath"
    value: str | None = None
    value_from_field_path: str = ""
    from_field_path_policy: Literal["Required", "Optional"] = "Required"

    def resolve(self, req: fnv1.RunFunctionRequest) -> str | None:
        if self.type == "Value":
            if self.value is None:
                raise FunctionError(f"the label {quoted(self.key)} has the type Value but no value")
            return self.value
        if not self.value_from_field_path:
            raise FunctionError(f"the label {quoted(self.key)} needs valueFromFieldPath, or the type Value")
        is_xr = self.type == "FromCompositeFieldPath"
        source = structs.to_dict(req.observed.composite.resource) if is_xr else environment(req)
        value = fieldpath.value_at(source, parse_path(self.value_from_field_path))
        if isinstance(value, str):
            return value
        if self.from_field_path_policy == "Optional":
            return None
        raise FunctionError(
            f"cannot get value from field path {quoted(self.value_from_field_path)}: no string is there"
        )


class LabelSelector(Foreign):
    mode: Literal["Single", "Multiple"] = "Single"
    min_match: int = Field(default=0, ge=0)
    max_match: int | None = Field(default=None, ge=0)
    sort_by_field_path: str = ""
    match_labels: Entries[Label] = Field(default_factory=list)

    def narrow(self, found: list[Object], subject: str) -> list[Object]:
        if len(found) < self.min_match:
            raise FunctionError(f"{subject}: expected at least {self.min_match} resources, got {len(found)}")
        path = self.sort_by_field_path or "metadata.name"
        values = [fieldpath.value_at(resource, parse_path(path)) for resource in found]
        types = {float if type(value) is int else type(value) for value in values if value is not None}
        if types not in (set(), {str}, {float}):
            raise FunctionError(f"{subject}: cannot sort by {quoted(path)}, which must be all strings or all numbers")
        zero = "" if str in types else 0
        order = sorted(range(len(found)), key=lambda index: values[index] or zero)
        return [found[index] for index in order[: self.max_match]]


class Name(Foreign):
    name: str


class ResourceSource(Foreign):
    type: Literal["Reference", "Selector"] = "Reference"
    ref: Name | None = None
    selector: LabelSelector = LabelSelector()

    @model_validator(mode="after")
    def _check_reference(self) -> Self:
        if self.type == "Reference" and not self.ref:
            raise ValueError("needs ref.name, or the type Selector")
        return self

    @property
    def name(self) -> str | None:
        return self.ref.name if self.ref and self.type == "Reference" else None

    def ask(
        self, req: fnv1.RunFunctionRequest, api_version: str, kind: str, namespace: str = ""
    ) -> fnv1.ResourceSelector | None:
        """Return None for a selector that is left with no labels."""
        wanted = fnv1.ResourceSelector(api_version=api_version, kind=kind, namespace=namespace or None)
        if self.name is not None:
            wanted.match_name = self.name
            return wanted
        for label in self.selector.match_labels:
            if (value := label.resolve(req)) is not None:
                wanted.match_labels.labels[label.key] = value
        return wanted if wanted.match_labels.labels else None


def spec_of(req: fnv1.RunFunctionRequest, model: type[M]) -> M:
    given = structs.to_dict(req.input).get("spec")
    spec: M = validate_field(model, {"spec": {} if given is None else given}, "spec", "invalid input")
    return spec


def environment(req: fnv1.RunFunctionRequest) -> Object:
    return structs.to_dict(req.context.fields[ENVIRONMENT].struct_value) if ENVIRONMENT in req.context else {}


def answer(req: fnv1.RunFunctionRequest, name: str) -> list[Object]:
    return [structs.to_dict(item.resource) for item in req.required_resources[name].items]


def parse_path(text: str) -> fieldpath.PathPattern:
    try:
        (path,) = fieldpath.parse_paths(text)
    except ValueError:
        raise FunctionError(f"{quoted(text)} is not a field path such as metadata.labels[a.b/c]") from None
    return path
