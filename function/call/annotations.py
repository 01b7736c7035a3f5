"""The annotations that this function reads. They are taken off resources, so they never reach a cluster."""

from collections.abc import Iterable
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import nearest, quoted, type_name
from function.objects.values import Object, dig

KEY = "krm.kcl.dev/composition-resource-name"
READY = "krm.kcl.dev/ready"
READY_WHEN = "krm.kcl.dev/ready-when"
DEPENDS_ON = "krm.kcl.dev/depends-on"
SELECT = "krm.kcl.dev/select"
KEEP = "krm.kcl.dev/keep"
RESTART_ON = "krm.kcl.dev/restart-on"
COMPOSED = "krm.kcl.dev/composed"

DESCRIPTIONS = {
    KEY: "the item's key, in place of metadata.name. Example: bucket",
    READY: 'the readiness of the resource or XR: "True", "False" or "Unspecified"',
    READY_WHEN: "JMESPath over the observed resource; truthy is ready. Example: status.phase == 'Active'",
    DEPENDS_ON: "keys that must be ready before this resource is created. Example: db, cache",
    SELECT: "JMESPath over each desired resource; the item patches every match. Example: kind == 'Bucket'",
    KEEP: "field paths whose observed value stays. Example: spec.replicas, spec.ports[*].nodePort",
    RESTART_ON: "keys whose content rolls this workload's pods when it changes. Example: config, secret",
    COMPOSED: '"true" makes the item a composed resource although it has the kind of the XR',
}


def take(resource: Object, names: Iterable[str] = DESCRIPTIONS) -> Object:
    """Remove the annotations and return them. A map that they leave empty goes too."""
    annotations = dig(resource, "metadata", "annotations")
    if not isinstance(annotations, dict):
        return {}
    taken = {name: annotations.pop(name) for name in names if name in annotations}
    if taken and not annotations:
        del resource["metadata"]["annotations"]
    return taken


def subject(key: str) -> str:
    return f"resource {quoted(key)}"


def fault(who: str, annotation: str, problem: object) -> FunctionError:
    return FunctionError(f"{who}: annotation {annotation}: {problem}")


def text(who: str, annotation: str, value: Any) -> str:
    if not isinstance(value, str):
        raise fault(who, annotation, f"must be a string, not {type_name(value)}")
    return value


def split_keys(values: list[str]) -> list[str]:
    """Return the distinct keys in comma-separated lists, sorted."""
    return sorted({key.strip() for value in values for key in value.split(",")} - {""})


def unknown_key(key: str, known: Iterable[str]) -> str:
    others = list(known)
    hint = f"; the nearest is {quoted(nearest(key, others))}" if others else ""
    return f"no desired resource has the key {quoted(key)}{hint}"
