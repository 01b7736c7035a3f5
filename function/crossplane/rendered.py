"""What one run of a pipeline observes, and what Crossplane makes of its answer before it writes anything."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from function.crossplane.world import AnsweredRequirement
from function.objects.kubernetes import conditions_of, with_conditions
from function.objects.values import Object, merged

FIXED_TIME = "2024-01-01T00:00:00Z"  # The CLI's, so that output can be compared.
RENDER_API = "render.crossplane.io/v1beta1"


class Event(NamedTuple):
    severity: str
    """Normal or Warning."""
    reason: str
    message: str


@dataclass(frozen=True)
class Observed:
    """An XR and the resources that it has, as a cluster holds them."""

    xr: Object
    composed: Mapping[str, Object] = field(default_factory=dict)
    """By key."""
    legacy: bool = False
    """Whether Crossplane's own fields stand directly in the XR's spec."""


@dataclass(frozen=True)
class Rendered:
    """What one reconcile of an XR, or one run of an Operation, is to write."""

    given: Object
    """The XR or Operation that went in."""
    xr: Object
    """Its identity, its references to resources, and its new status."""
    resources: dict[str, Object]
    """By key and in key order, as Crossplane applies them."""
    events: list[Event]
    context: Object
    requirements: Sequence[AnsweredRequirement] = ()
    asked: Mapping[str, Object] = field(default_factory=dict)
    """By key, the resources as the pipeline gave them."""
    deleted: Mapping[str, Object] = field(default_factory=dict)
    """By key, the observed resources that are no longer desired."""
    abandoned: Mapping[str, Object] = field(default_factory=dict)
    """By key, the observed resources whose key now has another kind. Crossplane forgets them, and deletes none."""
    ready: bool = True
    unready: tuple[str, ...] = ()
    """The keys of the resources that are not ready."""
    connection_details: dict[str, bytes] = field(default_factory=dict)
    misplaced: tuple[str, ...] = ()
    """The keys of a namespaced XR's cluster-scoped resources."""

    def documents(self, *, full_xr: bool = False, results: bool = False, context: bool = False) -> list[Object]:
        """Return what Crossplane's CLI prints."""
        first = merged(self.given, self.xr) if full_xr else self.xr
        documents = [{"apiVersion": "", "kind": ""} | _timeless(each) for each in (first, *self.resources.values())]
        if results:
            documents += [{"apiVersion": RENDER_API, "kind": "Result", **event._asdict()} for event in self.events]
        if context:
            documents.append({"apiVersion": RENDER_API, "kind": "Context", "fields": self.context})
        return documents


def condition(type_: str, status: str, reason: str, message: str = "") -> Object:
    fields = {"type": type_, "status": status, "reason": reason, "lastTransitionTime": FIXED_TIME}
    return fields | {"message": message} if message else fields


def is_rendered(document: Any) -> bool:
    """Return whether this is the first document of a render's output, ours or Crossplane's."""
    return any(entry.get("lastTransitionTime") == FIXED_TIME for entry in conditions_of(document))


def _timeless(resource: Object) -> Object:
    conditions = [entry | {"lastTransitionTime": FIXED_TIME} for entry in conditions_of(resource)]
    return with_conditions(resource, *conditions) if conditions else resource
