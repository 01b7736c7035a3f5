"""The XRD and the example XR of a new project, of which the user gives one."""

import re
from pathlib import Path
from typing import Any

from function.checking.generating.xrs import Xrs
from function.checking.subject import Subject
from function.common.errors import FunctionError
from function.objects.kubernetes import meta, type_of
from function.objects.values import Object, without
from function.schemas.catalogue import XRD_KIND
from function.workspace.documents import read_objects

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}


def read_api(file: Path) -> tuple[Object, Object | None]:
    """Return the XRD, and the XR if the file has one."""
    found = [each.value for each in read_objects(file)]
    xrds = [each for each in found if each["kind"] == XRD_KIND]
    if len(xrds or found) != 1:
        raise FunctionError(f"{file}: expected one XRD or one XR, found {len(xrds or found)}")
    if xrds:
        return xrds[0], None
    group = found[0]["apiVersion"].rpartition("/")[0]
    if "." not in group or group.endswith((".crossplane.io", ".k8s.io")) or not meta(found[0], "name"):
        raise FunctionError(f"{file}: expected an XRD, or an XR with a name, not this {' '.join(type_of(found[0]))}")
    return _xrd_of(found[0]), without(found[0], "status")


def plainest_xr(subject: Subject, file: Path) -> Object:
    xrs = Xrs(subject)
    if not (pair := xrs.extreme(0)):
        raise FunctionError(f"{file}: found no XR that the XRD accepts ({xrs.refused}); start from an XR instead")
    return pair[0]


def _xrd_of(xr: Object) -> Object:
    (group, _, version), kind = xr["apiVersion"].rpartition("/"), xr["kind"]
    plural = re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|x|z|ch|sh)$", r"\1e", kind.lower())) + "s"
    own = without(xr["spec"], "crossplane") if isinstance(xr.get("spec"), dict) else {}
    parts = {"spec": _schema_of([own]) if own else {"type": "object"}}
    parts |= {"status": _schema_of([xr["status"]])} if xr.get("status") else {}
    schema = {"openAPIV3Schema": {"type": "object", "properties": parts}}
    return {
        "apiVersion": "apiextensions.crossplane.io/v2",
        "kind": XRD_KIND,
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "scope": "Namespaced" if meta(xr, "namespace") else "Cluster",
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "referenceable": True, "schema": schema}],
        },
    }


def _schema_of(values: list[Any]) -> Object:
    """Return the schema that all of some values fit."""
    types = {type(each) for each in values if each is not None}
    if types == {dict}:
        maps = [each for each in values if each]
        names = dict.fromkeys(name for each in maps for name in each)
        fields = {name: _schema_of([each[name] for each in maps if name in each]) for name in names}
        return {"type": "object"} | ({"properties": fields} if fields else _ANYTHING)
    if types == {list}:
        return {"type": "array", "items": _schema_of([item for each in values for item in each or ()])}
    types = {float} if types == {int, float} else types
    return {"type": _TYPES[types.pop()]} if len(types) == 1 else dict(_ANYTHING)
