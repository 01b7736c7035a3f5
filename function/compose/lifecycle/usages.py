"""`usages`: a Crossplane Usage for each dependency that exists, so that deletion runs in reverse order.

Keys and names are function-sequencer's, so a Composition that moves from it keeps its Usages.

No Usage replays a deletion. Crossplane records every refused deletion on the resource for good, whoever asked for it,
and replays it when the Usage goes. Nor can replay wait for the XR's deletion, for which no pipeline runs.
"""

from dataclasses import replace
from hashlib import sha256

from function.call import annotations
from function.call.annotations import DEPENDS_ON
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.compose.lifecycle.deletion import retain
from function.compose.lifecycle.ordering import USAGE_KINDS, Graph, is_usage
from function.compose.state import State
from function.objects.kubernetes import Ref, controller_of, is_being_deleted, meta
from function.objects.values import Object, dig, merged, text_at

_API_VERSION = "protection.crossplane.io/v1beta1"
_SUFFIX = "-dependency"
_LONGEST_NAME = 63
_MOST_USAGES = 12_000  # Each takes over 350 bytes of the 4 MiB that Crossplane accepts.
_DELETION_ATTEMPT = "usage.crossplane.io/deletion-attempt-with-policy"


def add_usages(state: State, graph: Graph) -> None:
    count = sum(need in state.observed for key, needs in graph.items() if key in state.observed for need in needs)
    if count > _MOST_USAGES:
        raise FunctionError(
            f"spec.usages would make {count} Usages, one for each dependency, which no response can hold; "
            "depend on fewer resources, or turn usages off",
            kind="limit",
        )
    live = {key: Ref.of(state.observed[key]) for key in _observed_usages(state)}
    live_keys = {ref: key for key, ref in live.items()}
    for by_key, needs in graph.items():
        by = _identity(state, by_key)
        if by is None or is_usage(state.desired[by_key]):
            continue
        for of_key in needs:
            if not (of := _identity(state, of_key)):
                continue
            usage = _usage(by, of)
            # A live Usage stays under its key, since a new key would delete the object that it then applies.
            key = live_keys.get(Ref.of(usage), f"{state.live_key(by_key)}-{state.live_key(of_key)}-usage")
            if key in state.desired.written or (key in state.desired and not is_usage(state.desired[key])):
                problem = f"its Usage of {quoted(of_key)} needs the key {quoted(key)}, which is taken"
                raise annotations.resource_fault(by_key, DEPENDS_ON, problem)
            # A key cannot change its namespace, so a Usage that lies in another one is deleted first.
            if key not in live or live[key].namespace == meta(usage, "namespace"):
                state.desired[key], state.ready[key] = usage, True


def drop_usages(state: State, removed: set[str]) -> bool:
    """Take out earlier steps' Usages of and by these resources, and return whether there were any."""
    gone = {Ref.of(state.observed[key]) for key in removed if key in state.observed}
    dropped = False
    for key in state.desired if gone else ():
        if _is_ours(usage := state.desired[key]) and any(_in_either_scope(end) & gone for end in _ends(usage)):
            del state.desired[key]
            dropped = True
    return dropped


def retain_in_use(state: State) -> None:
    """Keep a dropped dependency until its dropped dependent is gone.

    A Usage does not order this, since Crossplane would delete it along with the two.
    """
    dropped = _dropped(state)
    desired = set(state.desired) if dropped else set()
    for key, by_key, of_key in dropped:
        if by_key in desired or of_key is None:
            continue
        by, _ = _ends(state.observed[key])
        why = f"until {by.kind} {by.name} is gone"
        # The dependency outlives the Usage by one reconcile, or the Usage could refuse its deletion.
        if of_key not in desired:
            retain(state, of_key, state.observed[of_key], why)
        if by_key is not None or _may_exist(state, by):
            _retain_usage(state, key, why)


def stop_replays(state: State, *, manages_usages: bool) -> None:
    """Keep a dropped Usage that would replay a deletion of a desired resource, until it no longer would.

    Without `usages`, it may be one that function-sequencer desires later, so it is left unless a deletion is on record.
    """
    for key, _, of_key in _dropped(state):
        if of_key is not None and of_key in state.desired and dig(state.observed[key], "spec", "replayDeletion"):
            was_refused = dig(state.observed[of_key], "metadata", "annotations", _DELETION_ATTEMPT) is not None
            if manages_usages or was_refused:
                _retain_usage(state, key, "until it no longer replays a deletion")


def _dropped(state: State) -> list[tuple[str, str | None, str | None]]:
    """Return the key of each Usage that is observed and not desired, with the keys of its dependent and dependency."""
    candidates = (key for key in _observed_usages(state) if key not in state.desired)
    usages = [key for key in candidates if _is_ours(state.observed[key])]
    keys = {Ref.of(state.observed[key]): key for key in state.observed} if usages else {}

    def key_of(end: Ref) -> str | None:
        return next((keys[form] for form in _in_either_scope(end) if form in keys), None)

    return [(key, key_of(by), key_of(of)) for key in usages for by, of in [_ends(state.observed[key])]]


def _observed_usages(state: State) -> list[str]:
    return sorted(key for key, (_, kind) in state.observed_types.items() if kind in USAGE_KINDS)


def _retain_usage(state: State, key: str, why: str) -> None:
    retain(state, key, state.observed[key], why)
    state.desired[key].setdefault("spec", {})["replayDeletion"] = False


def _may_exist(state: State, ref: Ref) -> bool:
    """Whether a resource may still exist. Crossplane stops observing it as soon as it has begun to delete it."""
    found = state.calls.find(ref)
    uid = meta(state.observed_xr, "uid")
    return found is None or any(is_being_deleted(each) or text_at(controller_of(each), "uid") == uid for each in found)


def _identity(state: State, key: str) -> Ref | None:
    """Identify a resource that exists. Crossplane may have chosen its name and namespace."""
    if key not in state.observed or key not in state.desired:
        return None
    observed = state.observed[key]
    # An API server's object is whole, and has no namespace if its kind has none, whatever the program says.
    ref = Ref.of(observed if meta(observed, "uid") else merged(state.desired[key], observed))
    return ref if ref.name else None


def _usage(by: Ref, of: Ref) -> Object:
    """Return a Usage. It looks for `by` in its own namespace or in none, and for `of` in its own unless told."""
    namespace = by.namespace or of.namespace
    elsewhere = {"namespace": of.namespace} if of.namespace != namespace else {}
    return {
        "apiVersion": _API_VERSION,
        "kind": "Usage" if namespace else "ClusterUsage",
        "metadata": {"name": _name(by, of, **elsewhere)} | ({"namespace": namespace} if namespace else {}),
        "spec": {
            "by": {"apiVersion": by.api_version, "kind": by.kind, "resourceRef": {"name": by.name}},
            "of": {"apiVersion": of.api_version, "kind": of.kind, "resourceRef": {"name": of.name} | elsewhere},
            "reason": "dependency",
            "replayDeletion": False,
        },
    }


def _name(by: Ref, of: Ref, namespace: str = "") -> str:
    base = f"{by.kind}-{by.name}-{of.kind}-{of.name}".lower()
    suffix = f"-{sha256((base + (namespace and f'/{namespace}')).encode()).hexdigest()[:6]}{_SUFFIX}"
    if len(base + suffix) > _LONGEST_NAME:
        base = base[: _LONGEST_NAME - len(suffix)].removesuffix("-")
    # RBAC names may hold colons, and the cut may end on a dot. Neither is valid in a Usage's name.
    return base.replace(":", "-").removesuffix(".") + suffix


def _is_ours(resource: Object) -> bool:
    named = all(text_at(resource, "spec", end, "resourceRef", "name") for end in ("by", "of"))
    return is_usage(resource) and named and dig(resource, "spec", "reason") == "dependency"


def _ends(usage: Object) -> tuple[Ref, Ref]:
    def end(part: Object) -> Ref:
        namespace = part["resourceRef"].get("namespace", meta(usage, "namespace"))
        return Ref.to(text_at(part, "apiVersion"), text_at(part, "kind"), str(namespace), part["resourceRef"]["name"])

    return end(usage["spec"]["by"]), end(usage["spec"]["of"])


def _in_either_scope(end: Ref) -> set[Ref]:
    """Return a reference with and without its namespace, since a Usage does not say whether the kind has one."""
    return {end, replace(end, namespace="")}
