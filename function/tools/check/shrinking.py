"""Cuts a case down to the smallest XR and history that still show one cause."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

from function.checking.generating.shrinking import fewest, without_parts
from function.checking.generating.xrs import Xrs
from function.checking.state_machine import SearchCase, Transition
from function.objects.fieldpath import FieldPath, with_value
from function.objects.values import Object, merge_patch, non_empty
from function.schemas.structure import SchemaNode

Shows = Callable[[SearchCase], bool]


def shrink(case: SearchCase, xrs: Xrs, plainest: Object | None, shows: Shows) -> SearchCase:
    """Return the smallest case that `shows`, which must remember its answers, as passes repeat cases."""
    case, before = next(filter(shows, _shortcuts(case)), case), None
    while case != before:
        before = case
        case = replace(case, xr=_smaller_xr(case, xrs, plainest, shows))
        case = _fewer_transitions(case, shows)
        for index in range(len(case.transitions)):
            case = _smaller_transition(case, index, shows)
    return case


def _shortcuts(case: SearchCase) -> Iterator[SearchCase]:
    """Yield the histories that most findings need. Dropping parts would take many more tries to reach them."""
    start, settle, last = Transition(), Transition(settle=True), case.transitions[-1]
    edited = reduce(merge_patch, (transition.patch for transition in case.transitions), case.xr)
    settled = (
        [(start, settle), (start, settle, last)] if any(transition.settle for transition in case.transitions) else []
    )
    for transitions in (case.transitions[:1], (Transition(missing=last.missing),), (start, last), *settled):
        if len(transitions) < len(case.transitions):
            yield replace(case, transitions=transitions)
        if edited != case.xr and not transitions[-1].patch:  # Often it is not the edit that matters, but its result.
            yield SearchCase(edited, transitions)


def _smaller_xr(case: SearchCase, xrs: Xrs, plainest: Object | None, shows: Shows) -> Object:
    def holds(xr: Object) -> bool:
        return shows(replace(case, xr=xr))

    if plainest and holds(plainest):
        return plainest
    if not xrs.subject.kind:
        return case.xr
    spec, blank = xrs.subject.spec, xrs.blank
    xr = without_parts(case.xr, spec, holds, blank["spec"])
    for name in ("labels", "annotations"):
        xr = without_parts(xr, None, holds, blank["metadata"].get(name, ()), ("metadata", name))
    xr = xr | {"metadata": non_empty(xr["metadata"])}
    plain = {
        path: value for path, value in _plainer(xr.get("spec"), spec, ("spec",), xrs) if path[1] not in blank["spec"]
    }

    def keeping(paths: list[FieldPath]) -> Object:
        return reduce(lambda whole, path: with_value(whole, path, plain[path]), plain.keys() - paths, xr)

    return keeping(fewest(plain, lambda paths: holds(keeping(paths))))


def _plainer(value: Any, node: SchemaNode | None, path: FieldPath, xrs: Xrs) -> Iterator[tuple[FieldPath, Any]]:
    """Yield each scalar that is not its field's plainest choice, with that choice."""
    if node and isinstance(value, dict | list):
        for step, child, entry, _ in node.children(value):
            below = _plainer(entry, child, (*path, step if step in node.properties else 0), xrs)
            yield from (((*path, step, *inner[len(path) + 1 :]), plain) for inner, plain in below)
    elif node and value is not None:
        yield from ((path, plain) for plain in xrs.choices(node, path, "")[:1] if plain != value)


def _fewer_transitions(case: SearchCase, shows: Shows) -> SearchCase:
    def keeping(later: list[Transition]) -> SearchCase:
        return replace(case, transitions=(case.transitions[0], *later))

    return keeping(fewest(case.transitions[1:], lambda later: shows(keeping(later))))


def _smaller_transition(case: SearchCase, index: int, shows: Shows) -> SearchCase:
    transition = case.transitions[index]

    def changed(**fields: Any) -> SearchCase:
        return replace(
            case, transitions=(*case.transitions[:index], replace(transition, **fields), *case.transitions[index + 1 :])
        )

    phases = dict(fewest(transition.phases.items(), lambda rest: shows(changed(phases=dict(rest)))))
    ready = dict.fromkeys(phases, "ready")
    unready = fewest(phases.items(), lambda rest: shows(changed(phases=ready | dict(rest))))
    transition = replace(transition, phases=ready | dict(unready))
    pending = fewest(transition.pending, lambda rest: shows(changed(pending=tuple(rest))))
    transition = replace(transition, pending=tuple(pending))
    missing = fewest(transition.missing, lambda rest: shows(changed(missing=tuple(rest))))
    transition = replace(transition, missing=tuple(missing))
    return changed(patch=without_parts(transition.patch, None, lambda patch: shows(changed(patch=patch)), path=()))
