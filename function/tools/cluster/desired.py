"""What an owner wants in the cluster, made ready to send."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from function.common.errors import FunctionError
from function.common.wording import listed
from function.kube.client import Cluster
from function.objects.kubernetes import CRD, GroupKind, Ref, content, defined_kinds, with_metadata
from function.objects.redaction import with_string_data_encoded
from function.objects.values import Object, dig


@dataclass(frozen=True)
class Desired:
    objects: Mapping[Ref, Object]
    status: Object = field(default_factory=dict)
    """An XR's next status."""
    unready: str = ""
    """Why an XR is not ready, or nothing if it is."""
    held_back: Sequence[str] = ()
    """The keys of an XR's resources that wait for others."""


def prepare(cluster: Cluster, found: Iterable[tuple[str, Object]], namespace: str) -> dict[Ref, Object]:
    """Take objects with their places for messages. Raise one error for all that cannot be told apart or sent."""
    found = list(found)
    # A CRD that comes with the objects knows their scope before the cluster does.
    scopes: dict[GroupKind, bool] = {
        kind.group_kind: dig(obj, "spec", "scope") == "Namespaced"
        for _, obj in found
        if Ref.to(obj["apiVersion"], obj["kind"]).group_kind == CRD
        for kind in defined_kinds(obj)
    }

    def is_namespaced(ref: Ref) -> bool:
        if ref.group_kind not in scopes:
            kind = cluster.served(ref)
            scopes[ref.group_kind] = kind.namespaced if kind else True
        return scopes[ref.group_kind]

    objects: dict[Ref, Object] = {}
    places: dict[Ref, str] = {}
    faults = []
    for place, given in found:
        try:
            obj = _sendable(given)
        except FunctionError as error:
            faults.append(f"{place}: {error}")
            continue
        ref = Ref.of(obj)
        obj = with_metadata(obj, namespace=is_namespaced(ref) and (ref.namespace or namespace))
        ref = Ref.of(obj)
        if ref in places:
            faults.append(f"{place}: {ref} is given twice, also at {places[ref]}")
        objects[ref], places[ref] = obj, place
    if faults:
        raise FunctionError(listed(faults, "; "))
    return objects


def _sendable(given: Object) -> Object:
    if not dig(given, "metadata", "name"):
        raise FunctionError(f"the {given['kind']} has no metadata.name")
    Ref.of(given).check()
    obj = with_string_data_encoded(content(given))
    # Templates and KCL write null for what they leave unset. Applied, it would clear what others have set there.
    obj = with_metadata(obj, **{key: None for key, value in obj["metadata"].items() if value is None})
    if Ref.of(obj).is_built_in and isinstance(spec := obj.get("spec"), dict):
        obj["spec"] = {key: value for key, value in spec.items() if value is not None or key != "replicas"}
    return obj
