"""Keeps each call of a step, for the trace, and each object that a pipeline reads, to know when to run it again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.crossplane.pipelines import Pipeline
from function.crossplane.steps import Runner
from function.crossplane.world import Selector, World
from function.objects.values import Object
from function.outcome import Outcome
from function.simulator.platform import Functions
from function.simulator.trace import StepCall


def recorded(functions: Functions, pipeline: Pipeline, into: list[StepCall]) -> list[Runner]:
    outcomes: list[Outcome] = []

    def recording(step: str, runner: Runner) -> Runner:
        def run(req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
            started, rsp = time.perf_counter(), None
            try:
                return (rsp := runner(req))
            finally:
                into.append(
                    StepCall(step, req, rsp, time.perf_counter() - started, outcomes.pop() if outcomes else None)
                )

        return run

    runners = functions.runners(pipeline, outcomes.append)
    return [recording(step.step, runner) for step, runner in zip(pipeline.steps, runners, strict=True)]


@dataclass
class RecordingWorld:
    """A `World` that notes what is read through it."""

    world: World
    reads: list[tuple[Selector, Sequence[Object]]] = field(default_factory=list)

    def select(self, selector: Selector) -> Sequence[Object]:
        self.reads.append((selector, found := self.world.select(selector)))
        return found

    def schema(self, api_version: str, kind: str) -> Object | None:
        return self.world.schema(api_version, kind)

    def namespaced(self, api_version: str, kind: str) -> bool:
        return self.world.namespaced(api_version, kind)
