"""What Crossplane adds to a desired resource before it applies it: a name, a namespace, labels and an owner."""

import hashlib
import re

from function.common.errors import FunctionError
from function.common.input_models import validate
from function.common.wording import quoted
from function.crossplane.errors import PipelineError
from function.crossplane.rendered import Event
from function.crossplane.world import Kinds
from function.objects.header import Header
from function.objects.kubernetes import KEY_ANNOTATION, controller_of, meta, not_text, owner_references, type_of
from function.objects.values import Object, dig

COMPOSITE_LABEL = "crossplane.io/composite"
CLAIM_LABELS = ("crossplane.io/claim-name", "crossplane.io/claim-namespace")
_RBAC_KINDS = ("Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding")
_NAME_PART = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")
_LONGEST_NAME = 253
_LONGEST_PREFIX = 51  # With the hash, a generated name fits a label's 63 characters.


def check_desired(key: str, resource: Object) -> None:
    """Check a resource's header. As in Crossplane's CLI it may lack a kind, since people render items to see params."""
    try:
        validate(Header, resource, f"the desired resource {quoted(key)}")
    except FunctionError as error:
        raise PipelineError(str(error), key=key) from None


def with_composed_metadata(
    key: str, desired: Object, observed: Object | None, xr: Object, kinds: Kinds, events: list[Event]
) -> Object:
    check_desired(key, desired)
    metadata = dict(desired.get("metadata") or {})
    # An observed file from an older CLI may have no name, and then the function's own stands.
    if observed and meta(observed, "name"):
        for field in ("name", "namespace", "generateName"):
            metadata.pop(field, None)
            if value := meta(observed, field):
                metadata[field] = value
    if not kinds.namespaced(*type_of(desired)):
        metadata.pop("namespace", None)
    elif namespace := meta(xr, "namespace"):
        if (own := metadata.get("namespace")) and own != namespace:
            message = (
                f"cannot create composed resource {quoted(key)} in namespace {quoted(own)}, "
                f"using XR namespace {quoted(namespace)} instead"
            )
            events.append(Event("Warning", "NamespaceOverridden", message))
        metadata["namespace"] = namespace
    labels = _inherited_labels(xr)
    if not metadata.get("name"):
        metadata["generateName"] = metadata.get("generateName") or f"{labels[COMPOSITE_LABEL]}-"
        metadata["name"] = generated_name(metadata["generateName"], meta(xr, "uid"), key)
    _check_name(key, metadata["name"], desired)
    metadata["ownerReferences"] = _owners(key, desired, xr)
    metadata["labels"] = text_map(desired, "labels") | labels
    if key:
        metadata["annotations"] = text_map(desired, "annotations") | {KEY_ANNOTATION: key}
    return desired | {"metadata": metadata}


def text_map(resource: Object, field: str) -> Object:
    entries = {} if not_text(resource, field) else dig(resource, "metadata", field) or {}
    return {name: value or "" for name, value in entries.items()}


def generated_name(prefix: str, uid: str, key: str) -> str:
    prefix = prefix if prefix.endswith("-") else f"{prefix}-"
    if len(prefix) > _LONGEST_PREFIX:
        prefix = prefix[: _LONGEST_PREFIX - 1] + "-"
    return prefix + hashlib.sha256((uid + key).encode()).hexdigest()[:12]


def _inherited_labels(xr: Object) -> Object:
    labels = xr["metadata"]["labels"]
    claimed = all(labels.get(name) for name in CLAIM_LABELS)
    return {name: labels[name] for name in (COMPOSITE_LABEL, *(CLAIM_LABELS if claimed else ()))}


def _check_name(key: str, name: str, resource: Object) -> None:
    api_version, kind = type_of(resource)
    is_rbac = api_version.startswith("rbac.authorization.k8s.io/") and kind in _RBAC_KINDS
    checked = name.replace(":", "") if is_rbac else name
    if len(checked) > _LONGEST_NAME or not all(map(_NAME_PART.fullmatch, checked.split("."))):
        raise PipelineError(
            f"the desired resource {quoted(key)} has the invalid name {quoted(name)}: it must be an RFC 1123 "
            "subdomain (lower-case letters, digits, - and .)",
            key=key,
        )


def _owners(key: str, resource: Object, xr: Object) -> list[Object]:
    uid = meta(xr, "uid")
    controller = controller_of(resource)
    if controller and controller.get("uid") != uid:
        raise PipelineError(
            f"the desired resource {quoted(key)} already has a controller in metadata.ownerReferences", key=key
        )
    owner = {"apiVersion": xr["apiVersion"], "kind": xr["kind"], "name": meta(xr, "name"), "uid": uid}
    others = [other for other in owner_references(resource) if dig(other, "uid") != uid]
    return [*others, owner | {"controller": True, "blockOwnerDeletion": True}]
