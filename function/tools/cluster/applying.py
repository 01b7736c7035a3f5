"""Server-side apply, in a working order, of what has changed."""

import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from function.common.errors import FunctionError
from function.kube.client import Cluster, UnknownKindError, each
from function.kube.results import Action, ObjectResult, attempt
from function.kube.transport import ApiError
from function.objects.kubernetes import CRD, GroupKind, Ref, condition_of, is_being_deleted
from function.objects.values import Object
from function.tools.cluster.desired import batches, defined_kinds
from function.tools.cluster.inventory import Inventory
from function.tools.cluster.ownership import FIELD_MANAGER, NotOwnedError, Owner, without_sharing
from function.tools.cluster.preview import preview

_SERVED_WITHIN = 60
_SCHEMA_LAG = 3  # The server takes a moment to validate by a CRD's new schema, and does not say when it has.
_POLL = 0.05


def apply_all(
    cluster: Cluster, inventory: Inventory, objects: Mapping[Ref, Object], status: Object, *, adopt: bool
) -> Iterator[ObjectResult]:
    redefined: dict[GroupKind, float] = {}

    def apply(get: Callable[[Ref], Object | None], ref: Ref) -> ObjectResult:
        work = partial(_apply, cluster, inventory.owner, objects[ref], adopt)
        while True:
            result = attempt(get, ref, work, objects[ref])
            is_invalid = isinstance(result.error, ApiError) and result.error.is_invalid
            if not is_invalid or time.monotonic() > redefined.get(ref.group_kind, 0):
                return result
            time.sleep(4 * _POLL)

    # The inventory lives in the owner's namespace, so that alone is applied before it is recorded.
    home = inventory.owner.home
    if home in objects:
        yield apply(cluster.get, Ref.of(objects[home]))
    order = batches(objects)
    known = set(inventory.refs)
    inventory.add((ref for batch in order for ref in batch), status)
    turned_down = set()
    for batch in order:
        for result in each(partial(apply, cluster.getter(batch)), [ref for ref in batch if ref != home]):
            if result.ref.group_kind == CRD and result.action is Action.CHANGED:
                kinds = defined_kinds(objects[result.ref])
                redefined |= {kind.group_kind: time.monotonic() + _SCHEMA_LAG for kind in kinds}
            if _wrote_nothing(result.error):
                turned_down.add(result.ref)
            yield result
    if turned_down - known:
        inventory.remove(turned_down - known)


def check_applicable(owner: Owner, live: Object, *, adopt: bool) -> None:
    if is_being_deleted(live):
        raise FunctionError("refused: it is being deleted; apply again when it is gone")
    owner.check(live, adopt=adopt)


def _wrote_nothing(error: FunctionError | None) -> bool:
    """Whether an apply surely had no effect. After a timeout or a server's fault, the object may exist."""
    return isinstance(error, NotOwnedError | UnknownKindError) or (
        isinstance(error, ApiError) and not error.is_transient
    )


def _apply(cluster: Cluster, owner: Owner, desired: Object, adopt: bool, live: Object | None) -> ObjectResult:
    ref, desired = Ref.of(desired), owner.mark(desired)
    if live is None:
        cluster.apply(desired, FIELD_MANAGER, force=False)  # Someone may have created it just now.
        result = ObjectResult(ref, Action.CREATED)
    else:
        check_applicable(owner, live, adopt=adopt)
        # With its uid, the request fails if the object that we checked has been replaced since.
        desired["metadata"]["uid"] = live["metadata"]["uid"]
        changes, notes = preview(cluster, desired, live, FIELD_MANAGER)
        if not owner.has_marked(live):
            _adopt(cluster, desired)
            notes = ["adopted"]
        if changes:
            cluster.apply(desired, FIELD_MANAGER, force=True)
        result = ObjectResult(ref, Action.CHANGED if changes else Action.UNCHANGED, notes)
    if ref.group_kind == CRD:
        _wait_until_served(cluster, desired)
    return result


def _adopt(cluster: Cluster, desired: Object) -> None:
    """Become the only manager of the fields that we are about to set."""
    applied = cluster.apply(desired, FIELD_MANAGER, force=True, dry_run=True)
    fields = {"/metadata/uid": desired["metadata"]["uid"], "/metadata/managedFields": without_sharing(applied)}
    cluster.set_fields(Ref.of(desired), fields, FIELD_MANAGER)


def _wait_until_served(cluster: Cluster, crd: Object) -> None:
    deadline = time.monotonic() + _SERVED_WITHIN
    while not all(cluster.rediscover(kind) for kind in defined_kinds(crd)):
        names = condition_of(cluster.get(Ref.of(crd)), "NamesAccepted")
        if names.get("status") == "False":
            raise FunctionError(f"its names are not accepted: {names.get('message')}")
        if time.monotonic() > deadline:
            raise FunctionError(f"its kind is still not served after {_SERVED_WITHIN}s")
        time.sleep(_POLL)
