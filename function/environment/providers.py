"""Makes every composed resource ready, with a status that has what its Composition reads."""

from collections.abc import Collection

from function.compose.aliases import program_key
from function.crossplane.pipelines import Pipeline
from function.environment.scenario import Composed, Scenario
from function.environment.statuses import Provider
from function.objects.kubernetes import Ref
from function.simulator.store import ObjectStore
from function.workspace.program_text import ProgramText


def provider_of(scenario: Scenario, pipeline: Pipeline) -> Provider:
    plane = scenario.plane
    if pipeline.name not in plane.providers:
        text = ProgramText.of(pipeline, scenario.wiring(pipeline), plane.function)
        plane.providers[pipeline.name] = Provider(text, plane.workspace.catalogue)
    return plane.providers[pipeline.name]


def reporting(scenario: Scenario) -> dict[str, tuple[Composed, Provider]]:
    """Return the resources whose status is for a provider to write: all but the XRs that are reconciled."""
    return {
        name: (each, provider_of(scenario, parent.pipeline))
        for name, each in scenario.composed().items()
        if (parent := scenario.latest.get(each.xr_path)) and parent.pipeline
        if name in scenario.stubs or (*each.xr_path, each.key) not in scenario.latest
    }


def make_ready(scenario: Scenario, but: Collection[str] = ()) -> None:
    for name, (each, provider) in reporting(scenario).items():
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
