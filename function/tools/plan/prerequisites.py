"""What an edit needs the cluster to have already: the kinds that it composes, and the places that it writes to."""

from collections.abc import Iterator
from dataclasses import replace

from function.common.wording import quoted
from function.crossplane.composite import CONNECTION_TYPE
from function.crossplane.errors import UnansweredError
from function.crossplane.observing import connection_secret_ref
from function.crossplane.world import Selector
from function.objects.identity import external_identity
from function.objects.kubernetes import NAMESPACE, Ref, controller_of, meta
from function.objects.values import dig
from function.simulator.plans import ObjectPlan
from function.simulator.store import ObjectStore
from function.tools.plan.xr_traces import XrTrace
from function.workspace.snapshots import Snapshot


def check_kinds(plan: ObjectPlan, snapshot: Snapshot, objects: ObjectStore) -> None:
    """Mark as unknown the write of a kind that neither a CRD nor a live object shows to be served."""
    for each in plan.changes:
        type_ = each.ref.api_version, each.ref.kind
        is_written = each.key and each.ref.kind and each.action != "delete" and not each.refused
        if is_written and not objects.platform.kind(*type_).is_known and type_ not in snapshot.types:
            message = (
                f"the snapshot has no CRD and no object of {' '.join(type_)} to tell whether the cluster takes it; "
                f"give the CRD with --schemas, or {snapshot.way_out(each.ref)}"
            )
            plan.doubt(message, each.key, each.ref)


def check_secret(plan: ObjectPlan, snapshot: Snapshot, old: XrTrace, new: XrTrace) -> None:
    """Fail an XR whose new connection Secret is controlled by something else, as Crossplane does."""
    observed, ref = new.answered.observed, connection_secret_ref(new.xr or {})
    if not (observed and observed.legacy and ref) or ref == connection_secret_ref(old.xr or {}):
        return
    live = snapshot.get(ref)
    owner = dig(controller_of(live or {}), "uid")
    if live and (owner != meta(new.xr, "uid") if owner else live.get("type") != CONNECTION_TYPE):
        plan.fail(f"Crossplane cannot write its connection Secret: {ref.full_name} belongs to something else")
    else:
        plan.new_secret = ref


def check_namespaces(plan: ObjectPlan, snapshot: Snapshot, end: ObjectStore) -> None:
    """Refuse what goes to a namespace that is missing in the `end`. Until then, Crossplane tries again."""
    for index, ref in _new_places(plan):
        if ref.namespace in ("", plan.ref.namespace) or _is_made_by_provider(ref.namespace, end):
            continue
        plan.namespaces.add(ref.namespace)
        try:
            if end.select(Selector("v1", NAMESPACE[1], "", ref.namespace)):
                continue
        except UnansweredError as error:
            if ref.namespace not in snapshot.namespaces:
                plan.doubt(str(error), None if index is None else plan.changes[index].key, ref)
            continue
        why = f"the namespace {quoted(ref.namespace)} does not exist; if it is about to, give it with -e"
        if index is None:
            plan.fail(f"Crossplane cannot write its connection Secret: {why}")
        else:
            change = plan.changes[index]
            plan.changes[index] = replace(change, notes=[*change.notes, why], refused=True)


def _new_places(plan: ObjectPlan) -> Iterator[tuple[int | None, Ref]]:
    """Yield each object that is to be created, with its change's index. The XR's connection Secret has none."""
    for index, each in enumerate(plan.changes):
        if each.key is not None and each.new and not each.refused and each.action != "update":
            yield index, Ref.of(each.new)
    if plan.new_secret:
        yield None, plan.new_secret


def _is_made_by_provider(namespace: str, objects: ObjectStore) -> bool:
    """Whether an Object wraps the Namespace, or a Helm release makes it for itself."""
    made = ((NAMESPACE, namespace), (("helm.sh", "Release"), namespace))
    return any(
        (each.wrapped_kind, each.name if each.wrapped_kind == NAMESPACE else each.namespace) in made
        for each in filter(None, map(external_identity, objects.written()))
    )
