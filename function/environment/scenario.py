"""A simulation as the tools that read files drive it: resources are changed by key, and then XRs are reconciled.

The resources of a nested XR have the keys that lead to it in front of their own, as in `network/vpc`.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Self

from function.common.wording import listed
from function.crossplane.pipelines import Pipeline
from function.crossplane.world import Store
from function.environment.kubernetes_statuses import as_created
from function.environment.managed import with_managed_defaults
from function.fn import Function
from function.objects.kubernetes import Ref, type_of
from function.objects.values import Object, merged
from function.outcome import Outcome
from function.simulator.diagnostics import Diagnostic
from function.simulator.simulation import Simulation
from function.simulator.trace import Reconcile
from function.workspace.diagnostics import describe, of_reconcile, refusals_of
from function.workspace.functions import LocalFunctions
from function.workspace.jobs import Job, Workspace
from function.workspace.projects.schemas import schemas_for
from function.workspace.runners import Wiring

if TYPE_CHECKING:
    from function.environment.statuses import Provider

XrPath = tuple[str, ...]
"""The keys that lead from the root to a nested XR."""


def full_key(xr_path: Iterable[str], key: str) -> str:
    return "/".join((*xr_path, key))


@dataclass(frozen=True)
class ExternalChanges:
    """What providers and people write before a reconcile. The fields are those under `rounds` in a test file."""

    patch: Object = field(default_factory=dict)
    status: dict[str, Object | None] = field(default_factory=dict)
    edit: dict[str, Object] = field(default_factory=dict)
    required: list[Object] | None = None
    pending: Sequence[str] = ()
    """The resources that are not there yet, although the last reconcile asked for them."""


class Composed(NamedTuple):
    """A composed resource that exists, at any depth."""

    xr_path: XrPath
    key: str
    ref: Ref
    stored: Object


def platform_documents(reconciles: Mapping[XrPath, Reconcile], **include: bool) -> list[Object]:
    """Return what `render` prints of the root, with the status and the resources of each nested XR."""
    rendered = {path: each.rendered for path, each in reconciles.items() if each.rendered}
    printed = {path: each.documents(**include) for path, each in rendered.items()}
    resources = [printed[()][0]]
    for path, each in rendered.items():
        for key, document in zip(each.resources, printed[path][1:], strict=False):
            resources.append(merged(document, rendered[*path, key].xr) if (*path, key) in rendered else document)
    return resources + printed[()][1 + len(rendered[()].resources) :]


class ControlPlane:
    """What a workspace's files install, and what runs its steps. The scenarios of one command share it."""

    def __init__(
        self,
        workspace: Workspace,
        function: Function,
        on_outcome: Callable[[Outcome], None] = lambda _: None,
        *,
        validate: bool = True,
    ) -> None:
        """`on_outcome` sees how each call of KCL went."""
        self.workspace, self.function, self.on_outcome = workspace, function, on_outcome
        self.platform = workspace.platform(function, validate=validate)
        self.providers: dict[str, Provider] = {}
        """By the name of each Composition, since the statuses follow what its programs read."""

    def xrd_refusals(self, reconciles: Iterable[Reconcile]) -> list[str]:
        """Say why a cluster would not take the XRDs of these XRs, if it would not."""
        used = (self.platform.xrd(each.observed.xr) for each in reconciles if each.observed)
        xrds = {(each.group, each.kind): each for each in used if each}
        return [line for xrd in xrds.values() for line in refusals_of(xrd)]

    def gaps(self, reconciles: Sequence[Reconcile], *, schemas: bool) -> list[str]:
        """Return what was not checked. `schemas` adds the kinds that have none."""
        found = [each for reconcile in reconciles for each in reconcile.diagnostics]
        lines = list(dict.fromkeys(describe(each) for each in found if each.code == "unchecked"))
        refs = {each.resource for each in found if each.code == "no-schema" and each.resource}
        xrs = (each.ref for each in reconciles if each.observed)
        refs |= {each for each in xrs if not self.platform.kind(each.api_version, each.kind).is_known}
        if refs and self.workspace.inputs.validate and (project := self.workspace.project):
            lines += schemas_for(self.function, project, self.workspace.inputs.schemas).failures()
        if refs and schemas:
            counts = Counter((each.api_version, each.kind) for each in refs)
            kinds = listed(f"{' '.join(each)} ({count}{self._hint(*each)})" for each, count in sorted(counts.items()))
            lines.append(f"{len(refs)} unchecked, for lack of a schema: {kinds}; --schemas takes their CRDs")
        return lines

    def _hint(self, api_version: str, kind: str) -> str:
        """Name a known kind like this one. It is only a hint, as the cluster may have more than was given."""
        likely = next(filter(None, (each.likely(api_version, kind) for each in self.platform.catalogues)), "")
        return likely and f", perhaps meant as {likely}"


class Scenario:
    """A simulation of one XR, whose resources are addressed by key."""

    def __init__(self, plane: ControlPlane, job: Job) -> None:
        job = job.with_wiring(audit=True)
        self.plane = plane
        self.simulation = plane.workspace.simulation(job, plane.function, plane.on_outcome, plane.platform)
        self.latest: dict[XrPath, Reconcile] = {}
        """The last reconcile of each XR that exists, parents first."""
        self.new: tuple[str, ...] = ()
        """The resources that the last reconcile created."""
        self.stubs: frozenset[str] = frozenset()
        self._noted = 0
        self._composed: tuple[int, dict[str, Composed]] = -1, {}

    def stub(self, keys: Iterable[str]) -> None:
        """Leave these nested XRs unreconciled, so that their status can be given like any other resource's."""
        self.stubs = stubs = self.stubs.union(keys)
        self.simulation.follow = lambda path: "/".join(path) not in stubs
        self._composed = -1, {}

    def fork(self) -> Self:
        other = copy(self)
        other.simulation = self.simulation.fork()
        return other

    def wiring(self, pipeline: Pipeline) -> Wiring:
        assert isinstance(self.simulation.functions, LocalFunctions)
        return self.simulation.functions.wiring(pipeline)

    def composed(self) -> dict[str, Composed]:
        """Return what exists, at any depth. Of two with one full key, the one nearer to the root counts."""
        objects = self.simulation.objects
        if self._composed[0] != objects.writes:
            found: dict[str, Composed] = {}
            for path, xr in self.simulation.xrs().items():
                for key, ref in sorted(self.simulation.refs(xr).items()):
                    found.setdefault(full_key(path, key), Composed(path, key, ref, objects.get(ref) or {}))
            self._composed = objects.writes, found
        return self._composed[1]

    def diagnostics(self, reconcile: Reconcile) -> list[Diagnostic]:
        return of_reconcile(reconcile, self.simulation.objects.world)

    def apply(self, events: ExternalChanges) -> list[Diagnostic]:
        """Return why the API server would refuse the XR's edit, if it would. Keys that do not exist are passed over."""
        objects = self.simulation.objects
        self._withdraw(set(events.pending).intersection(self.new))
        composed = self.composed() if events.edit or events.status else {}
        for key in filter(composed.__contains__, events.edit):
            objects.patch(composed[key].ref, events.edit[key])
        for key in filter(composed.__contains__, events.status):
            objects.set_status(composed[key].ref, events.status[key])
        if events.required is not None:
            objects.world = Store(events.required, self.plane.workspace.catalogue)
        return objects.edit(self.simulation.root, events.patch) if events.patch else []

    def reconcile(self) -> list[Reconcile]:
        """Reconcile each XR once."""
        self.latest = {}
        self.simulation.reconcile()
        return self._catch_up()

    def settle(self, environment: Callable[[Self], None]) -> list[Reconcile]:
        """Reconcile, each time after the environment has acted, until nothing changes or that seems hopeless."""
        start = self._noted

        def before_each(_: Simulation) -> None:
            self._catch_up()
            environment(self)

        self.reconcile()
        trace = self.simulation.settle(before_each)
        self._catch_up()
        if not self.simulation.operation:
            self.latest = {path: self.latest[path] for path in self.simulation.xrs() if path in self.latest}
        return list(trace.reconciles[start:])

    def _catch_up(self) -> list[Reconcile]:
        """Take in the reconciles since the last call, and return them."""
        objects, reconciles = self.simulation.objects, list(self.simulation.trace.reconciles[self._noted :])
        self._noted += len(reconciles)
        self.latest = self.latest | {each.path: each for each in reconciles}
        changes = [(each.path, change) for each in reconciles for change in each.changes]
        self.new = tuple(full_key(path, each.key or "") for path, each in changes if each.action == "create")
        for _, change in changes:
            if stored := objects.get(change.ref):
                stored = as_created(stored) if change.action == "create" else stored
                is_known = objects.platform.kind(*type_of(stored)).is_known
                objects.replace(change.ref, stored if is_known else with_managed_defaults(stored))
        # The parent of an XR whose pipeline cannot run here can still be tried.
        if unrun := ["/".join(each.path) for each in reconciles if each.error]:
            self.stub(unrun)
        return reconciles

    def _withdraw(self, keys: Collection[str]) -> None:
        """Remove resources that have not appeared yet, and all that a nested XR among them has composed."""
        composed = self.composed() if keys else {}
        paths = {(*composed[key].xr_path, composed[key].key) for key in keys if key in composed}
        for each in composed.values():
            path = (*each.xr_path, each.key)
            if any(path[:depth] in paths for depth in range(1, len(path) + 1)):
                self.simulation.objects.remove(each.ref)
