"""The rules for `metadata`, which no CRD states, in an object and in each resource that it embeds."""

import re
from collections.abc import Iterator
from typing import Any

from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath
from function.objects.values import Object
from function.schemas.checks import keywords, names
from function.schemas.defaulting import with_decoded_metadata
from function.schemas.object_meta import OBJECT_META, OWNER_NAMES
from function.schemas.structure import SchemaNode
from function.schemas.violations import Violation, required

_ANNOTATIONS_SIZE = 256 * 2**10


def violations(metadata: Any, name_check: names.NameCheck, path: FieldPath = ("metadata",)) -> Iterator[Violation]:
    if wrong_types := _wrong_types(metadata, path):
        yield from wrong_types
        return
    for steps, value, rule in _faults(metadata, name_check):
        if rule:
            yield Violation((*path, *steps), value, rule, "metadata")
    owners = metadata.get("ownerReferences", [])
    controllers = [f"{each.get('kind')}/{each.get('name')}" for each in owners if each.get("controller")]
    if len(controllers) > 1:
        rule = f'Only one reference can have Controller set to true. Found "true" in references for {controllers[0]}'
        yield Violation((*path, "ownerReferences"), ABSENT, f"{rule} and {controllers[1]}", "controller")
    size = sum(len(f"{key}{value}".encode()) for key, value in metadata.get("annotations", {}).items())
    if size > _ANNOTATIONS_SIZE:
        rule = f"Too long: may not be more than {_ANNOTATIONS_SIZE} bytes"
        yield Violation((*path, "annotations"), ABSENT, rule, "too-long")


def embedded_violations(root: SchemaNode, obj: Object, *, only_types: bool = False) -> Iterator[Violation]:
    """Check the resources that an object embeds. A write of its status only decodes them: `only_types`."""
    for path, node, value in root.walk(obj):
        if not (path and node.is_resource and isinstance(value, dict)):
            continue
        resource = with_decoded_metadata(value)
        if only_types:
            yield from _wrong_types(resource.get("metadata", {}), (*path, "metadata"))
        else:
            yield from _embedded(resource, path)


def _wrong_types(metadata: Any, path: FieldPath) -> list[Violation]:
    findings = keywords.violations(OBJECT_META, metadata, path=path)
    return [found._replace(fault="metadata") for found in findings if isinstance(found, Violation)]


def _embedded(resource: Object, path: FieldPath) -> Iterator[Violation]:
    for key in ("apiVersion", "kind"):
        value = resource.get(key, ABSENT)
        if value is ABSENT:
            yield required((*path, key))
        elif not isinstance(value, str) or not value:
            yield Violation((*path, key), value, "must be a string that is not empty", "metadata")
        elif names.dns_1035_label(value.lower()) if key == "kind" else value.count("/") > 1:
            yield Violation((*path, key), value, f"is not a valid {key}", "metadata")
    yield from violations(resource.get("metadata", {}), names.path_segment, (*path, "metadata"))


def _faults(metadata: Object, name_check: names.NameCheck) -> Iterator[tuple[FieldPath, Any, str]]:
    for key, check in (
        ("name", name_check),
        ("generateName", names.as_prefix(name_check)),
        ("namespace", names.dns_label),
    ):
        if value := metadata.get(key):
            yield (key,), value, check(value)
    for key, value in metadata.get("labels", {}).items():
        yield ("labels", key), ABSENT, _of_key(names.qualified_name(key))
        yield ("labels", key), value, names.label_value(value)
    for key in metadata.get("annotations", {}):
        yield ("annotations", key), ABSENT, _of_key(names.qualified_name(key.lower()))
    finalizers = metadata.get("finalizers", [])
    for index, name in enumerate(finalizers):
        yield ("finalizers", index), name, names.qualified_name(name)
    if {"orphan", "foregroundDeletion"} <= set(finalizers):
        yield ("finalizers",), finalizers, "must not have both orphan and foregroundDeletion"
    for index, owner in enumerate(metadata.get("ownerReferences", [])):
        if (version := owner.get("apiVersion")) and not re.fullmatch("([^/]*/)?[^/]+", version):
            yield ("ownerReferences", index, "apiVersion"), version, "version must not be empty"
        for key in OWNER_NAMES:
            if not owner.get(key):
                yield ("ownerReferences", index, key), ABSENT, "Required value"


def _of_key(rule: str) -> str:
    return rule and f"the key {rule}"
