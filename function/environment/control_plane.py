"""What all the simulations of one command share, and what is left to say once they have run."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from function.common.wording import listed
from function.fn import Function
from function.outcome import Outcome
from function.simulator.trace import Reconcile
from function.workspace.diagnostics import describe, refusals_of
from function.workspace.jobs import Workspace
from function.workspace.projects.schemas import schemas_for

if TYPE_CHECKING:
    from function.environment.statuses import Provider


class ControlPlane:
    """What a workspace's files install, and the function that runs its steps."""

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
