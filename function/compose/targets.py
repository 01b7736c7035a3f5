"""The five targets: what an item does to the desired state."""

from collections.abc import Callable, Iterable
from copy import deepcopy

from function.call import annotations
from function.call.annotations import COMPOSED, DEPENDS_ON, KEEP_KEYS, KEY, READY, SELECT
from function.call.input import Spec, Target
from function.common.errors import FunctionError
from function.common.wording import quoted, type_name
from function.compose.items import Item, as_resources, check_spelling, take_annotations
from function.compose.lifecycle import readiness
from function.compose.patch import set_leaves
from function.compose.state import State
from function.like import patches
from function.objects.expressions import predicate
from function.objects.fieldpath import walk
from function.objects.kubernetes import meta
from function.objects.values import Object, merged

_MOST_SELECTED_VALUES = 1_000_000  # Twice as many as the 4 MiB that Crossplane accepts can hold.


def _default(state: State, items: list[Item], _spec: Spec) -> None:
    composed = []
    for item in items:
        if _is_xr(state, item):
            _check_means_xr(state, item)
            _merge_status(state, item.body.get("status"))
            _annotate_xr(state, item)
        else:
            composed.append(item)
    for item in as_resources(state, composed):
        _place(state, item.key, item.body, item.annotations)


def _resources(state: State, items: list[Item], _spec: Spec) -> None:
    for item in as_resources(state, items):
        # Without the resource that it lies over, the item would be created early and in part.
        if item.key not in state.held or DEPENDS_ON in item.annotations:
            _place(state, item.key, state.desired.get(item.key, {}) | item.body, item.annotations)
    readiness.take_from_earlier(state)


def _patch_desired(state: State, items: list[Item], spec: Spec) -> None:
    readiness.take_from_earlier(state)
    written = 0
    for item in items:
        keys = _patched_keys(state, item)
        if len(keys) > 1 and (written := written + len(keys) * len(list(walk(item.body)))) > _MOST_SELECTED_VALUES:
            problem = f"the step's patches would write more than {_MOST_SELECTED_VALUES} values; select fewer resources"
            raise annotations.fault(str(item), SELECT, problem, kind="limit")
        for key in keys:
            who = annotations.subject(key)
            for patch in _patches(state, item, who):
                set_leaves(state.desired.edit(key), _without_identity(patch), who, overwrite=spec.overwrite)
            _record(state, key, item.annotations)


def _patch_resources(state: State, items: list[Item], spec: Spec) -> None:
    for key, shared in {resource.name: resource.base for resource in spec.resources}.items():
        base = deepcopy(shared or {})
        _place(state, key, base, take_annotations(state, base))
    check_spelling(state, [Item(state.desired[key], {}, key) for key in state.placed])
    _patch_desired(state, items, spec)


def _xr(state: State, items: list[Item], spec: Spec) -> None:
    xr = dict(state.xr)
    for item in items:
        _refuse_select(str(item), item.annotations)
        if item.body.get("metadata") == {}:
            del item.body["metadata"]
        for patch in _patches(state, item, "the XR"):
            set_leaves(xr, patch, "the XR", overwrite=spec.overwrite)
        _annotate_xr(state, item)
    state.xr.update(xr)


TARGETS: dict[Target, Callable[[State, list[Item], Spec], None]] = {
    "Default": _default,
    "Resources": _resources,
    "PatchDesired": _patch_desired,
    "PatchResources": _patch_resources,
    "XR": _xr,
}


def _is_xr(state: State, item: Item) -> bool:
    composed = item.annotations.get(COMPOSED)
    word = "false" if composed is None else str(composed).lower()
    if word not in ("true", "false"):
        raise annotations.fault(str(item), COMPOSED, f'must be "true" or "false", not {quoted(composed)}')
    return bool(state.xr_type) and state.xr_type.items() <= item.body.items() and word == "false"


def _check_means_xr(state: State, item: Item) -> None:
    """Object to a nested XR that would be taken for this one: an item with a spec, no status and another name."""
    is_whole = item.key and item.body.get("spec") and "status" not in item.body
    if is_whole and item.annotations.get(COMPOSED) is None and item.key != meta(state.observed_xr, "name"):
        state.instructions.object_to(
            f"{item} has the kind of the XR, so it is taken for the XR and not composed; "
            f'to compose it, add the annotation {COMPOSED}: "true"',
            key=item.key,
        )


def _annotate_xr(state: State, item: Item) -> None:
    readiness.mark_xr(state, item.annotations)
    for name, value in item.annotations.items():
        if value is not None and name not in (KEY, READY, COMPOSED, KEEP_KEYS):
            state.instructions.object_to(str(annotations.fault("the XR", name, "works only on a composed resource")))


def _merge_status(state: State, status: object) -> None:
    if not isinstance(status, dict | None):
        raise FunctionError(f"the XR: status must be a map, not {type_name(status)}")
    state.xr["status"] = merged(state.xr.get("status"), status or {})


def _place(state: State, key: str, resource: Object, taken: Object) -> None:
    _refuse_select(annotations.subject(key), taken)
    state.desired[key] = resource
    state.ready[key] = None
    state.placed.append(key)
    _record(state, key, taken)


def _record(state: State, key: str, taken: Object) -> None:
    for name, value in taken.items():
        if name == READY:
            state.annotations[name].setdefault(key, []).append(value)
        elif name not in (KEY, SELECT, COMPOSED, KEEP_KEYS) and value is not None:
            state.annotations[name].setdefault(key, []).append(annotations.text(annotations.subject(key), name, value))


def _refuse_select(who: str, taken: Object) -> None:
    if taken.get(SELECT) is not None:
        raise annotations.fault(who, SELECT, "works only on the items of the targets PatchDesired and PatchResources")


def _patched_keys(state: State, item: Item) -> list[str]:
    if item.annotations.get(SELECT) is not None:
        return _selected(state, item)
    if item.key in state.desired:
        return [item.key]
    if state.may_come_later(item.key):
        return []
    if item.key:
        raise FunctionError(f"cannot patch with {item}: {annotations.unknown_key(item.key, state.desired)}")
    raise FunctionError(f"cannot patch with {item}: give it a metadata.name, or the annotation {KEY} or {SELECT}")


def _selected(state: State, item: Item) -> list[str]:
    keys, key = [], None
    try:
        matches = predicate(annotations.text(str(item), SELECT, item.annotations[SELECT]))
        for key in state.desired:
            if matches(state.desired[key]):
                keys.append(key)
    except ValueError as error:
        who = str(item) if key is None else f"{item}, on {annotations.subject(key)}"
        raise annotations.fault(who, SELECT, error) from None
    return keys


def _patches(state: State, item: Item, who: str) -> Iterable[Object]:
    return patches.leaf_by_leaf(item.body, who) if state.quirks.splits_patch_keys else [item.body]


def _without_identity(body: Object) -> Object:
    patch = {name: value for name, value in body.items() if name not in ("apiVersion", "kind", "metadata")}
    metadata = body.get("metadata")
    if isinstance(metadata, dict):
        metadata = {name: value for name, value in metadata.items() if name != "name"}
    return patch | {"metadata": metadata} if metadata else patch
