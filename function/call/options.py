"""What a caller asks of one call, beside the request."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class CallOptions:
    deadline: float = math.inf
    """When the caller stops waiting, on the `time.monotonic` clock."""
    wanted: Callable[[], bool] = lambda: True
    """False once the caller has gone."""
    plain: bool = False
    """Take the plain run, whatever the settings say."""
    memory_limit: int | None = None
    """Lowers the settings' limit, for a plain run."""
    like: str | None = None
    """The function-kcl release to answer as, in place of the settings'. Empty is none."""
    corrected: bool | None = None
    """Whether to remove the engine's known faults from the program. By default, unless it answers as function-kcl."""
    supplied: Mapping[Path, Path] = field(default_factory=dict)
    """Folders in the cache that stand in for local dependencies, by the dependency's real path."""

    def remaining(self) -> float:
        return self.deadline - time.monotonic()


DEFAULT_OPTIONS = CallOptions()
