"""Deleting a Namespace deletes all that is in it, and deleting a CRD or an XRD every object of its kind."""

from collections.abc import Collection

from function.kube.client import Cluster, Kind, each
from function.kube.transport import ApiError
from function.objects.kubernetes import (
    CRD,
    NAMESPACE,
    XRD,
    Ref,
    annotations,
    defined_kinds,
    is_being_deleted,
    owner_references,
)
from function.objects.values import Object

# What the cluster puts in a namespace by itself, and what only describes other objects.
_FIXTURES = {
    ("ServiceAccount", "default"),
    ("ConfigMap", "kube-root-ca.crt"),
    ("ConfigMap", "istio-ca-root-cert"),
    ("ConfigMap", "openshift-service-ca.crt"),
}
_BYPRODUCTS = {("", "Event"), ("events.k8s.io", "Event"), ("", "Endpoints"), ("coordination.k8s.io", "Lease")}
_TOKEN_OF = "kubernetes.io/service-account.name"


def bystanders(cluster: Cluster, live: Object, doomed: Collection[str]) -> list[Ref]:
    """Return what would go with the object, apart from those with the doomed uids and their dependents."""
    ref = Ref.of(live)
    namespace = ref.name if ref.group_kind == NAMESPACE else ""

    def is_accounted_for(owner: Object) -> bool:
        """An owner inside the Namespace is judged in its own right, or has gone and its dependents will follow."""
        if owner["uid"] in doomed:
            return True
        kind = cluster.served(Ref.to(owner["apiVersion"], owner["kind"])) if namespace else None
        return bool(kind and kind.namespaced)

    def goes_anyway(obj: Object) -> bool:
        if obj["metadata"]["uid"] in doomed or is_being_deleted(obj) or _is_fixture(obj):
            return True
        return bool(owner_references(obj)) and all(map(is_accounted_for, owner_references(obj)))

    def find(kind: Kind) -> list[Object]:
        try:
            return cluster.find(kind, namespace, metadata_only=True)
        except ApiError as error:
            if error.code == 404:  # Its CRD has just been deleted.
                return []
            raise ApiError(f"cannot tell what would be deleted with it: {error}", error.code) from None

    contents = each(find, _kinds_within(cluster, live))
    return [Ref.of(obj) for objects in contents for obj in objects if not goes_anyway(obj)]


def _kinds_within(cluster: Cluster, live: Object) -> list[Kind]:
    group_kind = Ref.of(live).group_kind
    if group_kind in (CRD, XRD):
        return list(filter(None, map(cluster.served, dict.fromkeys(defined_kinds(live)))))
    if group_kind != NAMESPACE:
        return []
    return [
        kind
        for kind in cluster.all_kinds()
        if kind.namespaced
        and {"list", "delete"} <= set(kind.verbs)
        and Ref.to(kind.api_version, kind.name).group_kind not in _BYPRODUCTS
    ]


def _is_fixture(obj: Object) -> bool:
    ref = Ref.of(obj)
    return not ref.group and ((ref.kind, ref.name) in _FIXTURES or _TOKEN_OF in annotations(obj))
