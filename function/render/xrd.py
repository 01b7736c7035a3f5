"""Defaults and checks an XR by its XRD, as the API server does before any function sees it."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from function.common.errors import FunctionError
from function.common.log import logger
from function.common.wording import listed
from function.objects import fieldpath
from function.objects.values import Object, dig
from function.render.errors import RejectedError
from function.render.objects import read_objects

# Crossplane adds these to every XR's schema: the first since version 2, the others for a legacy XR.
MACHINERY = (
    *("crossplane", "claimRef", "compositionRef", "compositionSelector", "compositionRevisionRef"),
    *("compositionRevisionSelector", "compositionUpdatePolicy", "environmentConfigRefs", "resourceRefs"),
    *("publishConnectionDetailsTo", "writeConnectionSecretToRef"),
)


@dataclass(frozen=True)
class Xrd:
    path: Path
    schema: Object
    legacy: bool

    def admit(self, xr: Object, place: object) -> Object:
        """Return the XR with its defaults, or raise RejectedError."""
        from function.render import validity  # jsonschema is slow to import.

        defaulted: Object = copy.deepcopy(xr)
        _default(defaulted, self.schema)
        # The API server takes no status on creation, and has its own rules for metadata.
        checked = _without_nulls(defaulted, self.schema) | {"metadata": {"name": dig(xr, "metadata", "name")}}
        checked.pop("status", None)
        if faults := sorted(validity.faults(checked, self.schema, self.path)):
            raise RejectedError(f"{place}: the XR is not valid for {self.path}: {listed(faults, '; ')}")
        spec = {key: value for key, value in _as_map(xr.get("spec")).items() if key not in MACHINERY}
        if unknown := list(_unknown(spec, dig(self.schema, "properties", "spec"), ("spec",))):
            logger().warning(
                f"{place}: a cluster would drop or refuse what {self.path} does not define: {listed(unknown)}"
            )
        return defaulted


def load_xrd(path: Path, xr: Object) -> Xrd:
    """Find the XR's definition, and its version, in a file or folder."""
    group, _, version = xr["apiVersion"].rpartition("/")
    for _, xrd in read_objects(path):
        if xrd["kind"] != "CompositeResourceDefinition":
            continue
        if (dig(xrd, "spec", "group"), dig(xrd, "spec", "names", "kind")) != (group, xr["kind"]):
            continue
        versions = xrd["spec"].get("versions")
        for entry in versions if isinstance(versions, list) else ():
            if dig(entry, "name") == version:
                usual_scope = "LegacyCluster" if xrd["apiVersion"].endswith("/v1") else "Namespaced"
                legacy = (xrd["spec"].get("scope") or usual_scope) == "LegacyCluster"
                return Xrd(path, _as_map(dig(entry, "schema", "openAPIV3Schema")), legacy)
        raise FunctionError(f"{path}: the XRD has no version {version}, which the XR uses")
    raise FunctionError(f"{path}: found no CompositeResourceDefinition for {xr['apiVersion']} {xr['kind']}")


def _as_map(value: Any) -> Object:
    return value if isinstance(value, dict) else {}


def _child(schema: Any, key: str | int) -> Object:
    if isinstance(key, int):
        return _as_map(dig(schema, "items"))
    return _as_map(dig(schema, "properties", key) or dig(schema, "additionalProperties"))


def _entries(value: Any) -> list[tuple[Any, Any]]:
    return list(value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ())


def _default(value: Any, schema: Object) -> None:
    if isinstance(value, dict):
        for key, child in _as_map(schema.get("properties")).items():
            if key not in value and dig(child, "default") is not None:
                value[key] = copy.deepcopy(child["default"])
    for key, item in _entries(value):
        child = _child(schema, key)
        if item is None and not child.get("nullable"):
            value[key] = copy.deepcopy(child.get("default"))
        _default(value[key], child)


def _without_nulls(value: Any, schema: Object) -> Any:
    """The API server drops a null that the schema does not allow, and validates what is left."""
    if isinstance(value, list):
        return [_without_nulls(item, _child(schema, 0)) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_nulls(item, _child(schema, key))
        for key, item in value.items()
        if item is not None or _child(schema, key).get("nullable")
    }


def _unknown(value: Any, schema: Any, path: tuple[str | int, ...]) -> Iterator[str]:
    is_open = dig(schema, "x-kubernetes-preserve-unknown-fields") or dig(schema, "additionalProperties")
    for key, item in _entries(value):
        if child := _child(schema, key):
            yield from _unknown(item, child, (*path, key))
        elif isinstance(key, str) and not is_open:
            yield fieldpath.format_path((*path, key))
