"""Which Composition, and which revision of it, Crossplane runs for an XR in a cluster."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane.errors import PipelineError
from function.crossplane.pipelines import Pipeline, composed_type, machinery, match_labels
from function.objects.kubernetes import labels, meta, type_of
from function.objects.values import Object, dig
from function.schemas.xrd import Xrd

NAME_LABEL = "crossplane.io/composition-name"


class NoCompositionError(PipelineError):
    """No Composition or revision is there for the XR."""


@dataclass(frozen=True, eq=False)
class Revision:
    composition: str
    name: str
    """Empty where it is not known, as for a Composition in a file."""
    definition: Object = field(repr=False)
    """The CompositionRevision, or the Composition that it is made from."""
    parse: Callable[[], Pipeline] = field(repr=False)
    """Called only if an XR runs it, since a cluster may have pipelines that cannot be used here."""

    @cached_property
    def pipeline(self) -> Pipeline:
        return self.parse()


class Selection(NamedTuple):
    revision: Revision
    fields: Object
    """What Crossplane writes into the XR about its choice, beside `compositionRef`."""


class Compositions:
    """A cluster's Compositions, and their revisions from the oldest to the latest."""

    def __init__(self, compositions: Iterable[Object], revisions: Iterable[Revision]) -> None:
        self._compositions = {meta(each, "name"): each for each in compositions}
        self._by_type: defaultdict[tuple[str, str], list[Object]] = defaultdict(list)
        for each in self._compositions.values():
            self._by_type[composed_type(each)].append(each)
        self._revisions: defaultdict[str, list[Revision]] = defaultdict(list)
        self._named: dict[str, Revision] = {}
        for revision in revisions:
            self._revisions[revision.composition].append(revision)
            self._named.setdefault(revision.name, revision)

    def has_any_for(self, resource: Object) -> bool:
        return type_of(resource) in self._by_type

    def select(self, xr: Object, xrd: Xrd | None) -> Selection:
        """Raise PipelineError where Crossplane fails, and FunctionError where it picks at random."""
        name, fields = self.name_for(xr, xrd), {}
        current = machinery(xr, "compositionRevisionRef", "name")
        selector = machinery(xr, "compositionRevisionSelector")
        default = dig(xrd.document, "spec", "defaultCompositionRevisionSelector") if xrd else None
        if default and not current and selector is None:
            selector = fields["compositionRevisionSelector"] = default
        is_manual = machinery(xr, "compositionUpdatePolicy") == "Manual"
        if is_manual and current:
            if not (revision := self._named.get(str(current))):
                raise NoCompositionError(f"there is no CompositionRevision {quoted(current)}")
        else:
            revision = self._latest(name, {} if is_manual else match_labels(selector))
        if composed_type(revision.definition) != type_of(xr):
            raise PipelineError(
                f"the Composition {quoted(name)} is for {' '.join(composed_type(revision.definition))} "
                f"(spec.compositeTypeRef), and Crossplane reconciles the XR as {' '.join(type_of(xr))}"
            )
        chosen = {"compositionRevisionRef": {"name": revision.name}} if revision.name else {}
        return Selection(revision, fields | chosen)

    def name_for(self, xr: Object, xrd: Xrd | None) -> str:
        """Return the name of the XR's Composition. Crossplane chooses once, unless the XRD enforces another."""
        if name := (xrd and xrd.enforced_composition) or machinery(xr, "compositionRef", "name"):
            return str(name)
        selector = machinery(xr, "compositionSelector")
        if selector is None and xrd and xrd.default_composition:
            return xrd.default_composition
        wanted = match_labels(selector)
        names = [meta(each, "name") for each in self._by_type.get(type_of(xr), ()) if _has(labels(each), wanted)]
        if not names:
            raise NoCompositionError(f"there is no Composition for {' '.join(type_of(xr))}{_labelled(wanted)}")
        if len(names) > 1:
            raise FunctionError(
                f"Crossplane would pick any of the Compositions {listed(map(quoted, names))}; "
                "give the XR a compositionRef or a compositionSelector, or its XRD a defaultCompositionRef"
            )
        return names[0]

    def _latest(self, name: str, wanted: Object) -> Revision:
        if name not in self._compositions:
            raise NoCompositionError(f"there is no Composition {quoted(name)}")
        for revision in reversed(self._revisions.get(name, ())):
            if _has({NAME_LABEL: name} | labels(revision.definition), wanted | {NAME_LABEL: name}):
                return revision
        raise NoCompositionError(f"the Composition {quoted(name)} has no revision{_labelled(wanted)}")


def _has(present: Mapping[str, str], wanted: Object) -> bool:
    return all(present.get(key) == value for key, value in wanted.items())


def _labelled(wanted: Object) -> str:
    return f" labelled {listed(f'{key}={value}' for key, value in wanted.items())}" if wanted else ""
