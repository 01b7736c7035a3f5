"""Answers a pipeline's questions from a live cluster."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from function.kube.client import Cluster, api_path
from function.objects.kubernetes import Ref
from function.objects.values import Object
from function.render.schemas import find_schema
from function.render.world import Selector, World


@dataclass(frozen=True)
class LiveWorld:
    cluster: Cluster
    composed: Mapping[str, Object]
    files: World
    """Credentials from the command line, which come before the cluster's."""
    on_cluster_scoped: Callable[[str], None] | None
    """Told of a cluster-scoped kind under a namespaced XR. Without it that fails the render, as in Crossplane."""

    def observed(self) -> Mapping[str, Object]:
        return self.composed

    def select(self, selector: Selector) -> Sequence[Object]:
        is_secret = (selector.api_version, selector.kind) == ("v1", "Secret")
        if is_secret and selector.name and (given := self.files.select(selector)):
            return given
        kind = self.cluster.kind(Ref.to(selector.api_version, selector.kind))
        if selector.name is None:
            labels = ",".join(f"{key}={value}" for key, value in selector.labels.items())
            found = self.cluster.find(kind, selector.namespace, labels=labels)
            # A label with a comma in it would have been read as more of the selector.
            return list(filter(Selector(selector.api_version, selector.kind, labels=selector.labels).matches, found))
        if not selector.name or (kind.namespaced and not selector.namespace):
            return []
        named = self.cluster.get(Ref.to(selector.api_version, selector.kind, selector.namespace, selector.name))
        return [named] if named else []

    def schema(self, api_version: str, kind: str) -> Object | None:
        document = self.cluster.read(f"/openapi/v3{api_path(api_version)}")
        return document and find_schema([document], api_version, kind)

    def namespaced(self, api_version: str, kind: str) -> bool:
        served = self.cluster.served(Ref.to(api_version, kind))
        if served is None or served.namespaced:
            return True
        if self.on_cluster_scoped:
            self.on_cluster_scoped(kind)
        return bool(self.on_cluster_scoped)
