"""`replace-on`: when one of these fields changes, make a new resource in place of the old one.

Each call works out the stage from what exists, so a failure or a restart at any point loses nothing.
"""

from function.call import annotations
from function.call.annotations import MOVED_FROM, REPLACE_ON
from function.common.wording import listed, quoted
from function.compose.aliases import RekeyError, generation
from function.compose.handover.orphans import is_orphaned, orphaned
from function.compose.handover.records import adoption_of
from function.compose.lifecycle.deletion import applied
from function.compose.lifecycle.dependents import Replacement, check_dependents
from function.compose.lifecycle.immutable import changed_paths, listed_paths, record
from function.compose.lifecycle.ordering import Graph
from function.compose.lifecycle.readiness import is_ready, judge
from function.compose.lifecycle.restart import checksum
from function.compose.patch import set_leaves
from function.compose.state import State
from function.objects.fieldpath import value_at
from function.objects.identity import external_identity, may_share_external_resource
from function.objects.kubernetes import Ref, is_being_deleted, meta
from function.objects.policies import deletes_external_resource
from function.objects.values import Object, dig, text_at

# Finds a resource whose name Crossplane chose, once Crossplane has begun to delete it and no longer observes it.
_LABEL = "krm.kcl.dev/replace-id"


def replace_changed(state: State) -> None:
    promoted, replacements = set(), []
    for key in state.annotations[REPLACE_ON]:
        desired, old = state.desired.edit(key), state.observed.get(key)
        changed = changed_paths(state, key, old) if old else []
        record(state, key)
        _label(state, key)
        live, others = state.live_key(key), state.aliases.others.get(key, {})
        superseded = [each for other, each in others.items() if generation(other)[1] < generation(live)[1]]
        if (adoption := adoption_of(old)) and adoption.source:  # What hands its external resource over is not replaced.
            superseded = [each for each in superseded if not adoption.source.matches(each)]
        if changed or superseded:
            state.replacing.add(key)
        replacements += [Replacement(key, each, desired, "taken over") for each in superseded]
        if not old or not changed:
            continue
        if key in state.orphans and _orphan_first(state, key, old):
            continue
        state.replacements[key] = desired
        if _is_exclusive(desired, old):
            replacements.append(Replacement(key, old, desired, "delete first"))
            _check_handover(state, key, old)
            _delete_first(state, key, old, changed)
            continue
        replacements.append(Replacement(key, old, desired, "create first"))
        values = [value_at(desired, path) for path in listed_paths(state, key)]
        successor = f"{key}~{generation(live)[1] + 1}-{checksum(values)[:8]}"
        if successor in others and judge(state, key, others[successor]):
            promoted.add(successor)
        state.successors[key] = successor
        state.ready[key] = False
        _report(state, key, f"{listed(changed)} changed; the old one is deleted once {quoted(successor)} is ready")
    if promoted:
        raise RekeyError({}, frozenset(promoted))
    check_dependents(state, replacements)


def wait_to_create(state: State, graph: Graph) -> None:
    """Put off a new resource while its dependencies are not ready, or an earlier one has its name.

    Applying it would change that one while it is being deleted.
    """
    for key in state.annotations[REPLACE_ON] if state.xr_type else ():
        if key in state.successors and state.successors[key] not in state.aliases.others.get(key, ()):
            unready = [need for need in graph.get(key, ()) if need not in state.desired or not is_ready(state, need)]
            if unready or _is_in_the_way(state, key):
                del state.successors[key]
                state.desired[key] = applied(state.observed[key])
                _report(state, key, f"the new one waits for {listed(unready) or 'an earlier one to be gone'}")
        elif key in state.desired and key not in state.observed and _is_in_the_way(state, key):
            state.hold(key)
            state.replacing.add(key)
            _report(state, key, "it is created once the old one is gone")


def _orphan_first(state: State, key: str, old: Object) -> bool:
    """Return whether the replacement has to wait until deleting the old one leaves its external resource alone."""
    if may_share_external_resource(state.desired[key], old):
        problem = f"the old one is orphaned, so the new one would find {external_identity(old)} instead of creating it"
        state.refuse(key, REPLACE_ON, f"{problem}; give it another external name")
    if not is_orphaned(old):
        state.desired[key], state.ready[key] = orphaned(state, old), False
    return not is_orphaned(old)


def _is_in_the_way(state: State, key: str) -> bool:
    ref, label = Ref.of(state.desired[key]), text_at(state.desired[key], "metadata", "labels", _LABEL)
    kind = ref.api_version, ref.kind, meta(state.observed_xr, "namespace") or ref.namespace
    named = state.calls.find(Ref.to(*kind, ref.name)) if ref.kind and ref.name else None
    labelled = state.calls.find(Ref.to(*kind), {_LABEL: label}) if ref.kind and label else None
    found = (named or []) + (labelled or [])
    serving = Ref.of(state.observed.get(key, {}))
    # Crossplane answers from a cache, which may not show the deletion yet.
    return any(is_being_deleted(each) or changed_paths(state, key, each) for each in found if Ref.of(each) != serving)


def _is_exclusive(new: Object, old: Object) -> bool:
    """Whether the two would be one object, or would manage one external resource."""
    now, was = Ref.of(new), Ref.of(old)
    same_name = now.name and (now.name, now.namespace or was.namespace) == (was.name, was.namespace)
    return bool(same_name and now.group_kind == was.group_kind) or may_share_external_resource(new, old)


def _label(state: State, key: str) -> None:
    """Label a resource that could share its external resource with an earlier one, so that it can be found."""
    desired = state.desired[key]
    # A provider takes metadata.name for the external name if it is given none.
    if external_identity(desired) or (meta(desired, "name") and dig(desired, "spec", "forProvider") is not None):
        label = checksum([meta(state.observed_xr, "uid"), key])[:32]
        set_leaves(desired, {"metadata": {"labels": {_LABEL: label}}}, annotations.subject(key))


def _check_handover(state: State, key: str, old: Object) -> None:
    """Refuse a new kind for the same external resource: nothing would tell it which old object to wait for."""
    was, now = Ref.of(old), Ref.of(state.desired[key])
    shared = external_identity(old) or external_identity(state.desired[key])
    # One external name under two kinds, such as Instance and Cluster, is two things.
    if was.group_kind == now.group_kind or not shared or not (shared.wrapped_kind or was.kind == now.kind):
        return
    if deletes_external_resource(old):
        problem = (
            f"the new {now.full_kind} would manage the same thing as the old {was.full_kind} ({shared}), whose "
            "deletion would destroy it; to hand it over, use "
            f"{MOVED_FROM}: {key} instead; to destroy it, first drop the old one"
        )
        state.refuse(key, REPLACE_ON, problem)


def _delete_first(state: State, key: str, old: Object, changed: list[str]) -> None:
    label = dig(state.desired[key], "metadata", "labels", _LABEL)
    if meta(state.desired[key], "name") == meta(old, "name") or dig(old, "metadata", "labels", _LABEL) == label:
        state.hold(key)
    else:
        state.desired[key], state.ready[key] = applied(old), False
        set_leaves(state.desired[key], {"metadata": {"labels": {_LABEL: label}}}, annotations.subject(key))
    _report(
        state, key, f"{listed(changed)} changed and the two cannot exist side by side, so the old one is deleted first"
    )


def _report(state: State, key: str, stage: str) -> None:
    state.instructions.inform("Replacing", f"{annotations.subject(key)} is being replaced: {stage}")
