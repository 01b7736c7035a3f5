"""Ends a call that passes its deadline or a limit, with a message that says which."""

import signal
import time
from dataclasses import dataclass, field

from function.call.options import CallOptions
from function.common.errors import FunctionError, TransientError
from function.common.units import format_duration, format_size
from function.settings.engine import EngineSettings

TICK = 0.05  # Seconds between looks at a caller and a process while waiting.
_TICK_EACH = 0.005
_LONGEST_TICK = 1.0


def check_caller(options: CallOptions, activity: str) -> None:
    if options.remaining() <= 0:
        raise TransientError(f"the caller's deadline passed while {activity}")
    if not options.wanted():
        raise TransientError(f"the call was cancelled while {activity}")


def patience(options: CallOptions, crowd: int = 1) -> float:
    """Return how long to wait before looking at the caller again. A crowd looks seldom, or it would do little else."""
    return max(min(max(TICK, min(crowd * _TICK_EACH, _LONGEST_TICK)), options.remaining()), 0.001)


@dataclass(frozen=True)
class Limits:
    """The limits on one job, whose time starts when this is made."""

    settings: EngineSettings
    options: CallOptions
    started: float = field(default_factory=time.monotonic)

    def check(self, pid: int | None) -> None:
        self._check_time("the program")
        check_caller(self.options, "the program was running")
        if pid and not self.settings.forks and resident(pid) > self.settings.memory_limit:
            raise self.death(-signal.SIGABRT)

    def check_composing(self) -> None:
        """Raise if the work on a program's items must stop. It has the same time again as the program."""
        self._check_time("composing the program's items")
        check_caller(self.options, "the program's items were being composed")

    def _check_time(self, what: str) -> None:
        if time.monotonic() - self.started >= self.settings.timeout:
            limit = format_duration(self.settings.timeout)
            raise TransientError(f"{what} timed out: it passed the time limit of {limit} (--timeout)", kind="limit")

    def death(self, status: int | None) -> FunctionError:
        """Explain a process that ended without an answer."""
        if status == -signal.SIGABRT:  # What Rust does when an allocation fails.
            limit = format_size(self.settings.memory_limit)
            return FunctionError(
                f"the program ran out of memory: the memory limit is {limit} (--memory-limit)", kind="limit"
            )
        if status in (-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGILL):
            return FunctionError(
                "the program crashed the KCL engine, most likely by runaway recursion (stack overflow)", kind="crash"
            )
        if status and status > 0:
            return TransientError("internal error: the KCL engine's process failed outside the program")
        return TransientError("the KCL engine's process died: it was killed, or the system ran out of memory")


def resident(pid: int) -> int:
    import psutil  # Slow to load, and most commands never come here.

    try:
        return int(psutil.Process(pid).memory_info().rss)
    except psutil.Error:
        return 0
