"""One named definition of an OpenAPI document as a KCL file. Kubernetes' own kinds come this way."""

import re
from collections.abc import Mapping

from function.models import text
from function.objects.values import Object
from function.schemas.openapi import reference_of

# Kubernetes' types that are not written as objects, by the end of their names.
_PLAIN = {"IntOrString": "int | str", "Quantity": "str", "Time": "str", "RawExtension": "any"}
# Marked as required, and yet the API server fills them in or takes them empty.
_MAY_BE_EMPTY = {
    "io.k8s.api.rbac.v1.RoleRef": "apiGroup",
    "io.k8s.api.core.v1.HTTPHeader": "value",
    "io.k8s.api.apps.v1.StatefulSetSpec": "serviceName",
}


def split(definition: str) -> tuple[str, str]:
    """Return the package and the schema name of a definition such as `io.k8s.api.apps.v1.Deployment`."""
    *package, name = (re.sub(r"\W|^(?=\d)|^$", "_", part, flags=re.ASCII) for part in definition.split("."))
    return ".".join(package), name


def definition_file(definition: str, definitions: Mapping[str, Object]) -> tuple[str, set[str]]:
    """Return the text, and the definitions that it refers to."""
    package, name = split(definition)
    node = definitions[definition]
    parts = [*(node.get("allOf") or ()), node]
    properties = {key: child for part in parts for key, child in (part.get("properties") or {}).items()}
    required = _required(node) - {_MAY_BE_EMPTY.get(definition)}
    fixed = _type_fields(node)
    referred: set[str] = set()
    attributes = []
    for key, child in properties.items():
        kcl_type = _type(child, package, definitions, referred)
        default = fixed.get(key, child.get("default"))
        if default == {} and kcl_type in _PLAIN.values() and kcl_type != "any":  # Older releases say so of a Time.
            default = None
        # The document gives Go's zero values as defaults. One of them must not stand in for a field that was forgotten.
        if not default and (key in required or _required(definitions.get(reference_of(child) or "", {}))):
            default = None
        description = child.get("description") or ""
        attributes.append(text.Attribute(key, kcl_type, key in required or key in fixed, default, description))
    others = sorted({split(other)[0] for other in referred} - {package})
    imports = "".join(f"import {other} as {_alias(other)}\n" for other in others)
    schema = text.schema(text.attribute_name(name), node.get("description") or "", attributes)
    return f"{text.HEADER}{imports}\n{schema}", referred


def _required(node: Object) -> set[str]:
    return {key for part in (*(node.get("allOf") or ()), node) for key in part.get("required") or ()}


def _type_fields(node: Object) -> dict[str, str]:
    for own in node.get("x-kubernetes-group-version-kind") or ():
        return {"apiVersion": f"{own.get('group') or ''}/{own['version']}".lstrip("/"), "kind": own["kind"]}
    return {}


def _alias(package: str) -> str:
    return package.replace(".", "_")


def _type(node: Object, package: str, definitions: Mapping[str, Object], referred: set[str]) -> str:
    if target := reference_of(node):
        if plain := next((kcl_type for end, kcl_type in _PLAIN.items() if target.endswith(end)), None):
            return plain
        if not definitions.get(target, {}).get("properties"):
            return "any"
        referred.add(target)
        other, name = split(target)
        return ("" if other == package else f"{_alias(other)}.") + text.attribute_name(name)
    named = node.get("type") or ""
    named = named[0] if isinstance(named, list) else named  # JSON Schema adds "null" for what is optional.
    if named == "array":
        return f"[{_type(node.get('items') or {}, package, definitions, referred)}]"
    if named == "object":
        values = node.get("additionalProperties")
        return f"{{str:{_type(values, package, definitions, referred) if isinstance(values, dict) else 'any'}}}"
    return text.SCALARS.get(named, "any")
