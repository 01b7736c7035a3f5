"""Says why a recorded call no longer desired a live resource."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.recording import read_recording
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.compose.aliases import program_key
from function.crossplane.rendered import Observed
from function.crossplane.revisions import Compositions
from function.crossplane.world import Store
from function.explanation.absences import why_absent
from function.explanation.answers import Absence
from function.explanation.explainer import Explainer
from function.fn import Function
from function.objects import structs
from function.objects.kubernetes import Ref
from function.outcome import Outcome
from function.reports.explanation import of_absence
from function.schemas.catalogue import Catalogue
from function.settings import Settings
from function.simulator.platform import Platform
from function.simulator.simulation import Simulation
from function.simulator.store import ObjectStore
from function.simulator.trace import Reconcile, StepCall
from function.tools.replay.running import as_recorded, run_again
from function.tools.replay.steps import ReplayedStep, from_recording
from function.workspace.functions import LocalFunctions


def absences(keys: Sequence[str], step: ReplayedStep, outcome: Outcome, function: Function) -> dict[str, Absence]:
    """Explain those of Crossplane's keys that the answer lacks. The result has the program's keys."""
    req, steps = outcome.request, step.pipeline.steps
    xr = structs.to_dict(req.observed.composite.resource)
    live = {key: structs.to_dict(each.resource) for key, each in req.observed.resources.items()}
    known_as = {key: program_key(key, each) for key, each in live.items()}
    earlier = [StepCall(each.step, pb.RunFunctionRequest(), None, None) for each in steps[: step.index]]
    reconcile = Reconcile(
        Ref.of(xr),
        observed=Observed(xr, {known_as[key]: each for key, each in live.items()}),
        pipeline=step.pipeline,
        steps=[*earlier, StepCall(steps[step.index].step, req, outcome.response, outcome)],
    )
    functions = LocalFunctions(function, lambda _: step.wiring)
    nothing = ObjectStore(Platform([Catalogue()], Compositions([], [])), Store((), Catalogue()))
    explained = Explainer(Simulation(nothing, functions)).of(reconcile)
    absent = (known_as.get(key, key) for key in keys if key not in outcome.response.desired.resources)
    return {key: why_absent(explained, key) for key in absent}


def explain_recording(file: Path, key: str | None, settings: Settings) -> dict[str, Absence]:
    """Explain one key that a recorded call did not desire, or else all that it dropped."""
    recording = read_recording(file)
    if not (keys := [key] if key else recording.dropped):
        raise FunctionError(f"{file}: the call dropped no resource; `function-kcl replay` shows its failure")
    with tempfile.TemporaryDirectory() as folder:
        step = from_recording(recording, Path(folder).resolve(), None)
        step, settings = as_recorded(recording, step, settings, "")
        with Function(settings) as function:
            replayed = run_again(recording, step, function, lambda _: None)
            if not replayed.outcome:
                raise FunctionError(f"{file}: the call fails here: {replayed.located}")
            if not (found := absences(keys, step, replayed.outcome, function)):
                raise FunctionError(f"{file}: the call desires {listed(map(quoted, keys))} here")
            return found


def reasons(found: dict[str, Absence]) -> Iterator[str]:
    for key, absence in found.items():
        yield f"Why {quoted(key)} is dropped:"
        yield from (f"  {line}" for line in of_absence(absence))
