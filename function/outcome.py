"""What one call of the function came to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.options import DEFAULT_OPTIONS, CallOptions
from function.common.errors import FunctionError
from function.engine.execution import Execution
from function.objects.values import Object


@dataclass(frozen=True)
class Outcome:
    request: pb.RunFunctionRequest
    response: pb.RunFunctionResponse
    options: CallOptions = DEFAULT_OPTIONS
    failure: FunctionError | None = None
    """What the response's fatal result was made from."""
    executions: tuple[Execution, ...] = ()
    """A program runs again if its items show that it knows a resource by another key."""
    held: Mapping[str, Object] = field(default_factory=dict)
    """By key, the resources that wait for others, and so are not in the response."""
    engine_fault: FunctionError | None = None
    """Where function-kcl's answer, which this is, is wrong. Only a tool that audits the call fills it in."""
    differences: Sequence[str] = ()
    """How function-kcl's answer would differ from this one. Only a tool that compares them fills it in."""
    source_map: Any = None
    """Where the step is written (workspace/source_map.py). Only a tool that reads it from files fills it in."""

    @property
    def execution(self) -> Execution:
        """The run of the program that the response was composed from."""
        return self.executions[-1] if self.executions else Execution()

    @property
    def printed(self) -> str:
        return self.execution.printed
