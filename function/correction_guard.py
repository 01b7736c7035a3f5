"""A correction never deletes: a resource may be live only because of the engine's fault that was corrected."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import replace

from cachetools import LRUCache
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.options import CallOptions
from function.common.errors import FunctionError, TransientError
from function.common.wording import listed, quoted
from function.engine.diagnostics import listed_corrections
from function.executor import Executor
from function.objects.structs import fields_at
from function.outcome import Outcome

_MOST_RESULTS = 8192  # About as many as the result cache holds by default.


class CorrectionGuard:
    def __init__(self, executor: Executor, answer: Callable[[pb.RunFunctionRequest, CallOptions], Outcome]) -> None:
        self._executor, self._answer = executor, answer
        self._lock = threading.Lock()
        # A step seems to drop every resource that a later step composes, and would otherwise answer twice in each call.
        self._unaffected = LRUCache[Hashable, bool](_MOST_RESULTS)

    def check(self, outcome: Outcome) -> None:
        """Raise if the answer drops an observed resource that the program, as it is written, keeps."""
        req, output = outcome.request, outcome.execution.output
        if outcome.failure or not output or not output.corrections:
            return
        observed, desired = req.observed.resources, outcome.response.desired.resources
        missing = (key for key in observed if key not in desired)
        dropped = [key for key in missing if "deletionTimestamp" not in fields_at(observed[key].resource, "metadata")]
        if not dropped or self._is_unaffected(outcome):
            return
        other = self._answer(req, replace(outcome.options, corrected=False))
        if isinstance(other.failure, TransientError):
            raise other.failure
        self._remember(outcome, other)
        if kept := sorted(key for key in dropped if not other.failure and key in other.response.desired.resources):
            raise FunctionError(
                f"{listed(map(quoted, kept))} would be deleted only because the function corrects a fault of KCL (",
                *listed_corrections(output.corrections),
                "). To keep it, have the program compose it, or move it to its new key with krm.kcl.dev/moved-from. "
                "To let it go, delete it yourself. To answer as function-kcl does, set --like",
                kind="protected",
                key=kept[0],
            )

    def _is_unaffected(self, outcome: Outcome) -> bool:
        with self._lock:
            return self._unaffected.get(self._cached_result(outcome), False)

    def _remember(self, ours: Outcome, other: Outcome) -> None:
        """Note that the corrections do not affect a cached result, if both programs read the same and gave the same."""
        mine, theirs = ours.execution.output, other.execution.output
        if not (mine and theirs and (key := self._cached_result(ours)) and self._cached_result(other)):
            return
        reads = (self._executor.reads(each.request, each.options) for each in (ours, other))
        if mine.documents() == theirs.documents() and next(reads) == next(reads):
            with self._lock:
                self._unaffected[key] = True

    def _cached_result(self, outcome: Outcome) -> Hashable:
        execution, parsed = outcome.execution, self._executor.parse(outcome.request)
        if len(outcome.executions) != 1 or execution.mode != "cached" or not execution.output:
            return None
        return parsed.token, execution.output.identity(parsed.input.spec.target), outcome.options.like
