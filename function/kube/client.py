"""The verbs of the Kubernetes API for any kind, found through discovery."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.kube.kubeconfig import CONNECTIONS
from function.kube.transport import JSON, ApiError, Transport
from function.objects.kubernetes import Ref, condition_of, meta
from function.objects.values import Object

PAGE_SIZE = 500  # As kubectl's.
_WORTH_A_LIST = 10
_API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices"
_METADATA_ONLY = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"

In = TypeVar("In")
Out = TypeVar("Out")


class UnknownKindError(FunctionError):
    """The cluster serves no such kind."""


@dataclass(frozen=True)
class ServedKind:
    """A kind in one version that the cluster serves."""

    api_version: str
    name: str
    plural: str
    namespaced: bool
    verbs: tuple[str, ...]

    def path(self, namespace: str) -> str:
        scope = f"/namespaces/{path_segment(namespace)}" if self.namespaced and namespace else ""
        return f"{api_path(self.api_version)}{scope}/{self.plural}"

    def path_to(self, ref: Ref) -> str:
        return f"{self.path(ref.namespace)}/{path_segment(ref.name)}"


class Cluster:
    """A client for objects of any kind."""

    def __init__(self, kubeconfig: str | None, context: str | None, on_warning: Callable[[str], None]) -> None:
        self._transport = Transport(kubeconfig, context, on_warning)
        self.context, self.namespace = self._transport.connection.context, self._transport.connection.namespace
        self._unavailable: dict[str, ApiError] = {}
        self._kinds_by_version: dict[str, dict[str, ServedKind]] = {}

    def kind(self, ref: Ref) -> ServedKind:
        """Return the reference's kind in the reference's version."""
        if (other := self.served(ref)) and other.api_version == ref.api_version:
            return other
        hint = f"it serves {other.api_version}" if other else "is its CRD installed?"
        raise UnknownKindError(f"the cluster has no kind {ref.kind} in {ref.api_version}; {hint}")

    def served(self, ref: Ref) -> ServedKind | None:
        """Return the reference's kind in the reference's version, or failing that in another."""
        if ref.version and (kind := self._kinds(ref.api_version).get(ref.kind)):  # A broken XRD names none.
            return kind
        return next((kind for kind in self.kinds_in(ref.group) if kind.name == ref.kind), None)

    def kinds_in(self, group: str) -> list[ServedKind]:
        kinds = self._kinds_of(self.read(f"/apis/{path_segment(group)}") or {}) if group else self._kinds("v1")
        return list(kinds.values())

    def all_kinds(self) -> list[ServedKind]:
        groups = self._request("GET", "/apis")["groups"]
        return [kind for kinds in (self._kinds("v1"), *each(self._kinds_of, groups)) for kind in kinds.values()]

    def rediscover(self, ref: Ref) -> bool:
        """Say whether the reference's kind is served by now, in the reference's version."""
        self._kinds_by_version.pop(ref.api_version, None)
        return ref.kind in self._kinds(ref.api_version)

    def forget_kinds(self) -> None:
        self._kinds_by_version.clear()
        self._unavailable.clear()

    def get(self, ref: Ref) -> Object | None:
        """Return the object in the nearest version that is served, or None if it or its kind does not exist."""
        kind = self.served(ref)
        return self.read(kind.path_to(ref)) if kind else None

    def read(self, path: str) -> Object | None:
        try:
            return self._request("GET", path)
        except ApiError as error:
            if error.code == 404:
                return None
            raise

    def getter(self, refs: Sequence[Ref]) -> Callable[[Ref], Object | None]:
        """Return a `get` for these objects that costs one request where many share a kind and a namespace."""
        known: dict[Ref, Object | None] = {}
        groups: dict[tuple[str, str, str], list[Ref]] = {}
        for ref in refs:
            groups.setdefault((ref.api_version, ref.kind, ref.namespace), []).append(ref)
        for group in (group for group in groups.values() if len(group) >= _WORTH_A_LIST):
            with suppress(ApiError, UnknownKindError):  # We may be allowed to get but not to list.
                # One page only, since the namespace may hold far more than our objects.
                limit = min(2 * len(group), PAGE_SIZE)
                objects, more = self._page(self.kind(group[0]), group[0].namespace, {"limit": limit})
                known |= dict.fromkeys(() if more else group) | {Ref.of(obj): obj for obj in objects}
        return lambda ref: known[ref] if ref in known else self.get(ref)

    def find(
        self, kind: ServedKind, namespace: str = "", *, labels: str = "", metadata_only: bool = False
    ) -> Iterator[Object]:
        """Yield the objects of a kind, in one namespace or in all, with one page in memory."""
        accept = _METADATA_ONLY if metadata_only else JSON
        query = {"labelSelector": labels, "limit": PAGE_SIZE, "accept": accept, "continue": ""}
        while True:
            try:
                objects, query["continue"] = self._page(kind, namespace, query)
            except ApiError as error:
                # A token lasts about five minutes. The refusal has one that goes on from there, in the present state.
                if error.code != 410 or (token := meta(error.status, "continue")) in ("", query["continue"]):
                    raise
                objects, query["continue"] = [], token
            yield from objects
            if not query["continue"]:
                return

    def apply(self, obj: Object, manager: str, *, force: bool, dry_run: bool = False) -> Object:
        content_type = "application/apply-patch+yaml"
        return self._write("PATCH", self._path(Ref.of(obj)), obj, content_type, manager, dry_run, force and "true")

    def create(self, obj: Object, manager: str, *, dry_run: bool = False) -> Object:
        ref = Ref.of(obj)
        return self._write("POST", self.kind(ref).path(ref.namespace), obj, JSON, manager, dry_run)

    def set_fields(self, ref: Ref, fields: Object, manager: str, *, dry_run: bool = False) -> Object:
        """Replace whole fields, named by JSON pointers."""
        patch = [{"op": "add", "path": pointer, "value": value} for pointer, value in fields.items()]
        return self._write("PATCH", self._path(ref), patch, "application/json-patch+json", manager, dry_run)

    def delete(self, live: Object, *, only_unchanged: bool = False) -> None:
        """Delete this very object, and not one that has since taken its name. It may be gone already."""
        checked = ("uid", "resourceVersion") if only_unchanged else ("uid",)
        # Without a policy, some kinds leave their dependents behind: a Job its Pods.
        options = {"propagationPolicy": "Background", "preconditions": {key: live["metadata"][key] for key in checked}}
        try:
            self._request("DELETE", self._path(Ref.of(live)), options)
        except ApiError as error:
            if error.code != 404:
                raise

    def _request(self, method: str, path: str, body: Any = None, **query: Any) -> Object:
        api_version = "/".join(path.split("/")[2:4]) if path.startswith("/apis/") else ""
        if known := self._unavailable.get(api_version):  # Each of its objects would wait out the retries.
            raise known
        try:
            return self._transport.request(method, path, body, **query)
        except ApiError as error:
            if error.is_transient and (cause := self._why_unavailable(api_version)):
                raise self._unavailable.setdefault(api_version, ApiError(cause, error.code)) from None
            if error.is_transient and path == f"/apis/{api_version}":
                raise ApiError(f"cannot discover the API {api_version}: {error}", error.code) from None
            raise

    def _why_unavailable(self, api_version: str) -> str:
        """Say why an aggregated API is down. Another server answers for it, so only its APIService can tell."""
        group, _, version = api_version.partition("/")
        name = f"{version}.{group}"
        with suppress(ApiError):  # We may not be allowed to read it.
            service = self._transport.request("GET", f"{_API_SERVICES}/{name}") if version else {}
            if (available := condition_of(service, "Available")).get("status") == "False":
                why = f"{available.get('reason')}: {available.get('message')}"
                return f"the API {api_version} is not available ({why}); mend or delete the APIService {name}"
        return ""

    def _page(self, kind: ServedKind, namespace: str, query: Object) -> tuple[list[Object], str]:
        """Return the objects, and the token for the next page if there is one."""
        page = self._request("GET", kind.path(namespace), **query)
        objects = [item | {"apiVersion": kind.api_version, "kind": kind.name} for item in page.get("items") or []]
        return objects, page["metadata"].get("continue", "")

    def _write(
        self, method: str, path: str, body: Any, content_type: str, manager: str, dry_run: bool, force: object = False
    ) -> Object:
        query: Object = {"fieldManager": manager, "fieldValidation": "Strict", "dryRun": dry_run and "All"}
        return self._request(method, path, body, content_type=content_type, **query, force=force)

    def _path(self, ref: Ref) -> str:
        return self.kind(ref).path_to(ref)

    def _kinds_of(self, group: Object) -> dict[str, ServedKind]:
        """Return a group's kinds by name, each in the most preferred version that has it."""
        versions = reversed(group.get("versions", []))
        return {name: kind for version in versions for name, kind in self._kinds(version["groupVersion"]).items()}

    def _kinds(self, api_version: str) -> dict[str, ServedKind]:
        if (kinds := self._kinds_by_version.get(api_version)) is None:
            kinds = self._kinds_by_version[api_version] = {
                row["kind"]: ServedKind(
                    api_version, row["kind"], row["name"], row["namespaced"], tuple(row["verbs"] or ())
                )
                for row in (self.read(api_path(api_version)) or {}).get("resources") or []
                if "/" not in row["name"]  # A subresource.
            }
        return kinds


def each(work: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
    """Like `map`, with several requests in flight."""
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        yield from pool.map(work, items)


def path_segment(name: str) -> str:
    """Quote a name for a URL. One such as `..` or "" is refused, since it would address the whole namespace."""
    if re.search(r"\A\.{0,2}\Z|[/%]", name) or not name.isprintable():
        raise FunctionError(f"{quoted(name)} is not a valid name")
    return quote(name, safe="")


def api_path(api_version: str) -> str:
    group, _, version = api_version.rpartition("/")
    return f"/apis/{path_segment(group)}/{path_segment(version)}" if group else f"/api/{path_segment(version)}"
