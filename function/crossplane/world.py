"""What a pipeline can read beside its XR. A `Store` answers from objects at hand, and a tool may ask a cluster."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from function.common.errors import FunctionError
from function.objects.kubernetes import Ref, labels, meta, type_of
from function.objects.values import Object


@dataclass(frozen=True)
class Selector:
    api_version: str
    kind: str
    namespace: str = ""
    """With labels, empty means every namespace."""
    name: str | None = None
    """When set, the labels do not count."""
    labels: Mapping[str, str] = field(default_factory=dict)

    def matches(self, resource: Object) -> bool:
        if type_of(resource) != (self.api_version, self.kind):
            return False
        if self.name is not None:
            return (meta(resource, "namespace"), meta(resource, "name")) == (self.namespace, self.name)
        return self.namespace in ("", meta(resource, "namespace")) and self.labels.items() <= labels(resource).items()


class AnsweredRequirement(NamedTuple):
    """Resources that a step asked for, and what it got."""

    step: str
    name: str
    selector: Selector
    found: Sequence[Object]


class Kinds(Protocol):
    def schema(self, api_version: str, kind: str) -> Object | None:
        """Return the kind's OpenAPI schema, with references inlined."""

    def namespaced(self, api_version: str, kind: str) -> bool:
        """Say whether objects of this kind live in a namespace. An unknown kind does, as for Crossplane's CLI."""


class World(Kinds, Protocol):
    def select(self, selector: Selector) -> Sequence[Object]:
        """Return the matches in any order. Credentials and connection details are read this way too, as Secrets."""


@dataclass
class Overlay:
    """The base of a world that has a `select` of its own, and another world's kinds."""

    world: World

    def schema(self, api_version: str, kind: str) -> Object | None:
        return self.world.schema(api_version, kind)

    def namespaced(self, api_version: str, kind: str) -> bool:
        return self.world.namespaced(api_version, kind)


class Store:
    """A world of the given objects, laid over another world or only its kinds. Of two alike, the later counts."""

    def __init__(self, objects: Iterable[Object], under: Kinds) -> None:
        self._under = under if isinstance(under, Store) else None
        self._kinds = under
        self._named = {self._identity(Ref.of(resource)): resource for resource in objects}
        # By type, and by type with a namespace or with a label, so that a lookup reads only the shortest list.
        self._lists: defaultdict[tuple[str, ...], list[Object]] = defaultdict(list)
        for resource in self._named.values():
            marks = [(key, str(value)) for key, value in labels(resource).items()]
            for mark in ((), (meta(resource, "namespace"),), *marks):
                self._lists[*type_of(resource), *mark].append(resource)

    def select(self, selector: Selector) -> Sequence[Object]:
        kind = selector.api_version, selector.kind
        namespace = selector.namespace if self.namespaced(*kind) else ""
        if selector.name is not None:
            named = self._named.get(self._identity(Ref.to(*kind, namespace, selector.name)))
            return [named] if named else self._under.select(selector) if self._under else []
        marks = [(namespace,) if namespace else (), *selector.labels.items()]
        shortest = min((self._lists.get((*kind, *mark), []) for mark in marks), key=len)
        below = self._under.select(selector) if self._under else []
        shown = [each for each in below if self._identity(Ref.of(each)) not in self._named]
        return shown + list(filter(Selector(*kind, namespace, None, selector.labels).matches, shortest))

    def schema(self, api_version: str, kind: str) -> Object | None:
        return self._kinds.schema(api_version, kind)

    def namespaced(self, api_version: str, kind: str) -> bool:
        return self._kinds.namespaced(api_version, kind)

    def objects(self) -> list[Object]:
        return [*(self._under.objects() if self._under else ()), *self._named.values()]

    def _identity(self, ref: Ref) -> tuple[str, Ref]:
        """Return an object's key here. It has the version, since no API server is there to convert."""
        is_namespaced = self.namespaced(ref.api_version, ref.kind)
        return ref.version, ref if is_namespaced else Ref.to(ref.api_version, ref.kind, "", ref.name)


def read_secret(world: World, namespace: str, name: str) -> dict[str, bytes] | None:
    """Return a Secret's data, with `stringData` on top as the API server would put it."""
    secret = next(iter(world.select(Selector("v1", "Secret", namespace, name))), None)
    if secret is None:
        return None
    try:
        data = {
            key: base64.b64decode("".join((value or "").split()), validate=True)
            for key, value in (secret.get("data") or {}).items()
        }
        return data | {key: (value or "").encode() for key, value in (secret.get("stringData") or {}).items()}
    except (ValueError, AttributeError):
        raise FunctionError(
            f"the Secret {namespace}/{name} must hold base64 strings under data, and plain strings under stringData"
        ) from None
