"""Says why a recorded call no longer desired a live resource."""

from collections.abc import Iterator, Sequence

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.common.wording import quoted
from function.compose.aliases import program_key
from function.crossplane.rendered import Observed
from function.crossplane.revisions import Compositions
from function.crossplane.world import Store
from function.explanation.absences import why_absent
from function.explanation.answers import Absence
from function.explanation.explainer import Explainer
from function.explanation.text import of_absence
from function.fn import Function
from function.objects import structs
from function.objects.kubernetes import Ref
from function.outcome import Outcome
from function.schemas.catalogue import Catalogue
from function.simulator.platform import Platform
from function.simulator.simulation import Simulation
from function.simulator.store import ObjectStore
from function.simulator.trace import Reconcile, StepCall
from function.tools.replay.subjects import ReplayedStep
from function.workspace.functions import LocalFunctions
from function.workspace.jobs import KnownKinds


def absences(keys: Sequence[str], subject: ReplayedStep, outcome: Outcome, function: Function) -> dict[str, Absence]:
    """Explain those of Crossplane's keys that the answer lacks. The result has the program's keys."""
    req, steps = outcome.request, subject.pipeline.steps
    xr = structs.to_dict(req.observed.composite.resource)
    live = {key: structs.to_dict(each.resource) for key, each in req.observed.resources.items()}
    known_as = {key: program_key(key, each) for key, each in live.items()}
    earlier = [StepCall(each.step, pb.RunFunctionRequest(), None, 0, None) for each in steps[: subject.index]]
    reconcile = Reconcile(
        Ref.of(xr),
        observed=Observed(xr, {known_as[key]: each for key, each in live.items()}),
        pipeline=subject.pipeline,
        steps=[*earlier, StepCall(steps[subject.index].step, req, outcome.response, 0, outcome)],
    )
    functions = LocalFunctions(function, lambda _: subject.wiring)
    nothing = ObjectStore(Platform([Catalogue()], Compositions([], [])), Store((), KnownKinds(Catalogue())))
    explained = Explainer(Simulation(nothing, functions)).of(reconcile)
    absent = (known_as.get(key, key) for key in keys if key not in outcome.response.desired.resources)
    return {key: why_absent(explained, key) for key in absent}


def reasons(found: dict[str, Absence]) -> Iterator[str]:
    for key, absence in found.items():
        yield f"Why {quoted(key)} is dropped:"
        yield from (f"  {line}" for line in of_absence(absence))
