"""Finds a kind's schema in OpenAPI v3 documents, as the API server serves them for each group and version."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from function.common import yamlio
from function.common.errors import FunctionError
from function.objects.values import Object, dig

_PREFIX = "#/components/schemas/"
_MOST_VALUES = 1_000_000  # References multiply as aliases do. A Pod's schema has under 10,000.


def read_openapi(path: Path) -> list[Object]:
    files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
    if not files:
        raise FunctionError(f"{path}: the folder has no .json file")
    documents = []
    for file in files:
        for document in yamlio.read(file):
            if not dig(document.value, "openapi") and not dig(document.value, "components"):
                raise FunctionError(f"{file}: expected an OpenAPI v3 document, as at /openapi/v3/apis/GROUP/VERSION")
            documents.append(document.value)
    return documents


def find_schema(documents: Iterable[Object], api_version: str, kind: str) -> Object | None:
    """Return the kind's schema with its references inlined."""
    group, _, version = api_version.rpartition("/")
    for document in documents:
        schemas = dig(document, "components", "schemas")
        for name, schema in schemas.items() if isinstance(schemas, dict) else ():
            kinds = dig(schema, "x-kubernetes-group-version-kind")
            if kinds == [{"group": group, "version": version, "kind": kind}]:
                return _inlined(schemas, name)
    return None


def _inlined(schemas: Object, root: str) -> Object:
    budget = _MOST_VALUES

    def inline(value: Any, inside: tuple[str, ...], depth: int) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0 or depth > yamlio.MAX_DEPTH:
            raise FunctionError(f"the schema {root} is too large once its references are inlined")
        if isinstance(value, list):
            return [inline(item, inside, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        name = _reference(value)
        if name is None:
            return {key: inline(item, inside, depth + 1) for key, item in value.items()}
        if name not in schemas:
            raise FunctionError(f"the schema {root} refers to {name}, which its OpenAPI document lacks")
        return {"type": "object"} if name in inside else inline(schemas[name], (*inside, name), depth + 1)

    schema: Object = inline(schemas[root], (root,), 0)
    return schema


def _reference(schema: Object) -> str | None:
    """Kubernetes wraps a reference in allOf so that it can have a description."""
    wrapped = schema.get("allOf")
    for candidate in (schema, *(wrapped if isinstance(wrapped, list) else ())):
        if isinstance(reference := dig(candidate, "$ref"), str):
            return reference.removeprefix(_PREFIX)
    return None
