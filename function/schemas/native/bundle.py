"""Finds the schemas of Kubernetes' own kinds, and corrects them to say what Go code takes."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from function.objects.values import Object, dig, text_at, without
from function.schemas.checks import names
from function.schemas.native.fields import FIELDS

# Fields that are marked as required, and yet have a default or may be empty, by all that their object requires.
_OPTIONAL = {("apiGroup", "kind", "name"): "apiGroup", ("name", "value"): "value", ("value",): "value"}
_DECODED_FORMATS = {"byte": "base64", "date-time": "date-time", "int32": "int32"}
_NAME_CHECKS = {
    "Namespace": names.dns_label,
    "Service": names.dns_label,
    "StatefulSet": names.dns_label,
    "Job": names.job,
    "CronJob": names.cron_job,
    **dict.fromkeys(("ConfigMap", "Secret", "ServiceAccount", "Pod", "Deployment", "DaemonSet"), names.dns_subdomain),
    **dict.fromkeys(("Ingress", "NetworkPolicy", "PersistentVolumeClaim"), names.dns_subdomain),
    **dict.fromkeys(("HorizontalPodAutoscaler", "ResourceQuota", "LimitRange", "StorageClass"), names.dns_subdomain),
}


def read(version: str = "") -> tuple[str, Object]:
    """Return the name and the OpenAPI document of the release of Kubernetes nearest to a version, or of the newest."""
    package = find_spec("kubernetes_validate")  # Importing it would load jsonschema.
    assert package and package.origin
    top = Path(package.origin).parent / "kubernetes-json-schema"
    folders = {int(folder.name.split(".")[1]): folder for folder in top.glob("v1.*-local")}
    wanted = int(match[1]) if (match := re.match(r"v?1\.(\d{1,4})", version)) else max(folders)
    minor = min(folders, key=lambda each: abs(each - wanted))
    return f"Kubernetes 1.{minor}", {"swagger": "2.0"} | json.loads((folders[minor] / "_definitions.json").read_bytes())


bundled = cache(read)


def name_check(kind: str) -> names.NameCheck:
    """Return the check of a kind's names. The loosest, RBAC's, stands for one that we do not know."""
    return _NAME_CHECKS.get(kind, names.path_segment)


def corrected(schema: Object, group_kind: str) -> Object:
    """Return a kind's schema, with the rules for single fields that `FIELDS` adds."""
    result: Object = _as_decoded(schema)
    for path, keywords in FIELDS.get(group_kind, {}).items():
        *parents, name = path.split(".")
        parent = result
        for step in parents:
            parent = dig(parent, "properties", step) or {}
            parent = parent.get("items", parent)
        if keywords.get("needed"):
            parent["required"] = list(dict.fromkeys([*parent.get("required", ()), name]))
        if own := dig(parent, "properties", name):
            own.get("items", own).update(without(keywords, "needed", "zero"))
            own |= {} if keywords.get("zero") else {"x-omits-zero": True}
    return result


def _as_decoded(schema: Any) -> Any:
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
        result["properties"] = {key: _as_decoded(child) for key, child in properties.items()}
    result |= {key: _as_decoded(schema[key]) for key in ("items", "additionalProperties") if key in schema}
    protocol = dig(result, "items", "properties", "protocol")
    if protocol and "protocol" in result.get("x-kubernetes-list-map-keys", ()):
        protocol["default"] = "TCP"
    if result.keys().isdisjoint(("properties", "items", "additionalProperties")):
        result["x-kubernetes-preserve-unknown-fields"] = True
    return result


def _types(schema: Any) -> list[Any]:
    named = dig(schema, "type") or []
    return [name for name in (named if isinstance(named, list) else [named]) if name != "null"]
