"""The rules for `metadata`, which no CRD states, in an object and in each resource that it embeds."""

from collections.abc import Iterator
from typing import Any

from function.objects.diff import ABSENT
from function.objects.values import Object
from function.schemas.checks import keywords, names
from function.schemas.structure import Node
from function.schemas.violations import Steps, Violation

_ANNOTATIONS_SIZE = 256 * 2**10
_STRING = {"type": "string"}
_TEXTS = {"type": "object", "additionalProperties": _STRING | {"default": ""}}  # Go reads a null as "".
_OWNER_NAMES = ("apiVersion", "kind", "name", "uid")
_OWNER = dict.fromkeys(_OWNER_NAMES, _STRING) | {
    key: {"type": "boolean"} for key in ("controller", "blockOwnerDeletion")
}

OBJECT_META = Node(
    {
        "type": "object",
        "properties": {
            **dict.fromkeys(("name", "generateName", "namespace", "selfLink", "uid", "resourceVersion"), _STRING),
            **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), _STRING | {"format": "date-time"}),
            **{key: {"type": "integer"} for key in ("generation", "deletionGracePeriodSeconds")},
            **dict.fromkeys(("labels", "annotations"), _TEXTS),
            "ownerReferences": {"type": "array", "items": {"type": "object", "properties": _OWNER}},
            "finalizers": {"type": "array", "items": _STRING},
            "managedFields": {"type": "array", "x-kubernetes-preserve-unknown-fields": True},
        },
    },
    "ObjectMeta",
)


def violations(metadata: Any, name_check: names.NameCheck, path: Steps = ("metadata",)) -> Iterator[Violation]:
    if wrong_types := keywords.violations(OBJECT_META, metadata, path=path):
        yield from (found._replace(fault="metadata") for found in wrong_types if isinstance(found, Violation))
        return
    for steps, value, rule in _faults(metadata, name_check):
        if rule:
            yield Violation((*path, *steps), value, rule, "metadata")


def embedded_violations(node: Node, value: Any, path: Steps = ()) -> Iterator[Violation]:
    for step, child, entry, _ in node.children(value):
        if child.is_resource and isinstance(entry, dict):
            yield from _embedded(entry, (*path, step))
        if isinstance(entry, dict | list):
            yield from embedded_violations(child, entry, (*path, step))


def _embedded(resource: Object, path: Steps) -> Iterator[Violation]:
    for key in ("apiVersion", "kind"):
        value = resource.get(key, ABSENT)
        if value is ABSENT:
            yield Violation((*path, key), value, f"{key!r} is a required property", "required")
        elif not isinstance(value, str) or not value:
            yield Violation((*path, key), value, "must be a string that is not empty", "metadata")
        elif names.dns_1035_label(value.lower()) if key == "kind" else value.count("/") > 1:
            yield Violation((*path, key), value, f"is not a valid {key}", "metadata")
    yield from violations(resource.get("metadata", {}), names.path_segment, (*path, "metadata"))


def _faults(metadata: Object, name_check: names.NameCheck) -> Iterator[tuple[Steps, Any, str]]:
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
    annotations = metadata.get("annotations", {})
    for key in annotations:
        yield ("annotations", key), ABSENT, _of_key(names.qualified_name(key.lower()))
    if (size := sum(len(f"{key}{value}".encode()) for key, value in annotations.items())) > _ANNOTATIONS_SIZE:
        yield ("annotations",), size, f"must have at most {_ANNOTATIONS_SIZE} bytes in all"
    finalizers = metadata.get("finalizers", [])
    for index, name in enumerate(finalizers):
        yield ("finalizers", index), name, names.qualified_name(name)
    if {"orphan", "foregroundDeletion"} <= set(finalizers):
        yield ("finalizers",), finalizers, "must not have both orphan and foregroundDeletion"
    owners = metadata.get("ownerReferences", [])
    for index, owner in enumerate(owners):
        yield from (
            (("ownerReferences", index, key), ABSENT, "must be set") for key in _OWNER_NAMES if not owner.get(key)
        )
    if sum(bool(owner.get("controller")) for owner in owners) > 1:
        yield ("ownerReferences",), ABSENT, "must have only one controller"


def _of_key(rule: str) -> str:
    return rule and f"the key {rule}"
