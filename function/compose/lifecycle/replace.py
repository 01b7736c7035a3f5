"""`replace-on`: when one of these fields changes, make a new resource in place of the old one.

Each call works out the stage from what exists, so a failure or a restart at any point loses nothing.
"""

import json
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

from function.call import annotations
from function.call.annotations import REPLACE_CHECKSUMS, REPLACE_ON
from function.common.wording import listed, quoted
from function.compose.aliases import RekeyError, generation
from function.compose.instructions import Requirement
from function.compose.lifecycle.deletion import applied
from function.compose.lifecycle.ordering import Graph
from function.compose.lifecycle.readiness import is_ready, judge
from function.compose.lifecycle.restart import checksum
from function.compose.setting import set_leaves
from function.compose.state import State
from function.objects.fieldpath import EVERY, Path, format_path, parse_paths
from function.objects.kubernetes import Ref, is_being_deleted, meta
from function.objects.values import Object, dig, same, text_at

REPLACING = "krm.kcl.dev/replacing"  # The context lists these keys for later steps.
_EXTERNAL_NAME = ("metadata", "annotations", "crossplane.io/external-name")
# Finds a resource whose name Crossplane chose, once Crossplane has begun to delete it and no longer observes it.
_LABEL = "krm.kcl.dev/replace-id"
_UNKNOWN = (None, "")  # Most often what a program gives for a value that another resource has not reported yet.


def replace_changed(state: State) -> None:
    promoted = set()
    for key in state.annotations[REPLACE_ON]:
        desired, old = state.desired.edit(key), state.observed.get(key)
        changed = _changed(state, key, old) if old else []
        _stamp(state, key)
        live, others = state.live_key(key), state.aliases.others.get(key, {})
        if changed or any(generation(other)[1] < generation(live)[1] for other in others):
            state.replacing.add(key)
        if not old or not changed:
            continue
        state.newcomers[key] = desired
        if _is_exclusive(desired, old):
            _delete_first(state, key, old, changed)
            continue
        values = [_at(desired, path) for path in _paths(state, key)]
        successor = f"{key}~{generation(live)[1] + 1}-{checksum(values)[:8]}"
        if successor in others and judge(state, key, others[successor]):
            promoted.add(successor)
        state.successors[key] = successor
        state.ready[key] = False
        _report(state, key, f"{listed(changed)} changed; the old one is deleted once {quoted(successor)} is ready")
    if promoted:
        raise RekeyError({}, frozenset(promoted))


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


def _is_in_the_way(state: State, key: str) -> bool:
    ref, label = Ref.of(state.desired[key]), text_at(state.desired[key], "metadata", "labels", _LABEL)
    select = partial(
        Requirement.of, ref.api_version, ref.kind, namespace=meta(state.observed_xr, "namespace") or ref.namespace
    )
    selectors = [select(name=ref.name)] if ref.name else []
    selectors += [select(match_labels={_LABEL: label})] if label else []
    found = [each for wanted in selectors if ref.kind for each in state.calls.find(wanted) or ()]
    serving = Ref.of(state.observed.get(key, {}))
    # Crossplane answers from a cache, which may not show the deletion yet.
    return any(is_being_deleted(each) or _changed(state, key, each) for each in found if Ref.of(each) != serving)


def _is_exclusive(new: Object, old: Object) -> bool:
    """Whether the two would be one object, or would manage one external resource."""
    now, was = Ref.of(new), Ref.of(old)
    same_name = now.name and (now.name, now.namespace or was.namespace) == (was.name, was.namespace)
    same_external_name = text_at(new, *_EXTERNAL_NAME) and dig(new, *_EXTERNAL_NAME) == dig(old, *_EXTERNAL_NAME)
    return bool(same_external_name or (same_name and now.group_kind == was.group_kind))


def _delete_first(state: State, key: str, old: Object, changed: list[str]) -> None:
    label = dig(state.desired[key], "metadata", "labels", _LABEL)
    if meta(state.desired[key], "name") == meta(old, "name") or dig(old, "metadata", "labels", _LABEL) == label:
        state.hold(key)
    else:
        state.desired[key], state.ready[key] = applied(old), False
        set_leaves(state.desired[key], {"metadata": {"labels": {_LABEL: label}}}, annotations.subject(key))
    _report(state, key, f"{listed(changed)} changed and its name is fixed, so the old one is deleted first")


def _report(state: State, key: str, stage: str) -> None:
    state.instructions.inform("Replacing", f"{annotations.subject(key)} is being replaced: {stage}")


def _paths(state: State, key: str) -> list[Path]:
    try:
        return [path for value in state.annotations[REPLACE_ON][key] for path in parse_paths(value)]
    except ValueError as error:
        raise annotations.resource_fault(key, REPLACE_ON, error) from None


def _changed(state: State, key: str, old: Object) -> list[str]:
    """Go by what was last applied where that is known, since servers and providers default and rewrite values."""
    changed, recorded = [], _recorded(old)
    for path in _paths(state, key):
        name, now, was = format_path(path), _at(state.desired[key], path), _at(old, path)
        if now in _UNKNOWN or recorded.get(name) == _short(now):
            continue
        if recorded.get(name):
            differs = checksum(now) != checksum(was)
        else:  # A field that is missing from the object may be one that the server never gives back.
            differs = (was is not None or name in recorded) and not _is_part(now, was)
        if differs:
            changed.append(name)
    return changed


def _stamp(state: State, key: str) -> None:
    desired, recorded = state.desired[key], _recorded(state.observed.get(key))
    values = {format_path(path): deepcopy(_at(desired, path)) for path in _paths(state, key)}
    sums = {name: recorded.get(name, "") if value in _UNKNOWN else _short(value) for name, value in values.items()}
    annotations.put(desired, REPLACE_CHECKSUMS, json.dumps(sums, sort_keys=True))
    if text_at(desired, *_EXTERNAL_NAME):
        label = checksum([meta(state.observed_xr, "uid"), key])[:32]
        set_leaves(desired, {"metadata": {"labels": {_LABEL: label}}}, annotations.subject(key))


def _recorded(resource: Object | None) -> Object:
    with suppress(ValueError):
        if isinstance(sums := json.loads(text_at(resource, "metadata", "annotations", REPLACE_CHECKSUMS)), dict):
            return sums
    return {}


def _short(value: Any) -> str:
    return checksum(value)[:16]


def _at(value: Any, path: Path) -> Any:
    for depth, step in enumerate(path):
        if isinstance(step, str):
            value = dig(value, step)
        elif not isinstance(value, list):
            return None
        elif step is EVERY:
            found = [_at(entry, path[depth + 1 :]) for entry in value]
            return found if any(each is not None for each in found) else None
        else:
            value = value[step] if step < len(value) else None
    return value


def _is_part(part: Any, whole: Any) -> bool:
    """Whether the whole is the part as a server stores it: defaulted, without what is empty, and 1024Mi as 1Gi."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(_is_part(value, whole.get(name)) for name, value in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(_is_part, part, whole))
    return part is None or same(part, whole) or (whole is None and not part) or _same_quantity(part, whole)


def _same_quantity(given: Any, stored: Any) -> bool:
    from function.schemas.checks.parsing import quantity  # The validator is loaded only when used.

    is_version = all(isinstance(each, str) and each[-1:].isdigit() for each in (given, stored))  # 5.7 is not 5.70.
    with suppress(ValueError):
        return isinstance(stored, str) and not is_version and quantity(str(given))[0] == quantity(stored)[0]
    return False
