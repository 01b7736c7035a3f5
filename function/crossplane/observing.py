"""Which objects of a cluster Crossplane takes for an XR's own."""

from collections.abc import Iterable

from function.common.errors import FunctionError
from function.crossplane.pipelines import machinery
from function.objects.kubernetes import KEY_ANNOTATION, Ref, annotations, controller_of, meta, type_of
from function.objects.values import Object, dig, text_at

CROSSPLANES_STATUS = ("conditions", "connectionDetails", "claimConditionTypes", "lastHandledReconcileAt")
"""The fields of an XR's status that Crossplane keeps up itself."""


def composed_refs(xr: Object) -> list[Ref]:
    entries = machinery(xr, "resourceRefs")
    return [
        Ref.to(*type_of(entry), meta(xr, "namespace") or text_at(entry, "namespace"), text_at(entry, "name"))
        for entry in (entries if isinstance(entries, list) else ())
        if all(text_at(entry, field) for field in ("apiVersion", "kind", "name"))
    ]


def observed(xr: Object, referenced: Iterable[Object]) -> dict[str, Object]:
    """Key the resources that the XR refers to, without those that something else controls."""
    return by_key(each for each in referenced if dig(controller_of(each), "uid") in (None, meta(xr, "uid")))


def by_key(composed: Iterable[Object]) -> dict[str, Object]:
    """Index resources by key. While a key changes its kind, two share it, and the later one counts."""
    keyed = {}
    for resource in composed:
        if not (key := annotations(resource).get(KEY_ANNOTATION)):
            raise FunctionError(f"the composed resource {Ref.of(resource)} has no annotation {KEY_ANNOTATION}")
        keyed[key] = resource
    return keyed


def connection_secret_ref(resource: Object) -> Ref | None:
    reference = dig(resource, "spec", "writeConnectionSecretToRef")
    name, namespace = text_at(reference, "name"), meta(resource, "namespace") or text_at(reference, "namespace")
    return Ref.to("v1", "Secret", namespace, name) if name else None


def claim_ref(xr: Object) -> Ref | None:
    reference = dig(xr, "spec", "claimRef")
    name = text_at(reference, "name")
    return Ref.to(*type_of(reference), text_at(reference, "namespace"), name) if name else None


def is_paused(resource: Object) -> bool:
    return annotations(resource).get("crossplane.io/paused") == "true"
