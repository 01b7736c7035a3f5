"""Makes every composed resource ready, with a status that has what its Composition reads."""

from collections.abc import Collection

from function.compose.aliases import program_key
from function.crossplane.pipelines import Pipeline
from function.environment.scenario import Composed, Scenario
from function.environment.statuses import Provider
from function.fn import Function
from function.objects.kubernetes import Ref
from function.schemas.catalogue import Catalogue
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
        objects = scenario.simulation.objects
        for name, (each, provider) in self.reporting(scenario).items():
            if name in but:
                continue
            key = program_key(each.key, each.stored)
            if fields := provider.edit(key, each.stored, "ready"):
                objects.patch(each.ref, fields)
            if (status := provider.status(key, each.stored, "ready")) != each.stored.get("status"):
                objects.set_status(each.ref, status)
            if (secret := provider.secret(key, each.stored)) and not objects.get(Ref.of(secret)):
                objects.put(secret)
