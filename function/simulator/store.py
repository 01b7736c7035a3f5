"""The API server: the objects that a simulation has written, over those that were there before.

function.schemas decides what a write stores or refuses. This keeps the objects, and gives them their identity.
"""

import json
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple, Self

from function.crossplane.composite import uid_of
from function.crossplane.errors import UnansweredError
from function.crossplane.rendered import FIXED_TIME
from function.crossplane.world import Selector, World
from function.objects.kubernetes import GroupKind, Ref, controller_of, meta, owner_references, with_metadata
from function.objects.values import Object, dig, merge_patch, merged
from function.schemas import apiserver, managed_fields
from function.schemas.catalogue import KindSchema
from function.schemas.violations import Verdict
from function.simulator import admission
from function.simulator.diagnostics import Diagnostic, of_verdict
from function.simulator.platform import Platform

LastApplied = Callable[[Ref, Object, bool], Object | None]
"""For an object, what is applied to it now and whether it has managedFields: what was applied before, if that is known.

Without managedFields nothing else tells which fields go. With them, it only spares an apply that would change nothing.
"""

_UNTOUCHED: Object = {}  # Told apart from None by its identity.


class _Apply(NamedTuple):
    applied: Object
    verdict: Verdict


class ObjectStore:
    """A `World`. Its objects are never changed in place, so one that is the same value has not been written."""

    def __init__(self, platform: Platform, world: World) -> None:
        self.platform = platform
        self.last_applied: LastApplied = lambda _, applied, is_tracked: None if is_tracked else applied
        self.from_files: set[Ref] = set()
        """Objects as a person wrote them down, which may lack a name, an owner or their defaults."""
        self.writes = 0
        self._world = world
        self._written: dict[GroupKind, dict[Ref, Object | None]] = {}
        self._read: dict[tuple[Ref, KindSchema], Object | None] = {}
        self._applies: dict[Ref, _Apply] = {}  # Until someone else writes, applying the same again changes nothing.
        self._assumed: dict[Ref, Object] = {}
        self._removals = Counter[Ref]()

    def fork(self, platform: Platform | None = None) -> Self:
        """Return a store that goes its own way from here."""
        other = copy(self)
        other.platform, other.from_files = platform or self.platform, set(self.from_files)
        other._written = {kind: dict(objects) for kind, objects in self._written.items()}
        other._applies, other._assumed, other._removals = dict(self._applies), dict(self._assumed), copy(self._removals)
        return other

    @property
    def world(self) -> World:
        """What is there beside the objects that were written."""
        return self._world

    @world.setter
    def world(self, world: World) -> None:
        self._world, self._read = world, {}
        self.writes += 1

    def get(self, ref: Ref) -> Object | None:
        """Return an object in the reference's version. What the world cannot answer for is taken not to exist."""
        found = self._written.get(ref.group_kind, {}).get(ref, _UNTOUCHED)
        if found is not _UNTOUCHED:
            if not found or found.get("apiVersion") == ref.api_version or ref in self.from_files:
                return found
            return apiserver.read(self._kind(ref), found)
        if (found := self._read.get(key := (ref, self._kind(ref)), _UNTOUCHED)) is _UNTOUCHED:
            found = None
            with suppress(UnansweredError):
                for each in self._world.select(Selector(ref.api_version, ref.kind, ref.namespace, ref.name)):
                    found = apiserver.read(key[1], each)
            self._read[key] = found
        return found

    def select(self, selector: Selector) -> Sequence[Object]:
        ref = self.scoped(Ref.to(selector.api_version, selector.kind, selector.namespace, selector.name or ""))
        written = self._written.get(ref.group_kind, {})
        if selector.name is not None:
            return list(filter(None, [self.get(ref)])) if ref in written else self._world.select(selector)
        before = [each for each in self._world.select(selector) if self.scoped(Ref.of(each)) not in written]
        scoped = Selector(selector.api_version, selector.kind, ref.namespace, None, selector.labels)
        converted = (each | {"apiVersion": selector.api_version} for each in written.values() if each)
        return [*before, *filter(scoped.matches, converted)]

    def schema(self, api_version: str, kind: str) -> Object | None:
        return self._world.schema(api_version, kind)

    def namespaced(self, api_version: str, kind: str) -> bool:
        known = self.platform.kind(api_version, kind).namespaced if self.platform.is_whole else None
        return self._world.namespaced(api_version, kind) if known is None else known

    def scoped(self, ref: Ref) -> Ref:
        is_kept = not ref.namespace or self.namespaced(ref.api_version, ref.kind)
        return ref if is_kept else Ref(ref.group, ref.version, ref.kind, "", ref.name)

    def written(self, *kinds: GroupKind) -> list[Object]:
        """Return the objects that were written and still exist, of these kinds or of all."""
        return [each for kind in kinds or self._written for each in self._written.get(kind, {}).values() if each]

    def is_written(self, ref: Ref) -> bool:
        return ref in self._written.get(ref.group_kind, {})

    def put(self, obj: Object, ref: Ref | None = None) -> Ref:
        """Store an object as it is."""
        self._keep(ref := ref or self.scoped(Ref.of(obj)), obj)
        self._applies.pop(ref, None)
        self.from_files.add(ref)
        return ref

    def remove(self, ref: Ref, *, is_deletion: bool = False) -> None:
        """Take an object away at once. After a deletion, another of its name gets another uid."""
        self._keep(ref, None)
        self._removals[ref] += is_deletion
        self._applies.pop(ref, None)
        self._assumed.pop(ref, None)
        self.from_files.discard(ref)

    def patch(self, ref: Ref, patch: Object, manager: str = "provider") -> None:
        """Apply a JSON merge patch, with no rule checked."""
        if (live := self.get(ref)) is None or (value := merge_patch(live, patch)) == live:
            return
        if managed_fields.is_tracked(live):
            status = {"status": value["status"]} if "status" in patch and "status" in value else {}
            value = apiserver.update(self._kind(ref), value, live, manager, validate=False).value | status
        self._applies.pop(ref, None)
        self.replace(ref, value)

    def set_status(self, ref: Ref, status: Object | None) -> None:
        if (live := self.get(ref)) is not None and live.get("status") != status:
            rest = {name: value for name, value in live.items() if name != "status"}
            self.replace(ref, rest if status is None else rest | {"status": status})

    def edit(self, ref: Ref, patch: Object) -> list[Diagnostic]:
        """Apply a person's JSON merge patch, by all the rules."""
        if (live := self.get(ref)) is None:
            return []
        verdict = admission.edit(self.platform, live, patch)
        if not self.platform.refuses(verdict):
            self._applies.pop(ref, None)
            self.replace(ref, verdict.value)
        return list(of_verdict(verdict, ref, None))

    def replace(self, ref: Ref, value: Object) -> None:
        """Store the next version of an object, if it differs."""
        if (live := self.get(ref)) != value:
            version = meta(live, "resourceVersion")
            self._keep(
                ref, with_metadata(value, resourceVersion=str(int(version) + 1)) if version.isdecimal() else value
            )

    def apply(self, applied: Object, manager: str) -> Verdict:
        """Server-side apply, with force."""
        ref = Ref.of(applied)
        if (last := self._applies.get(ref)) and last.applied == applied:
            return last.verdict
        live = self.get(ref)
        verdict = self._apply_over(live, ref, applied, manager) if live else self.judge_creation(applied, manager)
        repeated = verdict._replace(undecided=())
        if not self.platform.refuses(verdict):
            repeated = repeated._replace(violations=[each for each in verdict.violations if each.fault != "transition"])
            if live:
                self.replace(ref, verdict.value)
            else:
                self._keep(ref, self._created(ref, verdict.value))
            self.from_files.discard(ref)
        self._applies[ref] = _Apply(applied, repeated)
        return verdict

    def judge_creation(self, applied: Object, manager: str) -> Verdict:
        known, text = self.platform.verdicts, json.dumps([applied, manager])
        if text not in known:
            known[text] = admission.apply(self.platform, applied, None, manager)
        return known[text]

    def _apply_over(self, live: Object, ref: Ref, applied: Object, manager: str) -> Verdict:
        kind, is_from_file, is_tracked = self._kind(ref), ref in self.from_files, managed_fields.is_tracked(live)
        before = self._assumed.get(ref) or self.last_applied(ref, applied, is_tracked)
        if is_from_file:
            live = apiserver.read(kind, _as_stored(live, applied))
        elif before == applied and not self.is_written(ref) and admission.is_part_of(applied, live):
            self._assumed[ref] = applied
            return Verdict(live, [], [])
        if is_tracked:
            manager = _as_recorded(manager, live, applied)
        elif before is not None:
            live = apiserver.assume_applied(kind, live, before, manager)
        return admission.apply(self.platform, applied, live, manager)

    def _created(self, ref: Ref, obj: Object) -> Object:
        uid = uid_of({"apiVersion": ref.api_version, "kind": ref.kind, "metadata": obj["metadata"] | {"uid": ""}})
        if removals := self._removals[ref]:
            uid = str(uuid.uuid5(uuid.UUID(uid), str(removals)))
        return with_metadata(obj, uid=uid, resourceVersion="1", creationTimestamp=FIXED_TIME)

    def _keep(self, ref: Ref, obj: Object | None) -> None:
        self._written.setdefault(ref.group_kind, {})[ref] = obj
        self.writes += 1

    def _kind(self, ref: Ref) -> KindSchema:
        return self.platform.kind(ref.api_version, ref.kind)


def _as_recorded(manager: str, live: Object, applied: Object) -> str:
    """Return the manager as the live object names it. A file written by hand has a hash of its own in that name."""
    if not manager.startswith(managed_fields.COMPOSED) or managed_fields.applier(live, manager):
        return manager
    is_ours = dig(controller_of(live), "uid") in (None, dig(controller_of(applied), "uid"))
    return (is_ours and managed_fields.applier(live, managed_fields.COMPOSED)) or manager


def _as_stored(written: Object, applied: Object) -> Object:
    """Complete an object from a file, which may lack its name and namespace, or have another cluster's XR uid."""
    names = {name: meta(applied, name) for name in ("name", "namespace")}
    is_ours = dig(controller_of(written), "name") == dig(controller_of(applied), "name")
    owners = [each for each in owner_references(written) if not (is_ours and each.get("controller"))]
    return with_metadata(merged(written, {"metadata": {}}), ownerReferences=owners, **names)
