"""Finds out what each XR's pipeline requires, by running it. Only the program knows, and no cluster records it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from function.call.credentials import REGISTRY_CREDENTIAL
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.builtin.stand_in import StandIn
from function.crossplane.pipelines import Pipeline, composed_type, machinery, parse_pipeline
from function.crossplane.rendered import Observed
from function.fn import Function
from function.objects.kubernetes import Ref, meta, type_of
from function.objects.values import Object, dig
from function.tools.snapshot.recording import RecordingCluster, for_each
from function.workspace.jobs import Job
from function.workspace.projects.layout import PROJECT_FILES, find_project
from function.workspace.runners import Wiring, identify, in_container
from function.workspace.schemas import read_schemas
from function.workspace.snapshots import Snapshot


@dataclass
class _Runnable:
    pipeline: Pipeline
    wiring: Wiring
    failures: dict[Ref, str] = field(default_factory=dict)
    is_unreachable: bool = False


def local_wiring(start: Path | None, schemas: Sequence[Path]) -> Wiring:
    """Return how to run the cluster's pipelines. It has only a project's images, so programs come from a checkout."""
    project = find_project(start or Path())
    if start and not (start.exists() and project):
        raise FunctionError(f"--project: found no {' or '.join(PROJECT_FILES)} at or above {start}")
    read_schemas(schemas)  # A wrong path is an error now, and not a warning for each pipeline.
    return Wiring(project=project, schemas=schemas, as_deployed=True)


def record_requirements(xrs: Sequence[Ref], recording: RecordingCluster, function: Function, wiring: Wiring) -> None:
    so_far = Snapshot("the cluster", recording.objects, recording.coverage)
    wiring = replace(wiring, functions=so_far.functions, programs=dict(function.settings.sources.replacements))
    definitions = {(each["kind"], meta(each, "name")): each for each in (*so_far.compositions, *so_far.revisions)}
    runnables: dict[tuple[str, str], _Runnable | None] = {}
    work: list[tuple[Ref, _Runnable]] = []
    for ref in xrs:
        for key in _pipelines_of(recording.objects.get(ref) or {}, definitions):
            if key not in runnables:
                runnables[key] = _runnable(definitions[key], wiring, function, recording)
            if runnable := runnables[key]:
                work.append((ref, runnable))

    def run(item: tuple[Ref, _Runnable]) -> None:
        (ref, runnable), redact = item, recording.redactor.redacted
        state = so_far.state(recording.objects.get(ref) or {})
        redacted = Observed(redact(state.xr), redact(state.composed), state.legacy)
        try:
            if not runnable.is_unreachable:
                job = Job(runnable.pipeline, runnable.wiring, redacted, recording)
                job.run(function)
        except FunctionError as error:
            if recording.fault:
                raise recording.fault from None
            runnable.failures[ref] = str(error)
            runnable.is_unreachable = error.kind == "outage"  # Each XR would wait for it anew.

    for_each(run, work, "pipelines run")
    for (kind, name), runnable in runnables.items():
        if runnable and runnable.failures:
            first = min(runnable.failures, key=str)
            others = f" and {len(runnable.failures) - 1:,} more" if len(runnable.failures) > 1 else ""
            recording.warn(
                f"the {kind} {quoted(name)} fails here for {first}{others}, so what it "
                f"requires may be missing: {runnable.failures[first]}"
            )


def _pipelines_of(xr: Object, definitions: dict[tuple[str, str], Object]) -> Iterator[tuple[str, str]]:
    """Yield the XR's Composition, and its revision if that differs. Until Crossplane has chosen, it may be any."""
    name, revision = (str(machinery(xr, ref, "name") or "") for ref in ("compositionRef", "compositionRevisionRef"))
    composition, pinned = ("Composition", name), ("CompositionRevision", revision)
    if not name:
        yield from (
            key for key, it in definitions.items() if key[0] == "Composition" and composed_type(it) == type_of(xr)
        )
    elif composition in definitions:
        yield composition
    if pinned in definitions and _steps(definitions[pinned]) != _steps(definitions.get(composition)):
        yield pinned


def _steps(definition: Object | None) -> object:
    return dig(definition, "spec", "pipeline")


def _runnable(definition: Object, wiring: Wiring, function: Function, recording: RecordingCluster) -> _Runnable | None:
    try:
        pipeline = parse_pipeline(definition, f"{definition['kind']} {quoted(meta(definition, 'name'))}")
    except FunctionError as error:
        recording.warn(str(error))
        return None
    stand_ins = {}
    for step in pipeline.steps:
        try:
            can_run, why = bool(identify(step, wiring) or in_container(step, wiring, function)), ""
        except FunctionError as error:
            can_run, why = False, f": {error}"
        if not can_run:
            stand_ins[step.step] = StandIn()
            name = quoted(step.function_ref.name)
            recording.warn(f"the function {name} cannot run here, so what it requires is not recorded{why}")
        logins = (each.secret_ref for each in step.credentials if each.name == REGISTRY_CREDENTIAL)
        recording.logins |= {Ref.to("v1", "Secret", each.namespace, each.name) for each in logins if each}
    return _Runnable(pipeline, replace(wiring, stand_ins=stand_ins))
