"""The shape that every object's type and metadata must have, checked once where it comes in."""

from typing import Any

from pydantic import Field

from function.common.errors import FunctionError
from function.common.input_models import Entries, Foreign, validate
from function.common.wording import type_name
from function.objects.values import Object


class _Metadata(Foreign):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    uid: str = ""
    labels: dict[str, Any] = Field(default_factory=dict)
    annotations: dict[str, Any] = Field(default_factory=dict)
    owner_references: Entries[Object] = Field(default_factory=list)


class Header(Foreign):
    api_version: str = ""
    kind: str = ""
    metadata: _Metadata = _Metadata()


def check_object(value: Any, place: str) -> Object:
    if not isinstance(value, dict):
        raise FunctionError(f"{place}: expected a Kubernetes object, found {type_name(value)}")
    header = validate(Header, value, place)
    if not header.api_version or not header.kind:
        raise FunctionError(f"{place}: not a Kubernetes object: it has no {'apiVersion' if header.kind else 'kind'}")
    return value
