"""What a simulation did, as values. Every tool is a view of these."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.errors import FunctionError
from function.crossplane.errors import PipelineError
from function.crossplane.pipelines import Pipeline
from function.crossplane.rendered import Observed, Rendered
from function.objects.kubernetes import Ref
from function.objects.values import Object
from function.outcome import Outcome
from function.simulator.changes import Change
from function.simulator.diagnostics import Diagnostic


@dataclass(frozen=True)
class StepCall:
    """One call of a step's function. A step is called again until its requirements are answered."""

    step: str
    request: fnv1.RunFunctionRequest
    response: fnv1.RunFunctionResponse | None
    """None if the call failed."""
    outcome: Outcome | None
    """How it went, if it was a call of KCL."""


@dataclass
class Reconcile:
    """One reconcile of an XR, or one run of an Operation."""

    ref: Ref
    path: tuple[str, ...] = ()
    """The keys that lead to the XR from the outermost one."""
    observed: Observed | None = None
    pipeline: Pipeline | None = None
    rendered: Rendered | None = None
    """What the pipeline gave, whether or not the API server took it."""
    failure: PipelineError | None = None
    """Why Crossplane would fail this reconcile."""
    error: FunctionError | None = None
    """Why it could not be simulated, which says nothing of the cluster."""
    steps: list[StepCall] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def held(self) -> dict[str, Object]:
        """By key, the resources that wait for others. Of a step that was called again, the last answer counts."""
        outcomes = {each.step: each.outcome for each in self.steps if each.outcome}
        return {key: resource for outcome in outcomes.values() for key, resource in outcome.held.items()}


@dataclass(frozen=True)
class Trace:
    reconciles: Sequence[Reconcile]
    changes: Sequence[Change]
    """Those of the reconciles and those of Kubernetes' garbage collector, in order."""
    converged: bool
    """Whether the last attempt to settle ended because nothing changed any more."""
