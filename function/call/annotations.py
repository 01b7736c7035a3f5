"""This function's annotations. Those that it reads are taken off resources, so they never reach a cluster."""

import fnmatch
import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from function.common.checkpoints import checkpoint
from function.common.errors import FunctionError, Kind
from function.common.wording import nearest, quoted, type_name
from function.objects.values import Object, merged, text_at

PREFIX = "krm.kcl.dev/"

KEY = "krm.kcl.dev/composition-resource-name"
READY = "krm.kcl.dev/ready"
READY_WHEN = "krm.kcl.dev/ready-when"
DEPENDS_ON = "krm.kcl.dev/depends-on"
SELECT = "krm.kcl.dev/select"
KEEP = "krm.kcl.dev/keep"
RESTART_ON = "krm.kcl.dev/restart-on"
COMPOSED = "krm.kcl.dev/composed"
KEEP_KEYS = "krm.kcl.dev/keep-keys"
MOVED_FROM = "krm.kcl.dev/moved-from"
REPLACE_ON = "krm.kcl.dev/replace-on"
ABANDON = "krm.kcl.dev/abandon"
ON_REMOVAL = "krm.kcl.dev/on-removal"
ADOPT = "krm.kcl.dev/adopt"

# These the function writes.
CHECKSUM = "krm.kcl.dev/checksum"
KNOWN_AS = "krm.kcl.dev/known-as"
REPLACE_CHECKSUMS = "krm.kcl.dev/replace-checksums"
RETAINED = "krm.kcl.dev/retained"
ADOPTION = "krm.kcl.dev/adoption"
HANDOVER = "krm.kcl.dev/handover"
WRITTEN = (CHECKSUM, KNOWN_AS, REPLACE_CHECKSUMS, RETAINED, ADOPTION, HANDOVER)

DESCRIPTIONS = {
    KEY: "the item's key, in place of metadata.name. Example: bucket",
    READY: 'the readiness of the resource or XR: "True", "False" or "Unspecified"',
    READY_WHEN: "JMESPath over the observed resource; truthy is ready. Example: status.phase == 'Active'",
    DEPENDS_ON: "keys or globs that must be ready before this resource is created. Example: db, subnet-*",
    SELECT: "JMESPath over each desired resource; the item patches every match. Example: kind == 'Bucket'",
    KEEP: "field paths whose observed value stays. Example: spec.replicas, spec.ports[*].nodePort",
    RESTART_ON: "keys whose content rolls this workload's pods when it changes. Example: config, secret",
    COMPOSED: '"true" makes the item a composed resource although it has the kind of the XR',
    KEEP_KEYS: "keys or globs that start with _ and are kept, which KCL otherwise leaves out. Example: _helpers.tpl",
    MOVED_FROM: "former keys: OLD, XR/OLD out of a nested XR, or OLD as NEW on one that receives it. Example: bucket",
    REPLACE_ON: "field paths; when one changes, a new resource replaces this one. Example: spec.forProvider.region",
    ABANDON: "the key's former kinds; Crossplane forgets such an object, which stays. Example: Service",
    ON_REMOVAL: '"orphan" leaves the external resource in place when this managed resource is deleted',
    ADOPT: '"true" takes over the external resource of its external name once nothing differs; "overwrite" regardless',
}


def take(resource: Object, names: Collection[str] = DESCRIPTIONS) -> Object:
    """Remove the annotations and return them. A map that they leave empty goes too."""
    metadata = resource.get("metadata")  # Not through `dig`: this runs several times for each item.
    annotations = metadata.get("annotations") if isinstance(metadata, dict) else None
    if not isinstance(annotations, dict) or annotations.keys().isdisjoint(names):
        return {}
    taken = {name: annotations.pop(name) for name in names if name in annotations}
    if not annotations:
        del resource["metadata"]["annotations"]
    return taken


def put(resource: Object, name: str, value: str) -> None:
    resource.update(merged({"metadata": resource.get("metadata")}, {"metadata": {"annotations": {name: value}}}))


def describe(item: Object, key: str) -> str:
    """Name an item as its author would: `Service "web"`."""
    name = text_at(item, "metadata", "name") or key
    return f"{text_at(item, 'kind') or 'item'} {quoted(name) if name else 'without a name'}"


def subject(key: str) -> str:
    return f"resource {quoted(key)}"


def fault(who: str, annotation: str, problem: object, *, kind: Kind = "other", key: str = "") -> FunctionError:
    return FunctionError(f"{who}: annotation {annotation}: {problem}", kind=kind, key=key)


def resource_fault(key: str, annotation: str, problem: object) -> FunctionError:
    return fault(subject(key), annotation, problem, key=key)


def text(who: str, annotation: str, value: Any) -> str:
    if annotation in (MOVED_FROM, REPLACE_ON, ABANDON):  # These may also be lists, or look like one.
        if isinstance(value, list):
            return ", ".join(text(who, annotation, entry) for entry in value)
        if isinstance(value, str) and value.strip().startswith("["):
            with suppress(ValueError):
                return text(who, annotation, json.loads(value))
            return value.strip()[1:].removesuffix("]")
    if annotation == ADOPT and isinstance(value, bool):
        return str(value)
    if not isinstance(value, str):
        raise fault(who, annotation, f"must be a string, not {type_name(value)}")
    return value


def split_keys(values: list[str]) -> list[str]:
    """Return the distinct keys in comma-separated lists, sorted."""
    return sorted({key.strip() for value in values for key in value.split(",")} - {""})


def is_glob(pattern: str) -> bool:
    return any(char in pattern for char in "*?[")


def matching(pattern: str, keys: Iterable[str]) -> list[str]:
    checkpoint()
    matches = re.compile(f"{re.escape(pattern)}\\Z|{fnmatch.translate(pattern)}").match
    return list(filter(matches, keys))


def unknown_key(key: str, known: Iterable[str]) -> str:
    others = list(known)
    hint = f"; the nearest is {quoted(nearest(key, others))}" if others else ""
    return f"no desired resource has {'a key like' if is_glob(key) else 'the key'} {quoted(key)}{hint}"
