"""Deletion as Kubernetes does it: admission, finalizers, and the garbage collector that follows owner references."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

from function.common.wording import listed
from function.crossplane.composite import uid_of
from function.crossplane.observing import composed_refs, is_paused
from function.crossplane.rendered import FIXED_TIME
from function.objects.kubernetes import KEY_ANNOTATION, Ref, annotations, is_being_deleted, owner_references
from function.objects.values import Object, dig, merged
from function.simulator.changes import Change, deletion
from function.simulator.diagnostics import Diagnostic
from function.simulator.store import ObjectStore
from function.simulator.usages import Usages, awaited_user, is_usage

# Those whose controllers are simulated. Any other stays until the environment takes it away.
_SIMULATED_FINALIZERS = (
    "foregroundDeletion",
    "composite.apiextensions.crossplane.io",
    "usage.apiextensions.crossplane.io",
)


class _Deletion(NamedTuple):
    xr: Ref | None
    key: str | None
    foreground: bool
    dependents: tuple[Ref, ...] | None = None
    """None until the API server has admitted the deletion."""


class GarbageCollector:
    def __init__(self, objects: ObjectStore, usages: Usages | None) -> None:
        self._objects, self._usages = objects, usages
        self._pending: dict[Ref, _Deletion] = {}
        self._owned: dict[Ref, frozenset[Ref]] = {}

    def fork(self, objects: ObjectStore) -> Self:
        other = copy(self)
        other._objects, other._pending, other._owned = objects, dict(self._pending), dict(self._owned)
        return other

    def track(self, xr: Ref, composed: Iterable[Ref]) -> None:
        """Remember what an XR has composed. What it later forgets still goes with it."""
        self._owned[xr] = self._owned.get(xr, frozenset()).union(composed)

    def refusal(self, ref: Ref, key: str | None = None) -> Diagnostic | None:
        """Return why the API server would not delete the object."""
        usages = self._usages or Usages.in_world(self._objects.world)
        if found := usages.protecting(self._objects, ref):
            names = listed(f"the {each.kind} {each.full_name}" for each in map(Ref.of, found))
            return Diagnostic("in-use", "error", f"it is in use by {names}", ref, key)
        return None

    def delete(self, ref: Ref, xr: Ref | None = None, key: str | None = None, *, foreground: bool) -> list[Change]:
        """Delete an object that has no `refusal`. What it owns is left to `collect`."""
        if not (live := self._objects.get(ref)):
            return []
        dependents = tuple(self._dependents(ref, live))
        self._pending[ref] = _Deletion(xr, key, foreground, dependents)
        for each in dependents:
            its_key = annotations(self._objects.get(each) or {}).get(KEY_ANNOTATION)
            self._pending.setdefault(each, _Deletion(ref, its_key, foreground))
        if not is_being_deleted(live):
            self._objects.replace(ref, merged(live, {"metadata": {"deletionTimestamp": FIXED_TIME}}))
        self._finish(ref)
        return [] if is_being_deleted(live) else [replace(deletion(key, live), xr=xr)]

    def collect(self) -> list[Change]:
        """Go on with all deletions as far as they can go. Those that were refused are tried again."""
        changes, writes = [], -1
        while self._pending and writes != (writes := self._objects.writes):
            for ref, (xr, key, foreground, dependents) in list(self._pending.items()):
                if dependents is not None or not self._objects.get(ref):
                    self._finish(ref)
                elif not self.refusal(ref):
                    changes += self.delete(ref, xr, key, foreground=foreground)
        return changes

    def terminating(self) -> list[Ref]:
        return list(filter(self.is_terminating, self._pending))

    def is_terminating(self, ref: Ref) -> bool:
        return ref in self._pending and self._pending[ref].dependents is not None

    def stuck(self) -> list[Diagnostic]:
        found = (
            self.refusal(ref, pending.key) if pending.dependents is None else self._why_it_stays(ref, live)
            for ref, pending in self._pending.items()
            if (live := self._objects.get(ref))
        )
        return list(filter(None, found))

    def _finish(self, ref: Ref) -> None:
        if live := self._objects.get(ref):
            if self._why_it_stays(ref, live):
                return
            self._objects.remove(ref, is_deletion=True)
        del self._pending[ref]
        self._owned.pop(ref, None)

    def _why_it_stays(self, ref: Ref, live: Object) -> Diagnostic | None:
        pending = self._pending[ref]
        simulated = _SIMULATED_FINALIZERS[:1] if is_paused(live) else _SIMULATED_FINALIZERS
        if finalizers := [str(each) for each in dig(live, "metadata", "finalizers") or () if each not in simulated]:
            return Diagnostic("finalizer", "error", f"it has the finalizer {listed(finalizers)}", ref, pending.key)
        awaited = [each for each in pending.dependents or () if pending.foreground and self._objects.get(each)]
        if is_usage(ref) and (user := awaited_user(self._objects, live)):
            awaited.append(user)
        if awaited:
            message = f"it waits until {listed(f'{each.kind} {each.full_name}' for each in awaited)} has gone"
            return Diagnostic("waiting", "error", message, ref, pending.key)
        return None

    def _dependents(self, ref: Ref, owner: Object) -> Iterator[Ref]:
        """Yield what has no other owner. A Usage's other owner is its user, for whom it waits in any case."""
        candidates = {*self._owned.get(ref, ()), *map(self._objects.scoped, composed_refs(owner))}
        for each in sorted(candidates, key=str):
            if found := self._objects.get(each):
                owners = {one.get("uid") for one in owner_references(found)}
                is_ours = uid_of(owner) in owners and (len(owners) == 1 or is_usage(each))
                if is_ours or each in self._objects.from_files:
                    yield each
