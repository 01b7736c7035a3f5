"""`on-removal: orphan` and `spec.orphan`: the object goes, and the external resource behind it stays.

Crossplane deletes before it applies, so a resource is dropped only once its live object shows the policy. That is
enough, since Crossplane deletes only the very version of an object that it showed to the function.
"""

from function.call import annotations
from function.call.annotations import ON_REMOVAL
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.compose.lifecycle.deletion import applied
from function.compose.lifecycle.ordering import is_usage
from function.compose.state import State
from function.objects.kubernetes import Ref, is_being_deleted, meta, same_kind
from function.objects.policies import OBSERVE_ONLY, deletes_external_resource, is_managed, orphaning, policies_of
from function.objects.values import Object, dig


def mark_orphans(state: State, patterns: list[str]) -> None:
    """Give desired resources the policy now, since no pipeline runs when their XR is deleted."""
    stated = {key: _is_orphan(key, values[-1]) for key, values in state.annotations[ON_REMOVAL].items()}
    listed = {key for pattern in patterns for key in annotations.matching(pattern, state.desired)}
    for key in sorted(listed | {key for key, is_orphan in stated.items() if is_orphan}):
        live = state.observed.get(key)
        if is_managed(state.desired[key]):
            resource = state.desired.edit(key)
            _forbid_deletion(state, resource, live if live and same_kind(live, resource) else None)
            state.orphans.add(key)
        elif stated.get(key):
            state.refuse(key, ON_REMOVAL, unmanaged(state.desired[key]))


def release_listed(state: State, patterns: list[str]) -> None:
    """Let go of the listed resources that are observed and no longer desired."""
    for key in sorted({key for pattern in patterns for key in annotations.matching(pattern, state.observed)}):
        if key in state.desired or key in state.held or key in state.leaving or is_usage(live := state.observed[key]):
            continue
        if is_managed(live):
            release(state, key)
        elif not is_being_deleted(live) and not state.calls.wait():
            problem = f"spec.orphan: {annotations.subject(key)}: {unmanaged(live)}"
            raise FunctionError(problem, kind="protected", key=key)


def release(state: State, key: str) -> None:
    """Drop a live managed resource, as soon as that no longer deletes its external resource."""
    state.leaving.add(key)
    if is_orphaned(live := state.observed[key]) or is_being_deleted(live):
        state.desired.pop(key, None)
    else:
        state.desired[key], state.ready[key] = orphaned(state, live), False
        state.waits.setdefault(key, "it is dropped once its policy no longer allows deletion")


def is_orphaned(live: Object) -> bool:
    # An empty list pauses a resource, but means nothing to a provider that has management policies switched off.
    return not deletes_external_resource(live) and policies_of(live) != []


def orphaned(state: State, live: Object) -> Object:
    """Return a live resource as it was last applied, but for the right to delete."""
    resource = applied(live)
    resource.setdefault("spec", {})
    _forbid_deletion(state, resource, live)
    if policies_of(live) == []:
        resource["spec"]["managementPolicies"] = list(OBSERVE_ONLY)
    return resource


def unmanaged(resource: Object, action: str = "take it out of") -> str:
    return (
        f"a {Ref.of(resource).full_kind} is not a managed resource, so the object is itself the real thing, and no "
        f"function can {action} its XR's ownership; the manual has the steps under 'Other objects'"
    )


def _forbid_deletion(state: State, resource: Object, live: Object | None) -> None:
    policies = policies_of(resource)
    if policies is None and live and policies_of(applied(live)) is None:
        policies = policies_of(live)  # The default, or what somebody else chose.
    if any(dig(each, "spec", "deletionPolicy") for each in (live, resource)):
        has_deletion_policy = True
    elif policies_of(live) is not None:  # The API server would have defaulted both.
        has_deletion_policy = False
    else:
        has_deletion_policy = not any(meta(each, "namespace") for each in (live, resource, state.observed_xr))
    resource["spec"] |= orphaning(policies, has_deletion_policy=has_deletion_policy)


def _is_orphan(key: str, value: str) -> bool:
    if value.lower() not in ("orphan", "delete"):
        raise annotations.resource_fault(key, ON_REMOVAL, f"must be orphan or delete, not {quoted(value)}")
    return value.lower() == "orphan"
