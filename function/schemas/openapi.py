"""Finds the kinds in an OpenAPI document, as the API server serves one for each group and version."""

from collections.abc import Iterator
from typing import Any

from function.common.errors import FunctionError
from function.common.yamlio import MAX_DEPTH
from function.objects.values import Object, dig, text_at

_KINDS = "x-kubernetes-group-version-kind"
_MOST_VALUES = 1_000_000  # References multiply as aliases do. A Pod's schema has under 10,000.


def is_openapi(document: Any) -> bool:
    return any(dig(document, key) for key in ("openapi", "components", "swagger"))


def schemas_of(document: Object) -> Object:
    schemas = dig(document, "components", "schemas") or document.get("definitions") or document.get("$defs")
    return schemas if isinstance(schemas, dict) else {}


def kinds_of(document: Object) -> Iterator[tuple[tuple[str, str, str], str]]:
    """Yield the group, version and name of each kind, with the name of its schema."""
    for name, schema in schemas_of(document).items():
        kinds = dig(schema, _KINDS)
        if isinstance(kinds, list) and len(kinds) == 1:  # Options and events list every group.
            yield _type_of(kinds[0]), name


def paths_of(document: Object, wanted: tuple[str, str, str]) -> list[str]:
    """Return the URLs of a kind, which tell its scope and its subresources."""
    paths = document.get("paths")
    entries = paths.items() if isinstance(paths, dict) else ()
    return [path for path, methods in entries if _type_of(dig(methods, "get", _KINDS)) == wanted]


def inlined(schemas: Object, root: str) -> Object:
    """Return a schema with no references. Where a schema holds itself, any object will do."""
    budget = _MOST_VALUES

    def inline(value: Any, inside: tuple[str, ...], depth: int) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0 or depth > MAX_DEPTH:
            raise FunctionError(f"the schema {root} is too large once its references are inlined")
        if isinstance(value, list):
            return [inline(item, inside, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        name = reference_of(value)
        if name is None:
            return {key: inline(item, inside, depth + 1) for key, item in value.items()}
        if name not in schemas:
            raise FunctionError(f"the schema {root} refers to {name}, which its OpenAPI document lacks")
        if name in inside:
            return {"type": "object"}
        return inline(schemas[name], (*inside, name), depth + 1)

    schema: Object = inline(schemas[root], (root,), 0)
    return schema


def _type_of(entry: Any) -> tuple[str, str, str]:
    return text_at(entry, "group"), text_at(entry, "version"), text_at(entry, "kind")


def reference_of(schema: Object) -> str | None:
    """Return the name of the schema that this one refers to. Kubernetes wraps that in allOf, to describe it."""
    wrapped = schema.get("allOf")
    for candidate in (schema, *(wrapped if isinstance(wrapped, list) else ())):
        if isinstance(reference := dig(candidate, "$ref"), str):
            return reference.rpartition("/")[2]
    return None
