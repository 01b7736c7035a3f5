"""Keeps each call of a step, for the trace, and each object that a pipeline reads, to know when to run it again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.crossplane.pipelines import Pipeline
from function.crossplane.steps import Runner
from function.crossplane.world import Overlay, Selector
from function.objects.values import Object
from function.outcome import Outcome
from function.simulator.platform import Functions
from function.simulator.trace import StepCall


def recorded(functions: Functions, pipeline: Pipeline, into: list[StepCall]) -> list[Runner]:
    outcomes: list[Outcome] = []

    def recording(step: str, runner: Runner) -> Runner:
        def run(req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
            rsp = None
            try:
                return (rsp := runner(req))
            finally:
                into.append(StepCall(step, req, rsp, outcomes.pop() if outcomes else None))

        return run

    runners = functions.runners(pipeline, outcomes.append)
    return [recording(step.step, runner) for step, runner in zip(pipeline.steps, runners, strict=True)]


@dataclass
class RecordingWorld(Overlay):
    """A `World` that notes what is read through it."""

    reads: list[tuple[Selector, Sequence[Object]]] = field(default_factory=list)

    def select(self, selector: Selector) -> Sequence[Object]:
        self.reads.append((selector, found := self.world.select(selector)))
        return found
