"""Deletes an owner's objects and nothing else, though a Namespace, a CRD or an XRD would take all that it holds."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

from function.common.wording import listed
from function.kube.client import Cluster, ServedKind, each
from function.kube.results import Action, ObjectResult, attempt
from function.kube.transport import ApiError
from function.objects.kubernetes import (
    CRD,
    NAMESPACE,
    XRD,
    Ref,
    annotations,
    is_being_deleted,
    meta,
    owner_references,
)
from function.objects.values import Object
from function.tools.cluster.desired import batches, defined_kinds
from function.tools.cluster.inventory import Inventory
from function.tools.cluster.ownership import NotOwnedError, Owner

# What the cluster puts in a namespace by itself, and what only describes other objects.
_FIXTURES = {
    ("ServiceAccount", "default"),
    ("ConfigMap", "kube-root-ca.crt"),
    ("ConfigMap", "istio-ca-root-cert"),
    ("ConfigMap", "openshift-service-ca.crt"),
}
_BYPRODUCTS = {("", "Event"), ("events.k8s.io", "Event"), ("", "Endpoints"), ("coordination.k8s.io", "Lease")}
_TOKEN_OF = "kubernetes.io/service-account.name"


def prunable(cluster: Cluster, inventory: Inventory, wanted: Collection[Ref]) -> dict[Ref, Object | None]:
    """Return what the owner applied and no longer wants. One is None if there is nothing of the owner's to delete."""

    def is_wanted_in_another_group(ref: Ref, live: Object) -> bool:
        namesakes = (other for other in wanted if (other.kind, other.full_name) == (ref.kind, ref.full_name))
        return any(meta(live, "uid") == meta(found, "uid") for found in filter(None, map(cluster.get, namesakes)))

    return {
        ref: None if not live or is_being_deleted(live) or is_wanted_in_another_group(ref, live) else live
        for ref, live in inventory.objects(but=wanted).items()
    }


def in_reverse(inventory: Inventory, refs: Iterable[Ref]) -> list[Ref]:
    """Return the order of deleting. The owner's namespace is the very last, as it holds the inventory."""
    position = {ref: index for index, ref in enumerate(inventory.refs)}
    applied = sorted(refs, key=lambda ref: (ref != inventory.owner.home, position.get(ref, len(position))))
    return [ref for batch in batches(applied) for ref in batch][::-1]


def unknown_kinds(
    cluster: Cluster, inventory: Inventory, refs: Iterable[Ref], manifests: Mapping[Ref, Object]
) -> Iterator[ObjectResult]:
    """Yield a failure for each kind that seems mistyped. One that was heard of may have gone with its CRD."""
    defined = (kind for ref, obj in manifests.items() if ref.group_kind == CRD for kind in defined_kinds(obj))
    heard_of = {ref.group_kind for ref in (*inventory.refs, *defined)}
    for ref in refs:
        if ref.group_kind not in heard_of and not cluster.served(ref):
            yield ObjectResult(ref, Action.FAILED, [f"the cluster has no kind {ref.kind} in {ref.api_version}"])


def deletable(
    cluster: Cluster, owner: Owner, refs: Iterable[Ref], *, adopt: bool
) -> tuple[dict[Ref, Object], list[ObjectResult]]:
    """Return the live objects that may be deleted, and the results of the others."""
    found: dict[Ref, Object] = {}

    def look(ref: Ref, live: Object | None) -> ObjectResult:
        if live is None:
            return ObjectResult(ref, Action.GONE)
        owner.check(live, adopt=adopt)
        if is_being_deleted(live):
            return ObjectResult(ref, Action.GONE, ["still being deleted"])
        found[ref] = live
        return ObjectResult(ref, Action.DELETED)

    results = list(each(lambda ref: attempt(cluster.get, ref, partial(look, ref)), refs))
    return {e.ref: found[e.ref] for e in results if e.ref in found}, [e for e in results if e.ref not in found]


def delete_all(
    cluster: Cluster, inventory: Inventory, doomed: Mapping[Ref, Object], absent: Collection[Ref], *, adopt: bool
) -> Iterator[ObjectResult]:
    """Delete the doomed objects in order, and strike them and the absent ones off the inventory."""
    done, uids = set(absent), set[str]()

    def delete(ref: Ref, live: Object | None) -> ObjectResult:
        if live is None:
            return ObjectResult(ref, Action.GONE)
        # The question on the terminal may have been open for a long time.
        if meta(live, "uid") != meta(doomed[ref], "uid"):
            raise NotOwnedError("refused: it has been replaced since it was listed")
        inventory.owner.check(live, adopt=adopt)
        others = cascades_to(cluster, live, uids)
        if done | {ref} >= set(inventory.refs):
            others = [other for other in others if other != inventory.owner.inventory]
        if others:
            raise NotOwnedError(f"refused: {takes_along(others)}")
        cluster.delete(live)
        waits_for = live["metadata"].get("finalizers")
        return ObjectResult(ref, Action.DELETED, [f"waits for the finalizer {listed(waits_for)}"] if waits_for else [])

    for ref in doomed:
        result = attempt(cluster.get, ref, partial(delete, ref))
        if result.action is not Action.FAILED:
            done.add(ref)
            uids.add(meta(doomed[ref], "uid"))
        yield result
    inventory.remove(done)


def takes_along(others: Iterable[Ref]) -> str:
    return f"deleting it would also delete {listed(map(str, others))}"


def cascades_to(cluster: Cluster, live: Object, doomed: Collection[str]) -> list[Ref]:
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
        if meta(obj, "uid") in doomed or is_being_deleted(obj) or _is_fixture(obj):
            return True
        return bool(owner_references(obj)) and all(map(is_accounted_for, owner_references(obj)))

    def find(kind: ServedKind) -> list[Object]:
        try:
            return list(cluster.find(kind, namespace, metadata_only=True))
        except ApiError as error:
            if error.code == 404:  # Its CRD has just been deleted.
                return []
            raise

    try:
        contents = each(find, _kinds_within(cluster, live))
        return [Ref.of(obj) for objects in contents for obj in objects if not goes_anyway(obj)]
    except ApiError as error:
        raise ApiError(f"cannot tell what would be deleted with it: {error}", error.code) from None


def _kinds_within(cluster: Cluster, live: Object) -> list[ServedKind]:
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
