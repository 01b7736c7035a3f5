"""The result of one reconcile, and the documents that Crossplane's CLI prints for it."""

from dataclasses import dataclass, field
from typing import Any

from function.objects.values import Object, dig, merged
from function.render.pipeline import Event

_FIXED_TIME = "2024-01-01T00:00:00Z"  # The CLI's, so that output can be compared.
_API_VERSION = "render.crossplane.io/v1beta1"


@dataclass(frozen=True)
class Rendered:
    given: Object
    """The XR or Operation that went in."""
    xr: Object
    """Its identity, its references to resources, and its new status."""
    resources: dict[str, Object]
    """By key and in key order, as Crossplane would apply them."""
    events: list[Event]
    context: Object
    ready: bool = True
    unready: tuple[str, ...] = ()
    """The keys of the resources that are not ready."""
    connection_details: dict[str, bytes] = field(default_factory=dict)

    def documents(self, *, full_xr: bool = False, results: bool = False, context: bool = False) -> list[Object]:
        first = merged(self.given, self.xr) if full_xr else self.xr
        documents = [_timeless(resource) for resource in (first, *self.resources.values())]
        if results:
            documents += [{"apiVersion": _API_VERSION, "kind": "Result", **event._asdict()} for event in self.events]
        if context:
            documents.append({"apiVersion": _API_VERSION, "kind": "Context", "fields": self.context})
        return documents


def condition(type_: str, status: str, reason: str, message: str = "") -> Object:
    fields = {"type": type_, "status": status, "reason": reason, "lastTransitionTime": _FIXED_TIME}
    return fields | {"message": message} if message else fields


def conditions_of(resource: Any) -> list[Object]:
    conditions = dig(resource, "status", "conditions")
    return [entry for entry in conditions if isinstance(entry, dict)] if isinstance(conditions, list) else []


def is_rendered(document: Any) -> bool:
    """Return whether this is the first document of a render's output, ours or Crossplane's."""
    return any(entry.get("lastTransitionTime") == _FIXED_TIME for entry in conditions_of(document))


def with_conditions(resource: Object, *conditions: Object) -> Object:
    """Set conditions by type. One that is already there keeps its position."""
    by_type = {str(entry.get("type")): entry for entry in (*conditions_of(resource), *conditions)}
    updated: Object = merged(resource, {"status": {"conditions": list(by_type.values())}})
    return updated


def _timeless(resource: Object) -> Object:
    conditions = [entry | {"lastTransitionTime": _FIXED_TIME} for entry in conditions_of(resource)]
    return with_conditions(resource, *conditions) if conditions else resource
