"""The process that evaluates: reads lists of jobs, and writes a result for each."""

import pickle
import re
import resource
import signal
import sys
from contextlib import suppress
from functools import lru_cache

from function.common.units import format_size
from function.schemas.cel.jobs import CPU_SECONDS, MEMORY, Compilation, Computation, RuleResult, Search
from function.schemas.cel.library import compiled
from function.schemas.checks import patterns

_STATUS = re.compile(
    r"^[A-Z_]+: (ERROR: <input>:\d+:\d+: )?| \(in container ''\)| \[[A-Z_]+\]$| not found in struct '.*'"
)
_NEWER = re.compile(r"undeclared reference to '(?:first|last|unwrap|unwrapOpt|includes|isMask)'")  # In Kubernetes only.
_compiled = lru_cache(maxsize=4096)(compiled)


def main() -> None:
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    with suppress(EOFError):
        while jobs := pickle.load(sys.stdin.buffer):
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # The signal ends this process, wherever it is.
            for job in jobs:
                sys.stdout.buffer.write(pickle.dumps(_result(job)))
                sys.stdout.buffer.flush()
            signal.setitimer(signal.ITIMER_PROF, 0)


def _result(job: Computation) -> RuleResult:
    try:
        if isinstance(job, Search):
            return RuleResult("value", patterns.matches(*job))
        if isinstance(job, Compilation):
            return _compilation(job)
        value = _compiled(job.text).eval(data=job.variables)
    except MemoryError:
        return RuleResult("stopped", f"it took more than {format_size(MEMORY)} of memory")
    except RuntimeError as error:
        if "Iteration budget exceeded" in str(error):
            return RuleResult("unchecked", "it was stopped at the limit of 10,000 iterations")
        return RuleResult("unchecked", f"it cannot be compiled here: {_reason(str(error))}")
    match value.type().name():
        case "BOOL" | "STRING":
            return RuleResult("value", value.value())
        case "ERROR":
            return RuleResult("error", _reason(value.value()))
    return RuleResult("unchecked", "its result is not a boolean")


def _compilation(job: Compilation) -> RuleResult:
    from function.schemas.cel import cost, typed  # Only an XRD that is judged needs them.

    try:
        found = typed.result_type(job)
    except RuntimeError as error:
        return RuleResult("unchecked" if _NEWER.search(str(error)) else "error", _reason(str(error)))
    if found not in (job.wanted, "dyn"):
        return RuleResult("error", f"it must evaluate to a {job.wanted}")
    return RuleResult("value", cost.estimate(job.text, job.schema))


def _reason(message: str) -> str:
    return _STATUS.sub("", message.partition("\n")[0]).replace("Key not found in map : ", "no such key: ")
