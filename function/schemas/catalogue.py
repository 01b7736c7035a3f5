"""Every kind that CRDs, XRDs and OpenAPI documents define, by apiVersion and kind."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache, partial

from function.common.errors import FunctionError
from function.common.wording import listed
from function.objects.kubernetes import GroupKind, Ref
from function.objects.values import Object, dig, text_at
from function.schemas import openapi
from function.schemas.native import bundle
from function.schemas.scopes import is_native, known_scope
from function.schemas.structure import SchemaNode
from function.schemas.violations import unsupported
from function.schemas.xrd import SCOPES, Xrd, versions_of

Placed = tuple[str, Object]
"""A document's place, for messages, and the document."""

CRD_KINDS = ("CustomResourceDefinition", "ManagedResourceDefinition")
XRD_KIND = "CompositeResourceDefinition"


@dataclass(frozen=True, eq=False)
class KindSchema:
    """One version of a kind. Keep it: what is compiled from its schema stays with it."""

    api_version: str
    kind: str
    schema: Object = field(repr=False)
    """OpenAPI v3, with no references. For an XR or a claim it has the fields that Crossplane adds."""
    place: str = ""
    namespaced: bool | None = None
    has_status: bool = True
    """Whether the status is a subresource, which a write of the object itself leaves alone."""
    from_openapi: bool = False
    served: bool = True
    plural: str = ""
    served_versions: tuple[str, ...] = ()
    is_known: bool = True
    """False for the stand-in that `schemaless` returns."""

    @cached_property
    def is_native(self) -> bool:
        return self.is_known and is_native(self.api_version.rpartition("/")[0])

    @cached_property
    def root(self) -> SchemaNode:
        if not self.schema:
            raise FunctionError(f"{self.place}: the CRD of {self.api_version} {self.kind} has no openAPIV3Schema")
        schema = self.schema
        if self.is_native:
            schema = bundle.corrected(schema, Ref.to(self.api_version, self.kind).full_kind)
        if self.from_openapi and isinstance(properties := schema.get("properties"), dict):
            schema = schema | {"properties": properties | {"metadata": {}}}  # It has checks of its own.
        return SchemaNode(schema, self.place, is_resource=True)


@lru_cache(maxsize=4096)
def schemaless(api_version: str, kind: str) -> KindSchema:
    """Return a stand-in for a kind whose schema is not at hand. It takes any field, and only metadata is checked."""
    return KindSchema(api_version, kind, {"x-kubernetes-preserve-unknown-fields": True}, is_known=False)


class Catalogue:
    """The schemas of kinds, each read when it is asked for. Of two for one version, the one added first counts."""

    def __init__(self, documents: Iterable[Placed] = ()) -> None:
        self.openapi_documents: list[Placed] = []
        self._unread: dict[GroupKind, list[Callable[[], Iterable[KindSchema]]]] = defaultdict(list)
        self._kinds: dict[GroupKind, dict[str, KindSchema]] = {}
        self._xrds: dict[GroupKind, Xrd] = {}
        for place, document in documents:
            self.add(place, document)

    def add(self, place: str, document: Object) -> bool:
        """Take a CRD, an XRD or an OpenAPI document. Return False for anything else."""
        if document.get("kind") == XRD_KIND:
            xrd = Xrd.of(document, place)
            for kind in filter(None, (xrd.kind, xrd.claim_kind)):
                self._xrds.setdefault((xrd.group, kind), xrd)
                self._unread[xrd.group, kind].append(partial(_of_xrd, xrd, kind))
        elif document.get("kind") in CRD_KINDS:
            self.add_unparsed(_defined_by(document), lambda: [(place, document)])
        elif openapi.is_openapi(document):
            self.openapi_documents.append((place, document))
            for found, name in openapi.kinds_of(document):
                self._unread[found[0], found[2]].append(partial(_of_openapi, place, document, found, name))
        else:
            return False
        return True

    def add_unparsed(self, group_kind: GroupKind, parse: Callable[[], Iterable[Placed]]) -> None:
        """Take a CRD that is parsed only if its kind is asked for."""
        self._unread[group_kind].append(lambda: (found for place, crd in parse() for found in _of_crd(place, crd)))

    def find(self, api_version: str, kind: str) -> KindSchema | None:
        group, _, version = api_version.rpartition("/")
        return self.versions(group, kind).get(version)

    def schema(self, api_version: str, kind: str) -> Object | None:
        found = self.find(api_version, kind)
        return found.schema if found else None

    def find_or_native(self, api_version: str, kind: str) -> KindSchema | None:
        """Fall back on the schemas of Kubernetes' own kinds that come with this program."""
        found = self.find(api_version, kind)
        if found is None and is_native(api_version.rpartition("/")[0]):
            return _natives().find(api_version, kind)
        return found

    def versions(self, group: str, kind: str) -> dict[str, KindSchema]:
        key = group, kind
        for read in self._unread.get(key, ()):
            for found in read():
                home, _, version = found.api_version.rpartition("/")
                self._kinds.setdefault((home, found.kind), {}).setdefault(version, found)
        self._unread.pop(key, None)  # Only now, so that a broken file fails each time.
        return self._kinds.get(key, {})

    def group_kinds(self) -> list[GroupKind]:
        return sorted({*self._unread, *self._kinds})

    def likely(self, api_version: str, kind: str) -> str:
        """Return the known kind of which this is a misspelling, or its group if that is what is misspelt."""
        group = api_version.rpartition("/")[0]
        known = [*self.group_kinds(), *(_natives().group_kinds() if is_native(group) else ())]
        kinds = [name for home, name in known if home == group and name != kind]
        groups = [home for home, name in known if name == kind and home != group]
        return next(iter(get_close_matches(kind, kinds, 1, 0.85) or get_close_matches(group, groups, 1, 0.9)), "")

    def xrd(self, api_version: str, kind: str) -> Xrd | None:
        """Return the XRD of an XR or a claim, even if it lacks that version."""
        return self._xrds.get((api_version.rpartition("/")[0], kind))

    def xrds(self) -> list[Xrd]:
        return [xrd for (_, kind), xrd in self._xrds.items() if kind == xrd.kind]

    def is_namespaced(self, api_version: str, kind: str) -> bool | None:
        """Return None where nothing tells."""
        group = api_version.rpartition("/")[0]
        scopes = (found.namespaced for found in self.versions(group, kind).values())
        return next((scope for scope in scopes if scope is not None), known_scope(group, kind))

    def namespaced(self, api_version: str, kind: str) -> bool:
        """An unknown kind counts as namespaced, as for Crossplane's CLI."""
        return self.is_namespaced(api_version, kind) is not False


def native_home(api_version: str, kind: str) -> str:
    """Say where Kubernetes has a kind that is asked for in a removed version, a wrong group or the wrong case.

    A kind with no stable version gives nothing, since a newer cluster may serve it otherwise.
    """
    group = api_version.rpartition("/")[0]
    if not api_version or ("." in group and not is_native(group)):  # A CRD's group has a dot.
        return ""
    namesakes = [each for each in _natives().group_kinds() if each[1].lower() == kind.lower()]
    stable = [
        f"{found.api_version} {found.kind}"
        for each in namesakes
        for version, found in _natives().versions(*each).items()
        if version[1:].isdigit()
    ]
    return f"{bundle.bundled()[0]} has {listed(stable, ' and ')}" if stable else ""


@cache
def _natives() -> Catalogue:
    return Catalogue([bundle.bundled()])


def _of_crd(place: str, crd: Object) -> Iterator[KindSchema]:
    (group, kind), versions = _defined_by(crd), versions_of(crd)
    served = tuple(version for version, entry in versions.items() if entry.get("served") is not False)
    for version, entry in versions.items():
        yield KindSchema(
            api_version=f"{group}/{version}",
            kind=kind,
            schema=dig(entry, "schema", "openAPIV3Schema") or {},
            place=place,
            namespaced=dig(crd, "spec", "scope") != "Cluster",
            has_status=dig(entry, "subresources", "status") is not None,
            served=version in served,
            plural=text_at(crd, "spec", "names", "plural"),
            served_versions=served,
        )


def _of_xrd(xrd: Xrd, kind: str) -> Iterator[KindSchema]:
    if xrd.scope not in SCOPES:
        raise FunctionError(f"{xrd.place}: {unsupported(('spec', 'scope'), xrd.scope, SCOPES)}")
    return _of_crd(xrd.place, xrd.crd(claim=kind != xrd.kind))


def _of_openapi(place: str, document: Object, found: tuple[str, str, str], name: str) -> Iterator[KindSchema]:
    group, version, kind = found
    schema = openapi.inlined(openapi.schemas_of(document), name)
    paths = openapi.paths_of(document, found)
    namespaced = any("{namespace}" in path for path in paths) if paths else known_scope(group, kind)
    has_status = not paths or any(path.endswith("/status") for path in paths)
    api_version = f"{group}/{version}".removeprefix("/")
    yield KindSchema(api_version, kind, schema, place, namespaced, has_status, from_openapi=True)


def _defined_by(crd: Object) -> GroupKind:
    return text_at(crd, "spec", "group"), text_at(crd, "spec", "names", "kind")
