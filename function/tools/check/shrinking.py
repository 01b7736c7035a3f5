"""Cuts a case down to the smallest XR and history that still show one cause."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

from hypothesis import strategies as st

from function.checking.generating.sampling import smallest
from function.checking.generating.shrinking import without_parts
from function.checking.generating.xrs import Xrs
from function.objects.fieldpath import FieldPath
from function.objects.values import Object, merge_patch
from function.schemas.structure import SchemaNode
from function.tools.check.histories import Transition, Trial

_KEEP = st.integers(0, 40).map(bool)  # Nearly always true at first, so that the search starts from the whole case.
_TRIES = 40


def shrink(case: Trial, xrs: Xrs, plainest: Object | None, shows: Callable[[Trial], bool]) -> Trial:
    """`shows` must remember its answers: Hypothesis tries many choices that give one case."""
    case = next(filter(shows, _shortcuts(case)), case)
    if plainest and shows(plain := replace(case, xr=plainest)):
        case = plain
    elif (kind := xrs.subject.kind) and "spec" in case.xr:
        xr = without_parts(case.xr, kind.root.field("spec"), lambda xr: shows(Trial(xr, case.moves)), xrs.blank["spec"])
        case = replace(case, xr=xr)
    return smallest(_parts_of(case, xrs, fixed=case.xr == plainest), shows, _TRIES) or case


def _shortcuts(case: Trial) -> Iterator[Trial]:
    """Yield the histories that most findings need. Hypothesis would take many more plays to reach them."""
    start, settle, last = Transition(), Transition(settle=True), case.moves[-1]
    edited = reduce(merge_patch, (move.patch for move in case.moves), case.xr)
    settled = [(start, settle), (start, settle, last)] if any(move.settle for move in case.moves) else []
    for moves in (case.moves[:1], (Transition(missing=last.missing),), (start, last), *settled):
        if len(moves) < len(case.moves):
            yield replace(case, moves=moves)
        if edited != case.xr and not moves[-1].patch:  # Often it is not the edit that matters, but its result.
            yield Trial(edited, moves)


@st.composite
def _parts_of(draw: st.DrawFn, case: Trial, xrs: Xrs, fixed: bool) -> Trial:
    xr, kind = case.xr, xrs.subject.kind
    if kind and not fixed:
        own = {name: value for name, value in xr["metadata"].items() if name in ("labels", "annotations")}
        needed = xrs.blank["metadata"]
        kept = {name: draw(_some(own[name], None, (), xrs)) | needed.get(name, {}) for name in own}
        metadata = {name: value for name, value in (xr["metadata"] | kept).items() if value}
        spec = draw(_some(xr.get("spec") or {}, kind.root.field("spec"), ("spec",), xrs)) | {
            name: value for name, value in xr.get("spec", {}).items() if name in xrs.blank["spec"]
        }
        xr = xr | {"metadata": metadata, "spec": spec}
    moves = [draw(_less(move, xrs)) for index, move in enumerate(case.moves) if not index or draw(_KEEP)]
    return Trial(xr, tuple(moves))


@st.composite
def _less(draw: st.DrawFn, move: Transition, xrs: Xrs) -> Transition:
    return replace(
        move,
        phases={key: phase if draw(_KEEP) else "ready" for key, phase in move.phases.items() if draw(_KEEP)},
        pending=tuple(key for key in move.pending if draw(_KEEP)),
        missing=tuple(each for each in move.missing if draw(_KEEP)),
        patch=draw(_some(move.patch, None, (), xrs)),
    )


@st.composite
def _some(draw: st.DrawFn, value: Any, node: SchemaNode | None, path: FieldPath, xrs: Xrs) -> Any:
    if isinstance(value, dict):
        required = node.keywords.get("required", ()) if node else ()
        return {
            key: draw(
                _some(entry, node and node.field(key), (*path, key if node and key in node.properties else 0), xrs)
            )
            for key, entry in value.items()
            if key in required or draw(_KEEP)
        }
    if isinstance(value, list):
        return [draw(_some(entry, node and node.items, (*path, 0), xrs)) for entry in value if draw(_KEEP)]
    plain = xrs.choices(node, path, "")[:1] if node and value is not None else []
    return value if plain in ([], [value]) or draw(_KEEP) else plain[0]
