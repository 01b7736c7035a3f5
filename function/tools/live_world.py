"""Answers a pipeline's questions from a live cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from function.crossplane.world import Selector, World
from function.kube.client import Cluster, api_path
from function.objects.kubernetes import Ref
from function.objects.values import Object
from function.schemas.catalogue import Catalogue


@dataclass(frozen=True)
class LiveWorld:
    """The required resources and schemas of a live cluster."""

    cluster: Cluster
    files: World | None = None
    """Credentials from the command line, which come before the cluster's."""
    _catalogues: dict[str, Catalogue] = field(default_factory=dict)

    def select(self, selector: Selector) -> Sequence[Object]:
        is_secret = (selector.api_version, selector.kind) == ("v1", "Secret")
        if is_secret and selector.name and self.files and (given := self.files.select(selector)):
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
        if api_version not in self._catalogues:
            document = self.cluster.read(path := f"/openapi/v3{api_path(api_version)}")
            self._catalogues[api_version] = Catalogue([(path, document or {})])
        return self._catalogues[api_version].schema(api_version, kind)

    def namespaced(self, api_version: str, kind: str) -> bool:
        served = self.cluster.served(Ref.to(api_version, kind))
        return served is None or served.namespaced
