"""A live cluster that keeps all that it is asked and all that it answers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache

from function.common.errors import FunctionError
from function.crossplane.composed import COMPOSITE_LABEL
from function.crossplane.world import Selector
from function.kube.client import Cluster, In, UnknownKindError, each
from function.kube.kubeconfig import NoAccessError
from function.kube.transport import ApiError
from function.objects.index import ObjectIndex
from function.objects.kubernetes import Ref, labels
from function.objects.redaction import Redactor
from function.objects.values import Object
from function.reports.terminal import Progress, say
from function.tools.live_world import LiveWorld
from function.tools.snapshot.redaction import written_in
from function.workspace.snapshots import SnapshotCoverage

_WORTH_A_LIST = 50
_LOG_EVERY = 3.0


def for_each(work: Callable[[In], object], items: Sequence[In], what: str) -> None:
    """Do the work with several requests in flight, and show how far it is."""
    with Progress(_LOG_EVERY) as progress:
        for done, _ in enumerate(each(work, items), 1):
            progress.show(f"{done:,} of {len(items):,} {what}")


class RecordingCluster:
    """A cluster as a `World`, safe for threads. Pipelines get digests for secrets, as they will in a plan."""

    def __init__(self, cluster: Cluster) -> None:
        self.objects, self.coverage, self.redactor = ObjectIndex(), SnapshotCoverage(), Redactor()
        self.logins: set[Ref] = set()
        """The Secrets that are needed as they are, to fetch programs."""
        self.fault: FunctionError | None = None
        """A failure of the cluster. It would reach the caller as a failure of the pipeline that met it."""
        self.cluster, self._live = cluster, LiveWorld(cluster)
        self.warn = cache(lambda text: say(f"Warning: {text}"))
        self._lists: dict[tuple[object, ...], list[Ref]] = {}

    def keep(self, objects: Iterable[Object]) -> list[Ref]:
        refs = []
        for obj in objects:
            if not self.objects.has(ref := Ref.of(obj)):
                self.objects.add(obj)
                self.redactor.public.update(written_in(obj))
            refs.append(ref)
        return refs

    def fetch(self, ref: Ref) -> Object | None:
        if not self.objects.has(ref) and ref not in self.coverage.absent:
            if (found := self.cluster.get(ref)) is None:
                self.coverage.absent.add(ref)
            else:
                self.keep([found])
        return self.objects.get(ref)

    def fetch_composed(self, refs: Iterable[Ref]) -> None:
        """Fetch resources, by a list where many are of one kind. What the list lacks is still asked for by name."""
        by_type: defaultdict[tuple[str, str], set[Ref]] = defaultdict(set)
        for ref in refs:
            by_type[ref.api_version, ref.kind].add(ref)

        def fetch_list(wanted: set[Ref]) -> None:
            namespace, *others = {ref.namespace for ref in wanted}
            with suppress(ApiError, UnknownKindError):  # We may be allowed to get but not to list.
                kind = self.cluster.kind(next(iter(wanted)))
                listed = self.cluster.find(kind, "" if others else namespace, labels=COMPOSITE_LABEL)
                self.keep(obj for obj in listed if Ref.of(obj) in wanted)

        many = [wanted for wanted in by_type.values() if len(wanted) >= _WORTH_A_LIST]
        for_each(fetch_list, many, "kinds of composed resources listed")
        rest = [ref for wanted in by_type.values() for ref in wanted if not self.objects.has(ref)]
        for_each(self.fetch, rest, "composed resources read")

    def fetch_list(self, selector: Selector) -> list[Ref]:
        key = selector.api_version, selector.kind, selector.namespace, *sorted(selector.labels.items())
        if key not in self._lists:
            try:
                self._lists[key] = self.keep(self._live.select(selector))
            except UnknownKindError:
                self._lists[key] = []
            self.coverage.listed.append(selector)
        return self._lists[key]

    def fetch_all(self, kind: Ref) -> None:
        """List a kind in the nearest version that is served, if any is."""
        if served := self.cluster.served(kind):
            self.fetch_list(Selector(served.api_version, served.name))

    def select(self, selector: Selector) -> Sequence[Object]:
        named_as, labelled = self.redactor.as_name, selector.labels.items()
        name = selector.name and named_as(selector.name)
        selector = replace(selector, name=name, labels={key: named_as(value) for key, value in labelled})
        ref, found = Ref.to(selector.api_version, selector.kind, name=selector.name or ""), []
        with self.if_allowed(ref.full_kind):
            ref = self.scoped(Ref.to(selector.api_version, selector.kind, selector.namespace, ref.name))
            if selector.name is None:
                wanted = Selector(selector.api_version, selector.kind, ref.namespace, None, selector.labels)
                listed = filter(None, map(self.objects.get, self.fetch_list(wanted)))
                found = [obj for obj in listed if selector.labels.items() <= labels(obj).items()]
            elif not ref.name or (self.namespaced(ref.api_version, ref.kind) and not ref.namespace):
                self.coverage.absent.add(ref)
            elif named := self.fetch(ref):
                found = [named]
        return found if ref in self.logins else list(self.redactor.redacted(found))

    def schema(self, api_version: str, kind: str) -> Object | None:
        with self.if_allowed("schemas"):
            if (api_version, kind) not in self.coverage.schemas:
                self.coverage.schemas[api_version, kind] = self._live.schema(api_version, kind)
        return self.coverage.schemas.get((api_version, kind))

    def namespaced(self, api_version: str, kind: str) -> bool:
        with self.if_allowed("the API"):
            return self._live.namespaced(api_version, kind)
        return True

    def scoped(self, ref: Ref) -> Ref:
        return ref if self.namespaced(ref.api_version, ref.kind) else Ref.to(ref.api_version, ref.kind, "", ref.name)

    @contextmanager
    def if_allowed(self, what: str) -> Iterator[None]:
        """What we may not read stays unrecorded, so a plan that needs it says so."""
        try:
            yield
        except (ApiError, NoAccessError) as error:
            if not isinstance(error, ApiError) or error.code != 403:
                self.fault = error
                raise
            self.warn(f"reading {what} is forbidden, so the snapshot lacks some")
