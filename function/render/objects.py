"""Kubernetes objects as plain data, and reading them from files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field

from function.common import yamlio
from function.common.decoding import Entries, Model, validate
from function.common.errors import FunctionError
from function.common.wording import type_name
from function.objects.values import Object, dig, text_at

KEY_ANNOTATION = "crossplane.io/composition-resource-name"


class Inline(NamedTuple):
    """An object that has no file of its own."""

    place: str
    value: Object

    def __str__(self) -> str:
        return self.place


Origin = Path | Inline


class Foreign(Model):
    """The part that we read of a type that belongs to another project."""

    model_config = ConfigDict(extra="ignore", defer_build=True)  # Most renders use only a few of these models.


class Metadata(Foreign):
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
    metadata: Metadata = Metadata()


def meta(resource: Object, field: str) -> str:
    return text_at(resource, "metadata", field)


def type_of(resource: Object) -> tuple[str, str]:
    return text_at(resource, "apiVersion"), text_at(resource, "kind")


def controller_of(resource: Object) -> Object | None:
    owners = dig(resource, "metadata", "ownerReferences") or []
    return next((owner for owner in owners if dig(owner, "controller")), None)


def check_object(value: Any, place: str) -> Object:
    if not isinstance(value, dict):
        raise FunctionError(f"{place}: expected a Kubernetes object, found {type_name(value)}")
    header = validate(Header, value, place)
    if not header.api_version or not header.kind:
        raise FunctionError(f"{place}: not a Kubernetes object: it has no {'apiVersion' if header.kind else 'kind'}")
    return value


def read_objects(path: Origin) -> list[tuple[str, Object]]:
    """Return the objects of a file, or of a folder's own YAML files, each with its place for messages."""
    if isinstance(path, Inline):
        return list(_opened(path.value, path.place))
    files = [path]
    if path.is_dir():
        files = sorted(file for pattern in ("*.yaml", "*.yml") for file in path.glob(pattern))
        if not files:
            raise FunctionError(f"{path}: the folder has no .yaml or .yml file")
    return [found for file in files for found in parse_objects(yamlio.read_text(file), str(file))]


def parse_objects(data: str | bytes, name: str) -> list[tuple[str, Object]]:
    documents = yamlio.parse(data, name)
    return [found for document in documents for found in _opened(document.value, f"{name}: line {document.line}")]


def read_one(path: Origin) -> Object:
    found = read_objects(path)
    if len(found) != 1:
        raise FunctionError(f"{path}: expected one resource, found {len(found)}")
    return found[0][1]


def _opened(value: Any, place: str) -> Iterator[tuple[str, Object]]:
    """`kubectl get -o yaml` wraps several objects in a List."""
    if text_at(value, "kind").endswith("List") and isinstance(value.get("items", ""), list | None):
        for index, item in enumerate(value["items"] or ()):
            yield from _opened(item, f"{place}: items[{index}]")
    else:
        yield place, check_object(value, place)
