"""`adopt`, and the receiving end of every move: a managed resource takes over an external resource that exists.

It only observes, so it can neither create nor delete, until it has found the external resource and the object that
had it before is gone. Each call works out the stage from what exists.
"""

from collections.abc import Mapping

from function.call import annotations
from function.call.annotations import ABANDON, ADOPT, ADOPTION, MOVED_FROM, REPLACE_ON
from function.common.wording import listed, quoted
from function.compose.aliases import RekeyError, generation
from function.compose.handover.differences import differences
from function.compose.handover.orphans import is_orphaned, unmanaged
from function.compose.handover.records import Adoption, PreviousOwner, adoption_of, read_adoption, write_adoption
from function.compose.lifecycle.causes import complaint, without_volatile_parts
from function.compose.lifecycle.deletion import applied
from function.compose.lifecycle.restart import checksum
from function.compose.lifecycle.waiting import publishable
from function.compose.state import State
from function.objects.identity import EXTERNAL_NAME, external_identity, external_name, may_share_external_resource
from function.objects.kubernetes import Ref, meta
from function.objects.policies import OBSERVE_ONLY, deletes_external_resource, is_found, is_managed, policies_of
from function.objects.values import Object

_MODES = ("true", "overwrite", "false")


def mark_unready(state: State) -> None:
    """Mark what is being adopted as not ready, since a provider calls a resource ready that it only observes."""
    for key in state.observed_with(ADOPTION):
        record = adoption_of(state.observed[key])
        if record and record.stage != "done" and key in state.desired and (record.source or _mode(state, key)):
            state.ready[key] = False


def adopt_resources(state: State, offered: Mapping[str, Adoption]) -> None:
    """Take each adoption one stage further. `offered` has, by key, what other XRs hand over to this one."""
    stated = (*state.annotations[ADOPT], *state.annotations[MOVED_FROM], *offered)
    earlier_records, promoted = state.earlier_with(ADOPTION), set()
    for key in sorted({*stated, *state.observed_with(ADOPTION), *earlier_records}):
        if key in state.replacing and _mode(state, key):
            problem = f"a replacement is created, not adopted; remove either this or {REPLACE_ON}"
            state.refuse(key, ADOPT, problem)
        if key not in state.desired or key in state.leaving or key in state.successors:
            continue
        live = state.observed.get(key)
        record = adoption_of(live)
        if earlier := read_adoption(earlier_records.get(key)):
            if key in state.desired.written:  # A patch must not undo it.
                _enforce(state, key, earlier, live)
        elif live and _needs_successor(state, key, live, record):
            promoted |= _add_successor(state, key, live)
        elif record and record.source:
            _advance(state, key, record, live)
        elif key in offered and not live:
            _receive(state, key, offered[key])
        elif _mode(state, key):
            _adopt_by_name(state, key, record, live)
    if promoted:
        raise RekeyError({}, frozenset(promoted))


def _mode(state: State, key: str) -> str:
    """Return the value of `adopt`, or nothing if that is absent or false."""
    value: str = state.annotations[ADOPT].get(key, ["false"])[-1]
    if value.lower() not in _MODES:
        problem = f'must be "true", "overwrite" or "false", not {quoted(value)}; the name goes in {EXTERNAL_NAME}'
        raise annotations.resource_fault(key, ADOPT, problem)
    return value.lower().removesuffix("false")


def _adopt_by_name(state: State, key: str, record: Adoption | None, live: Object | None) -> None:
    desired, name = state.desired[key], external_name(state.desired[key])
    is_same = live and (
        may_share_external_resource(desired, live) or (name and record and record.external_name == name)
    )
    only_observes = live and policies_of(live) == OBSERVE_ONLY
    is_open = not live or (record and record.stage != "done")
    if problem := _why_not(state, desired) or (is_open and _other_owner(state, key)):
        state.refuse(key, ADOPT, problem)
    elif not live or (is_same and (record or only_observes)):
        _advance(state, key, record or Adoption.model_construct(stage="looking", external_name=name), live)
    elif not is_same and only_observes:
        # Its status speaks of another name, and nothing would show when that has changed.
        state.hold(key)
        state.leaving.add(key)
        state.waits[key] = "it is made again, to look for its new name"
    elif not is_same:
        problem = (
            f"it already manages {external_identity(live) or 'another external resource'}, which would be left behind; "
            f"to adopt {external_identity(desired)}, give the item another key"
        )
        state.refuse(key, ADOPT, problem)


def _why_not(state: State, desired: Object) -> str:
    if not is_managed(desired):
        return unmanaged(desired, "safely put it into")
    if not state.xr_type:
        return "an Operation runs once, so it would never see the resource found"
    return "" if external_identity(desired) else f"it needs the annotation {EXTERNAL_NAME}, to say what to adopt"


def _other_owner(state: State, key: str) -> str:
    """Name another owner that could delete the external resource. Only this XR's own resources can be seen."""
    desired = state.desired[key]
    for other, (_, kind) in state.observed_types.items():
        if kind != desired.get("kind") or other == key or other in state.leaving:
            continue
        live = state.observed[other]
        if may_share_external_resource(desired, live) and deletes_external_resource(live):
            mend = f"to take it over from that, use {MOVED_FROM}: {other} instead"
            return f"{quoted(other)} manages {external_identity(desired)} and could delete it; {mend}"
    return ""


def _receive(state: State, key: str, offer: Adoption) -> None:
    """Start on an external resource that an object of another XR has."""
    desired, source = state.desired[key], offer.source
    if not is_managed(desired):
        problem = f"a {Ref.of(desired).full_kind} is not a managed resource, so it cannot take over from another"
        state.refuse(key, MOVED_FROM, problem)
    elif not source or not offer.external_name:
        state.hold(key)
        state.waits[key] = "the resource that it takes over from has no external name yet"
    else:
        ref = Ref.of(desired)
        namespace = meta(state.observed_xr, "namespace") or ref.namespace
        same_place = source.namespace in ("", namespace)
        is_taken = (ref.group_kind, ref.name) == (source.ref.group_kind, source.name) and same_place
        _advance(state, key, offer.model_copy(update={"stand_in": is_taken}), None)


def _needs_successor(state: State, key: str, live: Object, record: Adoption | None) -> bool:
    """Whether the item cannot be the live object, and takes over from it."""
    was, now = Ref.of(live), Ref.of(state.desired[key])
    source = record.source if record else None
    if was.group_kind == now.group_kind:
        return bool(record and source and record.stand_in and record.stage == "found" and _is_gone(state, source))
    is_rollback = source and source.ref.group_kind == now.group_kind
    is_decided = key in state.replacing or key in state.annotations[ABANDON]
    is_asked = (key in state.annotations[MOVED_FROM] or is_rollback) and not is_decided
    return bool(is_asked) and is_managed(live) and is_managed(state.desired[key])


def _add_successor(state: State, key: str, old: Object) -> set[str]:
    """Make the item a second object beside the old one. Return its key if the old one can go.

    `moves.restore_keys` keeps the old one meanwhile, and orphans it once the new one has found the external resource.
    """
    if not external_name(old):
        state.desired[key], state.ready[key] = applied(old), False
        state.waits[key] = "the resource that it takes over from has no external name yet"
        return set()
    # It is named after the old one's key, so that a rollback to that key finds it.
    first, number = generation(state.live_key(key))
    successor = f"{first}~{number + 1}-{checksum(Ref.of(state.desired[key]).full_kind)[:8]}"
    state.successors[key] = successor
    new = state.aliases.others.get(key, {}).get(successor)
    record = adoption_of(new)
    _advance(state, key, record or Adoption.starting_from(old), new, source_is_here=True)
    if new and record and record.stage == "found":
        check_same_resource(state, key, old, new)
        return {successor} if is_orphaned(old) else set()
    return set()


def check_same_resource(state: State, key: str, old: Object, new: Object) -> None:
    """Refuse a move to an Object or a Release that names something else. Those ignore their external name."""
    identity = external_identity(new)
    if identity and identity.wrapped_kind and not may_share_external_resource(old, new):
        problem = f"the new one manages {identity}, and the old one {external_identity(old)}, so this is no move"
        state.refuse(key, MOVED_FROM, problem)


def _advance(state: State, key: str, record: Adoption, live: Object | None, *, source_is_here: bool = False) -> None:
    """Take the adoption one stage further if it can go on, and say what it waits for."""
    desired, stage, source = state.desired[key], record.stage, record.source
    if source and stage != "done" and external_name(desired) not in ("", record.external_name):
        problem = (
            f"its {EXTERNAL_NAME} is {quoted(external_name(desired))}, but the resource that it takes over from has "
            f"{quoted(record.external_name)}; leave it out, or give that one"
        )
        state.refuse(key, MOVED_FROM, problem)
    if stage != "done" and not (live and is_found(live)):
        looked_for = quoted(record.external_name) if record.external_name else external_identity(desired)
        state.waits[key] = f"it only observes until {looked_for} is found{_why_not_found(live)}"
    elif stage != "done" and live:
        changes = listed(differences(desired, live), "; ")
        # A move changes what the program's edit changes, as any edit does.
        if changes and (_mode(state, key) or ("overwrite" if source else "")) != "overwrite":
            stage = "found"
            state.waits[key] = f"it differs: {changes}. Mend the item, or accept that with {ADOPT}: overwrite"
        elif source and (stage == "looking" or source_is_here or record.stand_in or not _is_gone(state, source)):
            stage = "found"
            state.waits[key] = f"it is found, and waits until {source.ref} is gone"
        elif stage == "looking":
            stage = "found"
            state.waits[key] = f"it is found{f', and differs: {changes}' if changes else ''}"
        else:
            stage = "done"
            told = f"{annotations.subject(key)} takes over {external_identity(live) or 'its external resource'}"
            state.instructions.inform("Adopted", publishable(state, key, f"{told}; {changes}" if changes else told))
    _enforce(state, key, record.model_copy(update={"stage": stage}), live)


def _why_not_found(live: Object | None) -> str:
    if live and policies_of(live) != OBSERVE_ONLY:
        return ", but a later step overrides its managementPolicies"
    cause = complaint(live) if live else None
    return f": {without_volatile_parts(cause.message)}" if cause and cause.message else ""


def _enforce(state: State, key: str, record: Adoption, live: Object | None) -> None:
    resource = state.desired.edit(key)
    write_adoption(resource, record)
    if record.stage == "done":
        # Left out, the name would be removed. But a provider that has since chosen another owns it, and keeps that.
        if record.source and live and not external_name(resource) and (name := external_name(applied(live))):
            annotations.put(resource, EXTERNAL_NAME, name)
        return
    state.ready[key] = False
    resource["spec"] = (resource.get("spec") or {}) | {"managementPolicies": list(OBSERVE_ONLY)}
    if record.source:
        annotations.put(resource, EXTERNAL_NAME, record.external_name)
        # The old one may own that Secret, and a provider that cannot write it reports an error instead of the find.
        resource["spec"].pop("writeConnectionSecretToRef", None)
    if record.stand_in:
        resource["metadata"].pop("name", None)


def _is_gone(state: State, source: PreviousOwner) -> bool:
    found = state.calls.find(source.ref)
    return found is not None and not any(map(source.matches, found))
