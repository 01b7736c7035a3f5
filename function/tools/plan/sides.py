"""The two sides of a plan, and the Composition that an XR gets on each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.pipelines import (
    Pipeline,
    Step,
    choose_composition,
    composed_type,
    has_pipeline,
    machinery,
    parse_pipeline,
)
from function.objects.kubernetes import Ref, labels, meta, type_of
from function.objects.values import Object
from function.schemas.catalogue import Catalogue, KindSchema
from function.schemas.xrd import Xrd
from function.workspace.runners import Wiring
from function.workspace.snapshots import Snapshot

Wired = tuple[Pipeline, Wiring]


class NoCompositionError(FunctionError):
    """The snapshot has no Composition, or revision, for an XR."""


class NoPipelineError(FunctionError):
    """The XR's Composition has `mode: Resources`, which only Crossplane 1 runs."""


@dataclass(frozen=True)
class Side:
    given: Mapping[str, Wired]
    """By name, the Compositions from files. They take the place of the snapshot's."""
    wiring: Wiring
    """For the snapshot's."""
    catalogues: tuple[Catalogue, ...]
    """The first that knows a kind counts."""

    def xrd(self, resource: Object) -> Xrd | None:
        return next(filter(None, (each.xrd(*type_of(resource)) for each in self.catalogues)), None)

    def kind(self, resource: Object) -> KindSchema | None:
        found = next(filter(None, (each.find(*type_of(resource)) for each in self.catalogues)), None)
        return found if found and found.schema else None


class Published:
    """The snapshot's Compositions and their revisions."""

    def __init__(self, snapshot: Snapshot, place: str) -> None:
        self._place = place
        self._definitions = {
            (each["kind"], meta(each, "name")): each for each in (*snapshot.compositions, *snapshot.revisions)
        }
        self._parsed: dict[tuple[str, str], Pipeline] = {}

    def name_for(self, xr: Object, side: Side) -> str:
        """Return the name of the XR's Composition. Crossplane chooses once, and writes its choice into the XR."""
        xrd = side.xrd(xr)
        if name := (xrd and xrd.enforced_composition) or machinery(xr, "compositionRef", "name"):
            return str(name)
        known = {name: each for (kind, name), each in self._definitions.items() if kind == "Composition"}
        known |= {name: pipeline.definition for name, (pipeline, _) in side.given.items()}
        candidates = [each for each in known.values() if composed_type(each) == type_of(xr)]
        if not candidates:
            raise NoCompositionError(f"{self._place} has no Composition for {' '.join(type_of(xr))}")
        try:
            return meta(choose_composition(xr, candidates, default=xrd.default_composition if xrd else ""), "name")
        except FunctionError as error:
            raise NoCompositionError(str(error)) from None

    def wired(self, xr: Object, name: str, side: Side) -> Wired:
        if name in side.given and not why_pinned(xr, side.given[name][0]):
            return _fitted(*side.given[name])
        revision = ("CompositionRevision", str(machinery(xr, "compositionRevisionRef", "name")))
        follows = not _is_manual(xr) and not machinery(xr, "compositionRevisionSelector")
        key = ("Composition", name) if follows and ("Composition", name) in self._definitions else revision
        if key not in self._definitions and not machinery(xr, "compositionRevisionRef"):
            key = ("Composition", name)
        if key not in self._definitions:
            what = (
                f"the Composition {quoted(name)}; give it with --base" if follows else f"its revision of {quoted(name)}"
            )
            raise NoCompositionError(f"{self._place} lacks {what}")
        if not has_pipeline(self._definitions[key]):
            raise NoPipelineError(f"the Composition {quoted(name)} has no pipeline")
        if key not in self._parsed:
            self._parsed[key] = parse_pipeline(self._definitions[key], f"{self._place}: {key[0]} {quoted(key[1])}")
        return _fitted(self._parsed[key], side.wiring)


def _fitted(pipeline: Pipeline, wiring: Wiring) -> Wired:
    """One --skip-step serves many Compositions, and not each has that step."""
    stand_ins = {step.step: wiring.stand_ins[step.step] for step in pipeline.steps if step.step in wiring.stand_ins}
    return pipeline, replace(wiring, stand_ins=stand_ins)


def skipped_steps(wired: Wired) -> list[Step]:
    return [step for step in wired[0].steps if step.step in wired[1].stand_ins]


def why_pinned(xr: Object, edited: Pipeline) -> str:
    """Return why the XR would stay on its revision when this becomes the latest, or nothing if it would move."""
    if Ref.to(*composed_type(edited.definition)).group_kind != Ref.of(xr).group_kind:
        raise FunctionError(f"the Composition {quoted(edited.name)} is not for its kind (spec.compositeTypeRef)")
    if _is_manual(xr):
        return "its compositionUpdatePolicy is Manual"
    wanted = machinery(xr, "compositionRevisionSelector", "matchLabels")
    # A revision has its Composition's labels, and that Composition's name.
    offered = labels(edited.definition) | {"crossplane.io/composition-name": edited.name}
    if isinstance(wanted, dict) and not wanted.items() <= offered.items():
        return "its compositionRevisionSelector does not match the Composition's labels"
    return ""


def _is_manual(xr: Object) -> bool:
    """An XR that has no revision yet takes the latest, whatever its policy."""
    return machinery(xr, "compositionUpdatePolicy") == "Manual" and bool(machinery(xr, "compositionRevisionRef"))
