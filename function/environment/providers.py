"""Makes every composed resource ready, with a status that has what its Composition reads."""

from collections.abc import Collection

from function.compose.aliases import program_key
from function.crossplane.pipelines import Pipeline
from function.environment.scenario import Composed, Scenario
from function.environment.statuses import Provider
from function.fn import Function
from function.objects.kubernetes import Ref
from function.schemas.catalogue import Catalogue
from function.simulator.store import ObjectStore
from function.workspace.program_text import ProgramText


class Providers:
    """A `Provider` for each Composition, since the statuses follow what its programs read."""

    def __init__(self, catalogue: Catalogue, function: Function) -> None:
        self._catalogue, self._function = catalogue, function
        self._by_name: dict[str, Provider] = {}

    @property
    def any_uses_clock(self) -> bool:
        return any(provider.text.uses_clock for provider in self._by_name.values())

    def add(self, pipeline: Pipeline, text: ProgramText) -> None:
        """Take programs that have been read already."""
        self._by_name[pipeline.name] = Provider(text, self._catalogue)

    def of(self, scenario: Scenario, pipeline: Pipeline) -> Provider:
        if pipeline.name not in self._by_name:
            self.add(pipeline, ProgramText.of(pipeline, scenario.wiring(pipeline), self._function))
        return self._by_name[pipeline.name]

    def reporting(self, scenario: Scenario) -> dict[str, tuple[Composed, Provider]]:
        """Return the resources whose status is for a provider to write: all but the XRs that are reconciled."""
        return {
            name: (each, self.of(scenario, parent.pipeline))
            for name, each in scenario.composed().items()
            if (parent := scenario.latest.get(each.xr_path)) and parent.pipeline
            if name in scenario.stubs or (*each.xr_path, each.key) not in scenario.latest
        }

    def make_ready(self, scenario: Scenario, but: Collection[str] = ()) -> None:
        for name, (each, provider) in self.reporting(scenario).items():
            if name not in but:
                report_ready(provider, scenario.simulation.objects, each)


def report_ready(provider: Provider, objects: ObjectStore, resource: Composed) -> None:
    """Write what a provider does for a resource that is ready: its external name, status and connection Secret."""
    key = program_key(resource.key, resource.stored)
    if fields := provider.edit(key, resource.stored, "ready"):
        objects.patch(resource.ref, fields)
    if (status := provider.status(key, resource.stored, "ready")) != resource.stored.get("status"):
        objects.set_status(resource.ref, status)
    if (secret := provider.secret(key, resource.stored)) and not objects.get(Ref.of(secret)):
        objects.put(secret)
