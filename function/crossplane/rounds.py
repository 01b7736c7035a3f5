"""An XR's life: its state between two reconciles, what one reconcile gives, and the state that follows."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from function.common.errors import FunctionError
from function.crossplane.world import Requirement
from function.objects.kubernetes import conditions_of, meta, with_conditions
from function.objects.redaction import with_string_data_encoded
from function.objects.values import Object, merge_patch, merged

_FIXED_TIME = "2024-01-01T00:00:00Z"  # The CLI's, so that output can be compared.
RENDER_API = "render.crossplane.io/v1beta1"


class Event(NamedTuple):
    severity: str
    """Normal or Warning."""
    reason: str
    message: str


class Stripped(NamedTuple):
    """A resource whose own labels, or annotations, Crossplane drops, because some are no strings."""

    key: str
    field: str
    culprits: list[str]


@dataclass(frozen=True)
class Round:
    """What one reconcile of an XR, or one run of an Operation, does."""

    given: Object
    """The XR or Operation that went in."""
    xr: Object
    """Its identity, its references to resources, and its new status."""
    resources: dict[str, Object]
    """By key and in key order, as Crossplane applies them."""
    events: list[Event]
    context: Object
    requirements: Sequence[Requirement] = ()
    asked: Mapping[str, Object] = field(default_factory=dict)
    """By key, the resources as the pipeline gave them."""
    deleted: Mapping[str, Object] = field(default_factory=dict)
    """By key, the observed resources that are no longer desired."""
    abandoned: Mapping[str, Object] = field(default_factory=dict)
    """By key, the observed resources whose key now has another kind. Crossplane forgets them, and deletes none."""
    stripped: Sequence[Stripped] = ()
    ready: bool = True
    unready: tuple[str, ...] = ()
    """The keys of the resources that are not ready."""
    connection_details: dict[str, bytes] = field(default_factory=dict)
    misplaced: tuple[str, ...] = ()
    """The keys of a namespaced XR's cluster-scoped resources, where the caller let them pass."""

    def documents(self, *, full_xr: bool = False, results: bool = False, context: bool = False) -> list[Object]:
        """Return what Crossplane's CLI prints."""
        first = merged(self.given, self.xr) if full_xr else self.xr
        documents = [{"apiVersion": "", "kind": ""} | _timeless(each) for each in (first, *self.resources.values())]
        if results:
            documents += [{"apiVersion": RENDER_API, "kind": "Result", **event._asdict()} for event in self.events]
        if context:
            documents.append({"apiVersion": RENDER_API, "kind": "Context", "fields": self.context})
        return documents


@dataclass(frozen=True)
class XrState:
    """An XR and the resources that it has, as a cluster holds them."""

    xr: Object
    composed: Mapping[str, Object] = field(default_factory=dict)
    """By key."""
    legacy: bool = False
    """Whether Crossplane's own fields stand directly in the XR's spec."""
    foreign: Mapping[str, Object] = field(default_factory=dict)
    """By key, the fields that others have written, which stay unless the pipeline sets them. A status always stays."""

    def edited(self, key: str, patch: Object) -> Self:
        """Return the state once someone else has applied a JSON merge patch to a resource that exists."""
        return replace(
            self,
            composed={**self.composed, key: merge_patch(self.composed[key], patch)},
            foreign={**self.foreign, key: merge_patch(self.foreign.get(key), patch)},
        )

    def reporting(self, key: str, status: Object | None) -> Self:
        """Return the state once a resource's status has been replaced, or with None removed."""
        rest = {name: value for name, value in self.composed[key].items() if name != "status"}
        return replace(self, composed={**self.composed, key: rest if status is None else rest | {"status": status}})

    def after(self, round_: Round, pending: Collection[str] = ()) -> Self:
        """Return the state once Crossplane has applied the round's resources, deleted the rest, and set the status.

        The `pending` ones are not created yet, as when the API server refuses them at first.
        """
        staying = round_.resources.keys() - round_.abandoned.keys()
        foreign = {key: fields for key, fields in self.foreign.items() if key in staying}
        composed = {}
        for key, resource in round_.resources.items():
            if key in pending and key not in self.composed:
                continue
            applied = {name: value for name, value in resource.items() if name != "status"}
            with suppress(FunctionError):  # A malformed Secret is for the validator to report.
                applied = with_string_data_encoded(applied)
            before = self.composed.get(key, {}) if key in staying else {}
            status = {name: value for name, value in before.items() if name == "status"}
            composed[key] = merged(foreign.get(key, {}), applied) | status
        return replace(self, xr=self.xr | {"status": round_.xr["status"]}, composed=composed, foreign=foreign)

    def written_over(self, old: Self) -> Self:
        """Return the state with a new `resourceVersion` on each object that had one and has changed."""
        state = self
        for key in self.composed.keys() & old.composed.keys():
            if patch := _next_version(old.composed[key], self.composed[key]):
                state = state.edited(key, patch)
        patch = _next_version(old.xr, self.xr)
        return replace(state, xr=merge_patch(self.xr, patch)) if patch else state


def _next_version(old: Object, new: Object) -> Object:
    version = meta(old, "resourceVersion")
    return {"metadata": {"resourceVersion": str(int(version) + 1)}} if version.isdecimal() and new != old else {}


def condition(type_: str, status: str, reason: str, message: str = "") -> Object:
    fields = {"type": type_, "status": status, "reason": reason, "lastTransitionTime": _FIXED_TIME}
    return fields | {"message": message} if message else fields


def is_rendered(document: Any) -> bool:
    """Return whether this is the first document of a render's output, ours or Crossplane's."""
    return any(entry.get("lastTransitionTime") == _FIXED_TIME for entry in conditions_of(document))


def _timeless(resource: Object) -> Object:
    conditions = [entry | {"lastTransitionTime": _FIXED_TIME} for entry in conditions_of(resource)]
    return with_conditions(resource, *conditions) if conditions else resource
