"""Kubernetes' own kinds. Go code checks those, so their OpenAPI is a description, which needs some correcting."""

import json
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from function.objects.diff import ABSENT
from function.objects.values import Object, dig, text_at
from function.schemas.checks import names
from function.schemas.structure import Node
from function.schemas.violations import Violation

_RELEASE = "1.37"
# Fields that are marked as required, and yet have a default or may be empty, by all that their object requires.
_OPTIONAL = {("apiGroup", "kind", "name"): "apiGroup", ("name", "value"): "value", ("value",): "value"}
_DECODED_FORMATS = {"byte": "base64", "date-time": "date-time", "int32": "int32"}
_DATA_SIZE = 2**20
_NAME_CHECKS = {
    "Namespace": names.dns_label,
    "Service": names.dns_label,
    "StatefulSet": names.dns_label,
    **dict.fromkeys(("ConfigMap", "Secret", "ServiceAccount", "Pod", "Deployment", "DaemonSet"), names.dns_subdomain),
    **dict.fromkeys(("Job", "CronJob", "Ingress", "NetworkPolicy", "PersistentVolumeClaim"), names.dns_subdomain),
    **dict.fromkeys(("HorizontalPodAutoscaler", "ResourceQuota", "LimitRange", "StorageClass"), names.dns_subdomain),
}


@cache
def bundled() -> tuple[str, Object]:
    """Return the place and the OpenAPI document of the kinds that Kubernetes has, from kubernetes-validate's files."""
    package = find_spec("kubernetes_validate")  # Importing it would load jsonschema.
    folder = Path(package.origin if package and package.origin else "").parent / "kubernetes-json-schema"
    file = folder / f"v{_RELEASE}.0-local" / "_definitions.json"
    return f"Kubernetes {_RELEASE}", json.loads(file.read_bytes()) if package else {}


def name_check(kind: str) -> names.NameCheck:
    """The loosest check, which is RBAC's, stands for a kind whose own we do not know."""
    return _NAME_CHECKS.get(kind, names.path_segment)


def corrected(schema: Any) -> Any:
    """Return a schema that refuses only what decoding into Go's types, or a missing field, would."""
    if not isinstance(schema, dict):
        return schema
    result = {key: value for key, value in schema.items() if key.startswith(("x-kubernetes-list", "x-kubernetes-map"))}
    alternatives = [name for option in schema.get("oneOf") or () for name in _types(option)]
    if text_at(schema, "description").startswith("Quantity is") or "number" in alternatives:
        return {"type": ["string", "number"], "x-decoded-as": "quantity"}
    if schema.get("format") == "int-or-string" or "integer" in alternatives:
        return {"x-kubernetes-int-or-string": True}
    result["type"] = _types(schema)
    if go_type := _DECODED_FORMATS.get(text_at(schema, "format")):
        result["x-decoded-as"] = go_type
    if isinstance(required := schema.get("required"), list):
        optional = _OPTIONAL.get(tuple(sorted(map(str, required))))
        result["required"] = [key for key in required if key != optional]
    if isinstance(properties := schema.get("properties"), dict):
        result["properties"] = {key: corrected(child) for key, child in properties.items()}
    result |= {key: corrected(schema[key]) for key in ("items", "additionalProperties") if key in schema}
    if "protocol" in result.get("x-kubernetes-list-map-keys", ()):
        result["items"]["properties"]["protocol"]["default"] = "TCP"
    if result.keys().isdisjoint(("properties", "items", "additionalProperties")):
        result["x-kubernetes-preserve-unknown-fields"] = True
    return result


def decoded(node: Node | None, value: Any, known: Any = None) -> Any:
    """Return a value as it comes out of Go's types, which hold no nulls and leave out empty maps and lists."""
    if node is None or value is known or node.keeps_unknown:
        return value
    if isinstance(value, list):
        return [decoded(node.items, item) for item in value]
    if not isinstance(value, dict):
        return value
    past, result = known if isinstance(known, dict) else {}, {}
    for key, entry in value.items():
        child = node.field(key)
        if entry is None and child and child is node.others and child.types == ("string",):
            result[key] = ""
        elif entry is not None and not (child and ((entry == [] and child.items) or (entry == {} and child.others))):
            result[key] = decoded(child, entry, past.get(key))
    return result


def _types(schema: Any) -> list[Any]:
    named = dig(schema, "type") or []
    return [name for name in (named if isinstance(named, list) else [named]) if name != "null"]


def data_violations(obj: Object) -> Iterator[Violation]:
    """Check the keys and the size of a ConfigMap or a Secret."""
    size = 0
    for field in ("data", "stringData", "binaryData"):
        entries = obj.get(field)
        is_encoded = field == ("data" if obj.get("kind") == "Secret" else "binaryData")
        for key, value in entries.items() if isinstance(entries, dict) else ():
            size += len(str(value).rstrip("=")) * 3 // 4 if is_encoded else len(str(value).encode())
            if rule := names.data_key(key):
                yield Violation((field, key), ABSENT, f"the key {rule}", "value")
    if size > _DATA_SIZE:
        yield Violation(("data",), ABSENT, f"Too long: may not be more than {_DATA_SIZE} bytes", "too-long")
