"""Deletes an owner's objects, and nothing else with them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

from function.common.wording import listed
from function.kube.client import Cluster, each
from function.objects.kubernetes import CRD, Ref, batches, defined_kinds, is_being_deleted
from function.objects.values import Object
from function.tools.cluster.bystanders import bystanders
from function.tools.cluster.inventory import Inventory
from function.tools.cluster.outcome import Action, Outcome, attempt
from function.tools.cluster.ownership import Owner, RefusedError


def leftovers(cluster: Cluster, inventory: Inventory, wanted: Collection[Ref]) -> dict[Ref, Object | None]:
    """Return what the owner applied and no longer wants. One is None if there is nothing of the owner's to delete."""

    def is_wanted_in_another_group(ref: Ref, live: Object) -> bool:
        namesakes = (
            other
            for other in wanted
            if (other.name, other.kind, other.namespace) == (ref.name, ref.kind, ref.namespace)
        )
        return any(uid(live) == uid(found) for found in filter(None, map(cluster.get, namesakes)))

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
) -> Iterator[Outcome]:
    """A kind that is not served may have gone with its CRD. One that was never heard of is more likely mistyped."""
    defined = (kind for ref, obj in manifests.items() if ref.group_kind == CRD for kind in defined_kinds(obj))
    heard_of = {ref.group_kind for ref in (*inventory.refs, *defined)}
    for ref in refs:
        if ref.group_kind not in heard_of and not cluster.served(ref):
            yield Outcome(ref, Action.FAILED, [f"the cluster has no kind {ref.kind} in {ref.api_version}"])


def survey(
    cluster: Cluster, owner: Owner, refs: Iterable[Ref], *, adopt: bool
) -> tuple[dict[Ref, Object], list[Outcome]]:
    """Return the live objects that may be deleted, and the outcomes of the others."""
    found: dict[Ref, Object] = {}

    def look(ref: Ref, live: Object | None) -> Outcome:
        if live is None:
            return Outcome(ref, Action.GONE)
        owner.check(live, adopt=adopt)
        if is_being_deleted(live):
            return Outcome(ref, Action.GONE, ["still being deleted"])
        found[ref] = live
        return Outcome(ref, Action.DELETED)

    outcomes = list(each(lambda ref: attempt(cluster.get, ref, partial(look, ref)), refs))
    return {o.ref: found[o.ref] for o in outcomes if o.ref in found}, [o for o in outcomes if o.ref not in found]


def delete_all(
    cluster: Cluster, inventory: Inventory, doomed: Mapping[Ref, Object], absent: Collection[Ref], *, adopt: bool
) -> Iterator[Outcome]:
    """Delete the doomed objects in order, and strike them and the absent ones off the inventory."""
    done, uids = set(absent), set[str]()

    def delete(ref: Ref, live: Object | None) -> Outcome:
        if live is None:
            return Outcome(ref, Action.GONE)
        # The question on the terminal may have been open for a long time.
        if uid(live) != uid(doomed[ref]):
            raise RefusedError("refused: it has been replaced since it was listed")
        inventory.owner.check(live, adopt=adopt)
        others = bystanders(cluster, live, uids)
        if done | {ref} >= set(inventory.refs):
            others = [other for other in others if other != inventory.owner.inventory]
        if others:
            raise RefusedError(f"refused: {takes_along(others)}")
        cluster.delete(live)
        waits_for = live["metadata"].get("finalizers")
        return Outcome(ref, Action.DELETED, [f"waits for the finalizer {listed(waits_for)}"] if waits_for else [])

    for ref in doomed:
        outcome = attempt(cluster.get, ref, partial(delete, ref))
        if outcome.action is not Action.FAILED:
            done.add(ref)
            uids.add(uid(doomed[ref]))
        yield outcome
    inventory.remove(done)


def takes_along(others: Iterable[Ref]) -> str:
    return f"deleting it would also delete {listed(map(str, others))}"


def uid(live: Object) -> str:
    return str(live["metadata"]["uid"])
