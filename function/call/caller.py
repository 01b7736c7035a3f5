"""What a caller says about one call, beside the request."""

import math
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.program import Program
from function.common.errors import FunctionError, Place
from function.objects.values import Object


@dataclass
class Call:
    deadline: float = math.inf
    """When the caller stops waiting, on the `time.monotonic` clock."""
    wanted: Callable[[], bool] = lambda: True
    """False once the caller has gone."""
    on_print: Callable[[str], None] | None = None
    """Receives what the program printed, also on failure. By default that is logged."""
    plain: bool = False
    """Take the plain run, whatever the settings say."""
    memory_limit: int | None = None
    """Lowers the settings' limit, for a plain run."""
    like: str | None = None
    """The function-kcl release to answer as, in place of the settings'. Empty is none."""
    compare: bool = False
    """Unless it answers as a release of function-kcl, work out `differences`, which takes composing twice."""
    audit: bool = False
    """If it answers as a release of function-kcl, work out `engine_faults`, which may take further runs."""
    corrected: bool | None = None
    """Whether to remove the engine's known faults from the program. By default, unless it answers as function-kcl."""
    supplied: Mapping[Path, Path] = field(default_factory=dict)
    """Folders in the cache that stand in for local dependencies, by the dependency's real path."""
    request: pb.RunFunctionRequest | None = None
    """Set by the function: the request that it answered."""
    program: Program | None = None
    """Set by the function: the program, if it was found."""
    documents: Callable[[], list[Any]] = list
    """Set by the function: gives what the program put out."""
    engine: str = ""
    """Set by the function: the KCL version that the input asks for."""
    differences: list[str] = field(default_factory=list)
    """Set by the function: how its answer differs from function-kcl's, one resource a line."""
    corrections: Sequence[tuple[Place, str]] = ()
    """Set by the function: where the program was rewritten, and why."""
    cached_results: tuple[Hashable, ...] = ()
    """Set by the function: for each run of the program, what identifies its cached result, or None."""
    engine_faults: list[FunctionError] = field(default_factory=list)
    """Set by the function: where function-kcl's answer, which it gave, is wrong."""
    held: dict[str, Object] = field(default_factory=dict)
    """Set by the function: the resources that it holds back, by key."""
    failure: FunctionError | None = None
    """Set by the function: what its fatal result was made from."""
    in_program: bool = False
    """Set by the function: the failure came from fetching or running the program, and not from its input or items."""
    way: str = "none"
    """Set by the function: `cached`, `parked`, `plain`, or `none` when no program ran."""
    why: str = ""
    """Set by the function: the reason for the way."""

    def printed(self, text: str) -> None:
        if text and self.on_print:
            self.on_print(text)

    def remaining(self) -> float:
        return self.deadline - time.monotonic()
