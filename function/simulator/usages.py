"""Usages: which objects they keep from being deleted, and when one waits to go itself."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from function.crossplane.composed import COMPOSITE_LABEL
from function.crossplane.errors import UnansweredError
from function.crossplane.pipelines import match_labels
from function.crossplane.world import Selector, World
from function.objects.kubernetes import GroupKind, Ref, controller_of, labels, meta, type_of
from function.objects.values import Object, dig, text_at
from function.simulator.store import ObjectStore

USAGE_KINDS = (
    ("protection.crossplane.io", "Usage"),
    ("protection.crossplane.io", "ClusterUsage"),
    ("apiextensions.crossplane.io", "Usage"),
)


class Usages:
    """Finds the Usages of an object, among those that were there at the start and those written since."""

    def __init__(self, of_kind: Callable[[GroupKind], Iterable[Object]]) -> None:
        self._of_kind = of_kind

    @classmethod
    def in_world(cls, world: World) -> "Usages":
        def of_kind(kind: GroupKind) -> Iterator[Object]:
            for version in ("v1beta1", "v1alpha1"):
                with suppress(UnansweredError):
                    yield from world.select(Selector(f"{kind[0]}/{version}", kind[1]))

        return cls(of_kind)

    def protecting(self, objects: ObjectStore, ref: Ref) -> list[Object]:
        at_start = (each for name in (ref.name, "") for each in self._index.get((ref.group_kind, name), ()))
        unwritten = filter(None, (objects.get(each) for each in at_start if not objects.is_written(each)))
        found = (each for each in (*unwritten, *objects.written(*USAGE_KINDS)) if _end(objects, each, "of") == ref)
        return [each for each in found if not _has_lost_its_owner(objects, each)]

    @cached_property
    def _index(self) -> dict[tuple[GroupKind, str], list[Ref]]:
        index = defaultdict(list)
        for usage in (each for kind in USAGE_KINDS for each in self._of_kind(kind)):
            of = dig(usage, "spec", "of")
            index[Ref.to(*type_of(of)).group_kind, text_at(of, "resourceRef", "name")].append(Ref.of(usage))
        return index


def is_usage(ref: Ref) -> bool:
    return ref.group_kind in USAGE_KINDS


def awaited_user(objects: ObjectStore, usage: Object) -> Ref | None:
    """Return the user that a composed Usage waits for. Crossplane takes the label off one that it collects itself."""
    user = _end(objects, usage, "by") if labels(usage).get(COMPOSITE_LABEL) else None
    return user if user and objects.get(user) else None


def _has_lost_its_owner(objects: ObjectStore, usage: Object) -> bool:
    """Whether a Usage has gone with its user, who owns it. It stays if an XR owns it too."""
    user = None if controller_of(usage) else _end(objects, usage, "by")
    return bool(user and objects.is_written(user) and not objects.get(user))


def _end(objects: ObjectStore, usage: Object, side: str) -> Ref | None:
    """Return the used or the using resource. A selector stands for its first match."""
    end, own = dig(usage, "spec", side), meta(usage, "namespace")
    if name := text_at(end, "resourceRef", "name"):
        return objects.scoped(Ref.to(*type_of(end), text_at(end, "resourceRef", "namespace") or own, name))
    if not isinstance(selector := dig(end, "resourceSelector"), dict):
        return None
    query = Selector(*type_of(end), text_at(selector, "namespace") or own, None, match_labels(selector))
    try:
        matches = objects.select(query)
    except UnansweredError:
        return None
    if selector.get("matchControllerRef"):
        matches = [each for each in matches if controller_of(each) == controller_of(usage)]
    return min(map(Ref.of, matches), key=str, default=None)
