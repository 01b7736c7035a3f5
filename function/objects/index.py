"""Many objects, by identity and version."""

import json
from collections import ChainMap
from collections.abc import Iterable, Iterator, MutableMapping

from function.objects.kubernetes import GroupKind, Ref
from function.objects.values import Object


class ObjectIndex:
    """Each object is kept as JSON, which takes a fraction of the memory that its maps would."""

    def __init__(self) -> None:
        self._texts: dict[GroupKind, dict[str, MutableMapping[tuple[str, str], bytes]]] = {}

    def add(self, obj: Object, text: bytes = b"") -> None:
        ref = Ref.of(obj)
        of_type = self._texts.setdefault(ref.group_kind, {}).setdefault(ref.version, {})
        of_type[ref.namespace, ref.name] = text or json.dumps(obj).encode()

    def with_objects(self, objects: Iterable[Object]) -> "ObjectIndex":
        """Return an index that has these too, without copying what this one has."""
        other = ObjectIndex()
        for kind, versions in self._texts.items():
            other._texts[kind] = {version: ChainMap({}, texts) for version, texts in versions.items()}
        for each in objects:
            other.add(each)
        return other

    def has(self, ref: Ref) -> bool:
        return (ref.namespace, ref.name) in self._texts.get(ref.group_kind, {}).get(ref.version, {})

    def get(self, ref: Ref) -> Object | None:
        """Return a copy, in the reference's version, or failing that in another."""
        versions = self._texts.get(ref.group_kind, {})
        texts = (each.get((ref.namespace, ref.name)) for each in (versions.get(ref.version, {}), *versions.values()))
        return next(map(json.loads, filter(None, texts)), None)

    def refs(self, group_kind: GroupKind) -> list[Ref]:
        group, kind = group_kind
        versions = self._texts.get(group_kind, {}).items()
        return [Ref(group, version, kind, *name) for version, names in sorted(versions) for name in sorted(names)]

    def of_kind(self, group_kind: GroupKind) -> Iterator[Object]:
        return filter(None, map(self.get, self.refs(group_kind)))

    def group_kinds(self) -> list[GroupKind]:
        return sorted(self._texts)
