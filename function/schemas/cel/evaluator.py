"""Runs CEL expressions, and long searches, in one process that is kept for the next.

The library cannot be interrupted, has no limit on memory, and leaks the arguments of each function that we add to it.
"""

import atexit
import hashlib
import os
import pickle
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from cachetools import LRUCache

from function.schemas.cel.jobs import CPU_SECONDS, Computation, RuleResult

_START = "import sys; sys.path[:] = sys.argv[1:]; from function.schemas.cel.worker import main; main()"
_LIFETIME = 32 * 2**20  # Bytes of jobs, after which the process is replaced.
_REMEMBERED = 1024  # Requests. The objects of a kind tend to give its rules the same few values.


def evaluate(jobs: Sequence[Computation]) -> list[RuleResult]:
    """Return a result for each job. Those after one that is stopped are not run."""
    if not jobs:
        return []
    results = _evaluator(os.getpid()).run(jobs)
    return results + [RuleResult("unchecked", "an earlier rule was stopped")] * (len(jobs) - len(results))


class _Evaluator:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: Popen[bytes] | None = None
        self._sent = 0
        self._known: LRUCache[bytes, list[RuleResult]] = LRUCache(_REMEMBERED)

    def run(self, jobs: Sequence[Computation]) -> list[RuleResult]:
        request = pickle.dumps(jobs)
        digest = hashlib.sha256(request).digest()
        with self._lock:
            if known := self._known.get(digest):
                return known
            if self._process and (self._sent > _LIFETIME or self._process.poll() is not None):
                self.close()
            results: list[RuleResult] = []
            try:
                self._exchange(request, len(jobs), results)
            except (EOFError, OSError, pickle.UnpicklingError):
                if self.close() == -signal.SIGPROF:
                    results.append(RuleResult("stopped", f"it ran for more than {CPU_SECONDS} s"))
                else:
                    failed = RuleResult("unchecked", "the process that evaluates it failed")
                    results += [failed] * (len(jobs) - len(results))
            finally:
                if len(results) < len(jobs):  # As after Ctrl-C: what is left would answer the next request.
                    self.close()
            if all(result.kind in ("value", "error") for result in results):  # The others may be down to chance.
                self._known[digest] = results
            return results

    def _exchange(self, request: bytes, count: int, results: list[RuleResult]) -> None:
        if self._process is None:
            folders = [str(Path(__file__).parents[3]), *filter(None, sys.path)]
            command = [sys.executable, "-I", "-S", "-c", _START, *folders]
            self._process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, process_group=0)
        assert self._process.stdin and self._process.stdout
        self._sent += len(request)
        self._process.stdin.write(request)
        self._process.stdin.flush()
        while len(results) < count and not (results and results[-1].kind == "stopped"):
            results.append(pickle.load(self._process.stdout))

    def close(self) -> int | None:
        """End the process, and return its exit status."""
        process, self._process, self._sent = self._process, None, 0
        if process is None:
            return None
        with suppress(OSError), process:
            process.kill()
        return process.wait()


@cache
def _evaluator(pid: int) -> _Evaluator:
    """Each process has its own, so that a fork does not read its parent's answers."""
    evaluator = _Evaluator()
    atexit.register(lambda: os.getpid() == pid and evaluator.close())
    return evaluator
