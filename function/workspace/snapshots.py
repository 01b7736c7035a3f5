"""A cluster's XRs and all that their pipelines read, in a file. It is a stored format (docs/reference/formats.md).

What a snapshot lacks need not be missing from the cluster. So the file also says which questions it can answer, and
any other is an error: "there is none" would turn into a plan full of creations.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from pydantic import Field

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.input_models import Entries, Foreign, validate
from function.common.units import format_size
from function.crossplane.errors import UnansweredError
from function.crossplane.observing import claim_ref, composed_refs, connection_secret_ref, observed
from function.crossplane.pipelines import TypeReference, composed_type, machinery
from function.crossplane.rendered import Observed
from function.crossplane.world import Selector, Store
from function.objects.fieldpath import format_path
from function.objects.header import check_object
from function.objects.index import ObjectIndex
from function.objects.kubernetes import (
    COMPOSITION,
    COMPOSITION_REVISION,
    CRD,
    FUNCTION,
    XRD,
    GroupKind,
    Ref,
    condition_of,
    controller_of,
    is_being_deleted,
    meta,
    opened,
    type_of,
)
from function.objects.values import Object, dig, non_empty, text_at
from function.schemas.catalogue import Catalogue
from function.simulator.usages import USAGE_KINDS
from function.workspace.definitions import functions_in

FORMAT = 1
API_VERSION = "krm.kcl.dev/v1alpha1"
MAX_SIZE = 2 * 2**30
CROSSPLANE = "apiextensions.crossplane.io"
_CHUNK = 2**24
_START, _END = (API_VERSION, "Snapshot"), (API_VERSION, "SnapshotEnd")
_DEFINITIONS = (CRD, (CROSSPLANE, "ManagedResourceDefinition"), XRD)


@dataclass
class SnapshotCoverage:
    """What was asked of the cluster, beside the objects that it gave."""

    absent: set[Ref] = field(default_factory=set)
    listed: list[Selector] = field(default_factory=list)
    """Every match of these is in the file."""
    only_required: set[Ref] = field(default_factory=set)
    """XRs that are there for others to read, without their own resources."""
    schemas: dict[tuple[str, str], Object | None] = field(default_factory=dict)


class _Query(TypeReference):
    namespace: str = ""
    name: str = ""
    match_labels: dict[str, str] = Field(default_factory=dict)
    value: Object | None = None

    def ref(self) -> Ref:
        return Ref.to(self.api_version, self.kind, self.namespace, self.name)


class _End(Foreign):
    objects: int
    absent: Entries[_Query] = Field(default_factory=list)
    listed: Entries[_Query] = Field(default_factory=list)
    only_required: Entries[_Query] = Field(default_factory=list)
    schemas: Entries[_Query] = Field(default_factory=list)


def write_snapshot(file: IO[bytes], about: Object, objects: Iterable[Object], coverage: SnapshotCoverage) -> int:
    """Return the count. Each document is one line of JSON, which is YAML too and is read far faster than a block."""

    def write(document: Object) -> None:
        file.write(b"---\n%b\n" % yamlio.json_as_yaml(document))

    def query(api_version: str, kind: str, **fields: object) -> Object:
        return {"apiVersion": api_version, "kind": kind} | non_empty(fields)

    def named(refs: set[Ref]) -> list[Object]:
        return [
            query(ref.api_version, ref.kind, namespace=ref.namespace, name=ref.name) for ref in sorted(refs, key=str)
        ]

    write(query(*_START, format=FORMAT, **about))
    count = 0
    for obj in objects:
        write(obj)
        count += 1
    listed = [query(s.api_version, s.kind, namespace=s.namespace, matchLabels=dict(s.labels)) for s in coverage.listed]
    end = {"absent": named(coverage.absent), "onlyRequired": named(coverage.only_required), "listed": listed}
    schemas = [query(*kind, value=schema) for kind, schema in sorted(coverage.schemas.items())]
    write(query(*_END) | end | {"schemas": schemas, "objects": count})
    return count


class Snapshot:
    """A saved cluster, as a `World` that is safe for threads. Without a coverage, it is what kubectl printed."""

    def __init__(self, name: str, objects: ObjectIndex, coverage: SnapshotCoverage | None) -> None:
        self.name, self._objects = name, objects
        self._is_ours, self._coverage = coverage is not None, coverage or SnapshotCoverage()
        self._listed: dict[tuple[GroupKind, str, tuple[str, str] | None], list[Mapping[str, str]]] = {}
        for each in self._coverage.listed:  # By one of its labels, since each XR may have asked for its own.
            key = Ref.to(each.api_version, each.kind).group_kind, each.namespace, min(each.labels.items(), default=None)
            self._listed.setdefault(key, []).append(each.labels)
        self.is_made_up = False
        self._stores: dict[tuple[str, str], Store] = {}
        self.catalogue = Catalogue((name, each) for kind in _DEFINITIONS for each in objects.of_kind(kind))
        self.compositions = list(objects.of_kind(COMPOSITION))
        self.revisions = list(objects.of_kind(COMPOSITION_REVISION))
        functions = functions_in(objects.of_kind(FUNCTION))
        self.functions = {name: each._replace(annotations={}) for name, each in functions.items()}
        """Without their annotations: one left over from `render` would have us dial an address."""

    def with_objects(self, objects: Iterable[Object]) -> "Snapshot":
        """Return a made-up cluster that has these too. What this snapshot cannot say does not exist there."""
        other = copy(self)
        other._objects, other._stores, other.is_made_up = self._objects.with_objects(objects), {}, True
        vars(other).pop("claimed", None)
        return other

    def xrs(self) -> Iterator[Object]:
        """Yield each XR once, nested ones too, and if it can in the version that Compositions name."""
        for group_kind in self._objects.group_kinds():
            for ref in dict.fromkeys(self._objects.refs(group_kind)):
                if ref not in self._coverage.only_required and (xr := self.xr(ref)):
                    yield xr

    def xr(self, ref: Ref) -> Object | None:
        """Return the object if it is an XR."""
        if (version := self._xr_versions.get(ref.group_kind)) is None:
            return None
        xr = self._objects.get(Ref(ref.group, version or ref.version, ref.kind, ref.namespace, ref.name))
        # Its resources would count as another's, so that their deletion would go unseen.
        for each in map(self._scoped, composed_refs(xr)) if xr and not meta(xr, "uid") else ():
            if controller_of(self.get(each) or {}):
                raise FunctionError(f"{self.name}: {ref} has no metadata.uid; give it that of the owner of {each}")
        return xr

    def get(self, ref: Ref) -> Object | None:
        return self._objects.get(ref)

    def of_kind(self, group_kind: GroupKind) -> Iterator[Object]:
        return self._objects.of_kind(group_kind)

    @cached_property
    def listed_kinds(self) -> set[str]:
        """The kinds of which a pipeline, or the person who took the snapshot, asked for a list or for an XR."""
        listed = {each.kind for each in self._coverage.listed} - {kind for _, kind in USAGE_KINDS}  # Those always are.
        return listed | {each.kind for each in self._coverage.only_required}

    @cached_property
    def claimed(self) -> dict[Ref, Ref]:
        """The XRs that have a claim, by that claim."""
        return {claim: Ref.of(xr) for xr in self.xrs() if (claim := claim_ref(xr))}

    @cached_property
    def types(self) -> set[tuple[str, str]]:
        """The apiVersion and kind of each object."""
        return {(ref.api_version, ref.kind) for ref in self._refs()}

    @cached_property
    def namespaces(self) -> set[str]:
        """Those that are certain to exist, even if the file has no Namespaces."""
        return {"default", "kube-system", *(ref.namespace for ref in (*self._refs(), *self.claimed))}

    def _refs(self) -> Iterator[Ref]:
        return (ref for kind in self._objects.group_kinds() for ref in self._objects.refs(kind))

    def state(self, xr: Object) -> Observed:
        self.check_composed(xr)
        composed = observed(xr, filter(None, map(self._objects.get, map(self._scoped, composed_refs(xr)))))
        xrd = self.catalogue.xrd(*type_of(xr))
        return Observed(xr, composed, xrd.legacy if xrd else dig(xr, "spec", "crossplane") is None)

    def check_composed(self, xr: Object) -> None:
        """Raise if a resource is missing, unless Crossplane may have failed to create it, or the XR is deleted."""
        is_unsynced = condition_of(xr, "Synced").get("status") == "False"
        for ref in () if is_being_deleted(xr) else map(self._scoped, composed_refs(xr)):
            is_known = self._objects.has(ref) or ref in self._coverage.absent or self._objects.get(ref)
            if not is_known and not (is_unsynced and self._is_listed(ref, {})):
                raise FunctionError(f"{self.name}: it lacks {ref}, a resource of {Ref.of(xr)}; {self.way_out(ref)}")

    def lacks_connection_secret(self, resource: Object) -> bool:
        """Whether the file cannot tell of its connection Secret, whose details then read as empty."""
        secret = connection_secret_ref(resource)
        return bool(
            secret and not (self._objects.has(secret) or secret in self._coverage.absent or self._is_listed(secret, {}))
        )

    def select(self, selector: Selector) -> Sequence[Object]:
        ref = self._scoped(Ref.to(selector.api_version, selector.kind, selector.namespace, selector.name or ""))
        if selector.name is None:
            if self._is_listed(ref, selector.labels):
                return self._store(ref).select(selector)
        elif found := self._objects.get(ref):
            return [found]
        elif ref in self._coverage.absent or self._is_listed(ref, {}):
            return []
        wanted = f"whether {ref} exists" if selector.name is not None else f"which {ref.full_kind} objects there are"
        raise UnansweredError(f"{self.name}: it does not say {wanted}; {self.way_out(ref)}")

    def schema(self, api_version: str, kind: str) -> Object | None:
        if (api_version, kind) in self._coverage.schemas:
            return self._coverage.schemas[api_version, kind]
        if found := self.catalogue.find(api_version, kind):
            return found.schema
        ref = Ref.to(api_version, kind)
        raise UnansweredError(f"{self.name}: it lacks the schema of {api_version} {kind}; {self.way_out(ref)}")

    def namespaced(self, api_version: str, kind: str) -> bool:
        known = self.catalogue.is_namespaced(api_version, kind)
        return self._seen_namespaced.get(Ref.to(api_version, kind).group_kind, True) if known is None else known

    @cached_property
    def _seen_namespaced(self) -> dict[GroupKind, bool]:
        return {kind: any(ref.namespace for ref in self._objects.refs(kind)) for kind in self._objects.group_kinds()}

    @cached_property
    def _xr_versions(self) -> dict[GroupKind, str]:
        """The version of each kind of XR: by its XRD, or else its Composition or the fields that Crossplane adds."""
        versions = {}
        for kind in () if self._is_ours else self._objects.group_kinds():
            if any(isinstance(machinery(each, "resourceRefs"), list) for each in self._objects.of_kind(kind)):
                versions[kind] = ""
        composed = (Ref.to(*composed_type(each)) for each in self.compositions)
        versions |= {ref.group_kind: ref.version for ref in composed}
        return versions | {(xrd.group, xrd.kind): xrd.referenceable for xrd in self.catalogue.xrds()}

    def _scoped(self, ref: Ref) -> Ref:
        is_misplaced = ref.namespace and not self.namespaced(ref.api_version, ref.kind)
        return Ref.to(ref.api_version, ref.kind, "", ref.name) if is_misplaced else ref

    def _is_listed(self, ref: Ref, labels: Mapping[str, str]) -> bool:
        """Whether every match is in the file. kubectl is trusted to have printed all that matters of its kinds."""
        if self.is_made_up or not self._is_ours:
            return self.is_made_up or ref.group_kind in self._seen_namespaced
        keys = (
            (ref.group_kind, namespace, label) for namespace in {"", ref.namespace} for label in (None, *labels.items())
        )
        return any(wider.items() <= labels.items() for key in keys for wider in self._listed.get(key, ()))

    def _store(self, ref: Ref) -> Store:
        if (store := self._stores.get((ref.api_version, ref.kind))) is None:
            refs = (Ref.to(ref.api_version, ref.kind, r.namespace, r.name) for r in self._objects.refs(ref.group_kind))
            # One that is there in another version only is better than none.
            found = (each | {"apiVersion": ref.api_version} for each in map(self._objects.get, refs) if each)
            store = self._stores[ref.api_version, ref.kind] = Store(found, self)
        return store

    def way_out(self, ref: Ref) -> str:
        if self._is_ours:
            return f"take the snapshot again with --include {ref.full_kind}"
        return f"add {ref.full_kind} to what kubectl gets, or use `function-kcl snapshot`"


def read_snapshot(path: Path) -> Snapshot:
    objects, count = ObjectIndex(), 0
    start: Object | None = None
    end: _End | None = None
    for place, value, text in _documents(path):
        _check_whole(value, place)
        if type_of(value) == _START:
            if start:
                raise FunctionError(f"{place}: a second snapshot starts here")
            if (start := value).get("format") != FORMAT:
                raise FunctionError(f"{place}: the format {value.get('format')} needs a newer function-kcl")
        elif type_of(value) == _END:
            end = validate(_End, value, place)
            if count < end.objects or not start:
                raise FunctionError(f"{path}: parts are missing: it had {end.objects} objects, and has {count}")
        else:
            for inside, each in opened(value):
                here = f"{place}: {format_path(inside)}" if inside else place
                if not meta(check_object(each, here), "name"):
                    raise FunctionError(f"{here}: the {each['kind']} has no metadata.name; is the file cut off?")
                objects.add(each, b"" if inside else text)
                count += 1
    if start and not end:
        raise FunctionError(f"{path}: it is cut off: the last document, of kind {_END[1]}, is missing")
    if not count and not end:
        raise FunctionError(f"{path}: holds no objects")
    return Snapshot(str(path), objects, _coverage(end) if end else None)


def _coverage(end: _End) -> SnapshotCoverage:
    return SnapshotCoverage(
        {each.ref() for each in end.absent},
        [Selector(each.api_version, each.kind, each.namespace, None, each.match_labels) for each in end.listed],
        {each.ref() for each in end.only_required},
        {(each.api_version, each.kind): each.value for each in end.schemas},
    )


def _check_whole(value: Any, place: str) -> None:
    """Refuse a part of a List. kubectl writes a List's kind after its items, so a cut shows."""
    is_list = isinstance(value, dict) and "items" in value and not meta(value, "name")
    if is_list and not text_at(value, "kind").endswith("List"):
        raise FunctionError(f"{place}: it is cut off: a List ends before its kind")
    if is_list and meta(value, "continue"):
        raise FunctionError(f"{place}: this is only the first page of a list")


def _documents(path: Path) -> Iterator[tuple[str, Any, bytes]]:
    """Yield each one's place, value and line of JSON. From the first in another style on, YAML takes over."""
    try:
        with path.open("rb") as file:
            chunks = islice(iter(partial(file.read, _CHUNK), b""), MAX_SIZE // _CHUNK + 1)
            data = b"".join(chunks) if path.stat().st_size <= MAX_SIZE else None
    except OSError as error:
        raise FunctionError(f"{path}: cannot read it: {error.strerror}") from None
    if data is None or len(data) > MAX_SIZE:
        raise FunctionError(f"{path}: larger than {format_size(MAX_SIZE)}")
    done, line = 0, 0
    while data.startswith(b"---\n{", done) and (stop := data.find(b"\n", done + 4) + 1):
        try:
            value = json.loads(text := data[done + 4 : stop])
        except (ValueError, RecursionError):
            break
        done, line = stop, line + 2
        yield f"{path}: line {line}", value, text
    rest = "\n" * line + yamlio.decode(data[done:], str(path))
    try:
        # Of two Lists that were joined with no `---`, YAML would keep only the second.
        for document in yamlio.parse(rest, str(path), unique_keys=not rest.lstrip().startswith("{")):
            yield f"{path}: line {document.line}", document.value, b""
    except FunctionError as error:
        raise FunctionError(f"{error}; is the file cut off, or joined to another with no `---`?") from None
