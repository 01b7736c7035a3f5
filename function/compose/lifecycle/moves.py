"""`moved-from`: a live resource goes by a new key. `compose.aliases` says why Crossplane still sees the old one."""

import json

from function.call import annotations
from function.call.annotations import KNOWN_AS, MOVED_FROM, RETAINED
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.compose.aliases import RekeyError, generation
from function.compose.handover.orphans import orphaned
from function.compose.handover.records import adoption_of
from function.compose.lifecycle.deletion import retain
from function.compose.state import State
from function.objects.kubernetes import Ref
from function.objects.policies import is_managed


def follow_moves(state: State) -> None:
    """Raise RekeyError if a desired resource is observed under another key."""
    moves = _stated(state) | _undone(state)
    for old, new in moves.items():
        was, now = Ref.of(state.observed[old]), Ref.of(state.desired[new])
        is_old_managed, is_new_managed = is_managed(state.observed[old]), is_managed(state.desired[new])
        if was.kind and now.kind and was.group_kind != now.group_kind and not (is_old_managed and is_new_managed):
            hint = f'; if it is an XR that composes it now, write {MOVED_FROM}: "{old} as ITS-KEY-THERE"'
            raise FunctionError(
                f"{annotations.subject(new)} is a {now.full_kind}, "
                f"so it cannot take the place of {quoted(old)}, which is a {was.full_kind}{hint * is_old_managed}"
            )
    if moves:
        others = state.aliases.others
        raise RekeyError(
            {key: new for old, new in moves.items() for key in (state.live_key(old), *others.get(old, ()))}
        )


def restore_keys(state: State) -> None:
    """Change the program's keys to Crossplane's. Nothing else may follow."""
    for key, resource in state.desired.written.items():
        annotations.take(resource, (KNOWN_AS,) if key in state.retained else (KNOWN_AS, RETAINED))
    wanted = {**state.aliases.observed, **state.aliases.desired, **state.successors}
    leaving = {key: (state.desired[key], state.ready.get(key)) for key in wanted if key in state.desired}
    for key in leaving:
        del state.desired[key]
    state.retained = {state.live_key(key) for key in state.retained}
    for key, (resource, ready) in leaving.items():
        live = state.live_key(key)
        for taken in {wanted[key], live}:
            if taken in state.desired:
                raise _in_use(taken, key)
        state.desired[wanted[key]], state.ready[wanted[key]] = resource, ready
        _say_known_as(state, wanted[key], key)
        if wanted[key] != live and key in state.observed:
            adoption = adoption_of(resource)
            retain(state, live, state.observed[key], "until its replacement is ready")
            if adoption and adoption.stage == "found" and adoption.source:
                state.desired[live]["spec"] = orphaned(state, state.observed[key])["spec"]
            _say_known_as(state, live, key)


def _stated(state: State) -> dict[str, str]:
    moves: dict[str, str] = {}
    claimed: dict[str, str] = {}
    for new, values in state.annotations[MOVED_FROM].items():
        olds = [old for old in annotations.split_keys(values) if old != new]
        for old in olds:
            if old in state.desired or old in state.held:
                raise _fault(new, f"{quoted(old)} is still desired; a key that was left cannot be used again")
            if claimed.setdefault(old, new) != new:
                raise _fault(new, f"{quoted(claimed[old])} is moved from {quoted(old)} too")
        existing = [key for key in (*olds, new) if key in state.observed]
        if len(existing) > 1:
            raise _fault(
                new,
                f"{listed(map(quoted, existing), ' and ')} exist side by side, so one would be deleted; "
                "if that is intended, take its key out of the annotation",
            )
        moves |= {old: new for old in existing if old != new}
    return moves


def _undone(state: State) -> dict[str, str]:
    """Find the moved resources that go by their first key again, as they do after a rollback."""
    moves = {}
    for known, live in state.aliases.observed.items():
        first = generation(live)[0]
        if first != known and first in state.desired and first not in state.observed:
            if known in state.desired or known in state.held:
                raise _in_use(first, known)
            moves[known] = first
    return moves


def _say_known_as(state: State, live: str, key: str) -> None:
    resource = state.desired.edit(live)
    annotations.take(resource, [KNOWN_AS])
    if generation(live)[0] != key:
        annotations.put(resource, KNOWN_AS, json.dumps({live: key}))


def _in_use(live: str, key: str) -> FunctionError:
    return FunctionError(
        f"{annotations.subject(live)}: Crossplane has {quoted(key)} under this key, since it was moved; choose another"
    )


def _fault(key: str, problem: str) -> FunctionError:
    return annotations.resource_fault(key, MOVED_FROM, problem)
