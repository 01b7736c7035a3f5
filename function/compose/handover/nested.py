"""`moved-from` between an XR and its nested XR.

The parent directs the move, so the nested XR's Composition need not know of it. It writes what it wants on the nested
XR, and reads how far that has got from the nested XR's own resources.
"""

from collections import defaultdict

from function.call import annotations
from function.call.annotations import HANDOVER, MOVED_FROM
from function.common.wording import listed, quoted
from function.compose.aliases import program_key
from function.compose.handover.adoption import check_same_resource
from function.compose.handover.orphans import release, unmanaged
from function.compose.handover.records import Adoption, Move, adoption_of, moves_of, read_moves, write_moves
from function.compose.lifecycle.deletion import applied
from function.compose.state import State
from function.objects.kubernetes import KEY_ANNOTATION, Ref, annotation, is_being_deleted, meta, type_of
from function.objects.policies import is_managed
from function.objects.values import Object, dig, text_at

Offers = dict[str, Adoption]
"""By the key of the item that is to take over."""


def follow_parent(state: State) -> Offers:
    """Do this XR's part in the moves that its parent directs."""
    moves = moves_of(state.observed_xr) if state.aliases.has_records else {}
    offers = {key: move.adoption for key, move in moves.items() if move.origin and move.adoption}
    for key, move in moves.items():
        if move.to:
            _give_up(state, key, move)
    # If the parent names a key by mistake, the item that was meant would create a second external resource.
    unclaimed = {
        offer.source.kind: key
        for key, offer in offers.items()
        if offer.source and not any(key in keys for keys in (state.observed, state.desired, state.held))
    }
    for key in state.desired if unclaimed else ():
        if (
            key not in state.observed
            and key not in offers
            and (missing := unclaimed.get(text_at(state.desired[key], "kind")))
        ):
            state.hold(key)
            state.waits[key] = f"it is held back, since the parent XR hands over {quoted(missing)}, which no item has"
    return offers


def direct_moves(state: State) -> Offers:
    """Take each move into or out of a nested XR one stage further."""
    offers: Offers = {}
    stated, earlier_records = _stated(state), state.earlier_with(HANDOVER)
    for xr in sorted({*stated, *state.observed_with(HANDOVER), *earlier_records}):
        earlier, live = read_moves(earlier_records.get(xr)), moves_of(state.observed.get(xr))
        moves = {}
        for inner, move in _current(live, stated[xr]).items():
            if inner not in earlier and (now := _next(state, xr, inner, move, inner in stated[xr], offers)):
                moves[inner] = now
        if xr in state.observed and not _is_wanted(state, xr) and any(each.stage != "done" for each in moves.values()):
            state.desired[xr], state.ready[xr] = state.desired.get(xr) or applied(state.observed[xr]), True
            state.leaving.add(xr)
        if xr in state.desired and (moves or xr in state.desired.written):
            write_moves(state.desired.edit(xr), earlier | moves)
    return offers


def _stated(state: State) -> defaultdict[str, dict[str, Move]]:
    """Read `OLD as INNER` on a nested XR, and `XR/INNER` on a resource."""
    moves: defaultdict[str, dict[str, Move]] = defaultdict(dict)
    taken: dict[str, str] = {}
    for key, values in state.annotations[MOVED_FROM].items():
        for text in annotations.split_keys(values):
            old, _, inner = (part.strip() for part in text.partition(" as "))
            xr, _, below = old.partition("/")
            holder = state.observed.get(xr) or state.desired.get(xr)
            is_below = below and old not in state.observed and holder and not is_managed(holder)
            if text in state.observed or text == key or not (inner or is_below):
                continue
            if inner and is_below:
                _refuse(state, key, "a resource moves one level at a time, so bring it into this XR first")
            elif inner and _is_wanted(state, old):
                _refuse(state, key, f"{quoted(old)} is still desired; a key that was left cannot be used again")
            elif inner and is_managed(state.desired.get(key) or state.withheld.get(key, {})):
                _refuse(state, key, f"{quoted(text)} moves a resource into a nested XR, which this is not")
            elif taken.setdefault(old, key) != key or (inner or below) in moves[key if inner else xr]:
                _refuse(state, key, f"{quoted(text)} is part of another move too")
            elif inner:
                moves[key][inner] = Move.model_construct(stage="pending", origin=old)
            else:
                moves[xr][below] = Move.model_construct(stage="pending", to=key)
    return moves


def _current(live: dict[str, Move], stated: dict[str, Move]) -> dict[str, Move]:
    """Return the moves to follow. One goes on where it stands, unless one of its two keys is now paired otherwise."""
    inner_keys = {move.ends: inner for inner, move in stated.items()}
    kept = {inner: move for inner, move in live.items() if inner_keys.get(move.ends, inner) == inner}
    return kept | {inner: move for inner, move in stated.items() if inner not in kept or kept[inner].ends != move.ends}


def _next(state: State, xr: str, inner: str, move: Move, is_stated: bool, offers: Offers) -> Move | None:
    """Return what the nested XR is told now. A move that has begun goes on without its annotation."""
    if move.origin and _is_wanted(state, move.origin):  # The Composition was rolled back.
        if _is_alive(state.observed.get(move.origin)):
            return None
        move = Move.model_construct(stage="pending", to=move.origin)
    if move.to:
        return _move_up(state, xr, inner, move, offers) if _is_wanted(state, move.to) else None
    if not _is_wanted(state, xr):
        return None
    if _is_alive(state.observed.get(move.origin)):
        return _move_down(state, xr, inner, move.origin)
    return Move.model_construct(stage="done", origin=move.origin) if is_stated else None


def _move_down(state: State, xr: str, inner: str, key: str) -> Move:
    old = state.observed[key]
    if not is_managed(old):
        _refuse(state, xr, f"{quoted(key)} cannot move: {unmanaged(old)}")
    new = (_resources_of(state, xr) or {}).get(inner)
    record = adoption_of(new)
    if _has_found(state, xr, old, new, (key, f"{xr}/{inner}")):
        release(state, key)
    if key not in state.leaving or not (record and record.stage == "found"):
        state.desired[key], state.ready[key] = applied(old), False
        state.leaving.add(key)
        state.waits[key] = f"it stays until {quoted(xr)} has found its external resource as {quoted(inner)}"
    return Move.model_construct(stage="pending", origin=key, adoption=Adoption.starting_from(old))


def _move_up(state: State, xr: str, inner: str, move: Move, offers: Offers) -> Move:
    key, done = move.to, Move.model_construct(stage="done", to=move.to)
    new = state.observed.get(key)
    record = adoption_of(new)
    if move.stage == "done" or xr not in state.observed:
        return done
    if move.stage == "released" and move.adoption:
        offers[key] = move.adoption
        return done if record and record.stage == "done" else move
    resources = _resources_of(state, xr)
    if resources is None:
        offers[key] = Adoption.model_construct(stage="looking")  # This holds the item back.
        return move
    if not (old := resources.get(inner)):
        if not new:
            _check_absent(state, xr, inner, key, resources)
        return done
    if not is_managed(old):
        _refuse(state, key, f"{quoted(f'{xr}/{inner}')} cannot move: {unmanaged(old)}")
    offers[key] = Adoption.starting_from(old)
    stage = "released" if _has_found(state, key, old, new, (key, f"{xr}/{inner}")) else "pending"
    return move.model_copy(update={"stage": stage, "adoption": offers[key]})


def _has_found(state: State, key: str, old: Object, new: Object | None, ends: tuple[str, str]) -> bool:
    """Whether the new object has found the old one's external resource. Refuse one that does not take over from it."""
    record = adoption_of(new)
    if new and not (record and record.source and record.source.matches(old)):
        problem = f"{' and '.join(map(quoted, ends))} exist side by side, so this is no move"
        _refuse(state, key, f"{problem}; if one is to be deleted, take it out of the annotation")
    elif new and record and record.stage == "found":
        check_same_resource(state, key, old, new)
        return True
    return False


def _check_absent(state: State, xr: str, inner: str, key: str, resources: dict[str, Object]) -> None:
    """Refuse a key that the nested XR lacks if it looks mistaken, since the real resource could then be deleted."""
    kind = (state.desired.get(key) or state.withheld.get(key, {})).get("kind")
    moving = annotations.split_keys([value for values in state.annotations[MOVED_FROM].values() for value in values])
    alike = [each for each in resources if resources[each].get("kind") == kind and f"{xr}/{each}" not in moving]
    if "/" in inner and inner.partition("/")[0] in resources:
        _refuse(state, key, f"a resource moves one level at a time, so bring it into {quoted(xr)} first")
    elif alike and key in state.annotations[MOVED_FROM]:
        _refuse(state, key, f"{quoted(xr)} has no {quoted(inner)}; did you mean {listed(map(quoted, alike), ' or ')}?")


def _give_up(state: State, key: str, move: Move) -> None:
    """Let the parent take this key over, whatever the program says of it."""
    old, source = state.observed.get(key), move.adoption and move.adoption.source
    if not old:
        state.desired.pop(key, None)
        state.leaving.add(key)
    elif source and source.matches(old) and move.stage == "released":
        release(state, key)
    elif move.stage == "pending" and key not in state.desired:
        state.desired[key], state.ready[key] = applied(old), True
        state.leaving.add(key)
    state.held.discard(key)


def _resources_of(state: State, xr: str) -> dict[str, Object] | None:
    """Look up a nested XR's resources, by its program's keys. None means that there is no answer yet."""
    nested = state.observed.get(xr)
    refs = dig(nested, "spec", "crossplane", "resourceRefs") or dig(nested, "spec", "resourceRefs") or ()
    answers = [
        state.calls.find(Ref.to(*type_of(ref), meta(nested, "namespace") or text_at(ref, "namespace"), name))
        for ref in refs
        if (name := text_at(ref, "name"))
    ]
    if None in answers:
        return None
    keyed = [(annotation(each, KEY_ANNOTATION), each) for found in answers for each in found or ()]
    # Of two generations the older one serves, and sorts first.
    by_age = sorted(keyed, key=lambda pair: pair[0], reverse=True)
    return {program_key(key, each): each for key, each in by_age if not is_being_deleted(each)}


def _is_wanted(state: State, key: str) -> bool:
    return (key in state.desired or key in state.held) and key not in state.leaving


def _is_alive(resource: Object | None) -> bool:
    return resource is not None and not is_being_deleted(resource)


def _refuse(state: State, key: str, problem: str) -> None:
    state.refuse(key, MOVED_FROM, problem)
