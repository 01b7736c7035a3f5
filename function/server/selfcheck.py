"""Runs a few answered calls again on the plain path, since a wrong shortcut would delete infrastructure in silence."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import structlog
from cachetools import LRUCache
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.options import CallOptions
from function.call.program import Program
from function.common.errors import TransientError
from function.common.wording import listed
from function.engine.processes import capacity
from function.fn import Function
from function.outcome import Outcome
from function.parity.differences import between
from function.server.telemetry import logs, metrics

log = structlog.get_logger()

_MOST_REMEMBERED = 4096
_REST = 100  # After a check, rest this many times as long, so that checks take a hundredth of one CPU at most.
_NEVER_AGAIN = float("inf")


class _Sample(NamedTuple):
    outcome: Outcome
    rank: tuple[float, float]
    """The lowest wins: the program that has waited longest, and any of its calls."""


class SelfCheck:
    def __init__(self, function: Function, wanted: Callable[[], bool] = lambda: True) -> None:
        """A check is given up when `wanted` turns false."""
        self._function, self._wanted = function, wanted
        self._lock = threading.Lock()
        self._checked = LRUCache[object, float](_MOST_REMEMBERED)
        self._sample: _Sample | None = None
        self._counts: Counter[str] = Counter()

    def offer(self, outcome: Outcome) -> None:
        program = outcome.execution.program
        if not program or outcome.execution.mode == "none" or _is_by_chance(outcome):
            return
        with self._lock:
            rank = self._checked.get(program.entries, 0), random.random()
            if rank[0] != _NEVER_AGAIN and (not self._sample or rank < self._sample.rank):
                self._sample = _Sample(outcome, rank)

    def keep_checking(self, interval: float, stopped: threading.Event, is_idle: Callable[[], bool]) -> None:
        rest = interval
        while not stopped.wait(rest):
            started, rest = time.monotonic(), min(interval, 1)
            if self._sample and is_idle():
                self.check()
                rest = max(interval, min(_REST * (time.monotonic() - started), 10 * interval))

    def check(self) -> None:
        """Check the sample, if there is one."""
        with self._lock:
            sample, self._sample = self._sample, None
            if not sample or not (program := sample.outcome.execution.program):
                return
            self._checked[program.entries] = time.monotonic()
        served = sample.outcome
        logs.current_request.set(served.request)
        plain = self._run(served.request, plain=True)
        # Pruning leaves out what nothing uses, and so also a mistake in it. That difference is allowed.
        kind = plain.failure and plain.failure.kind
        is_comparable = kind != "compile" and not _is_by_chance(plain) and plain.execution.program == program
        if plain.response == served.response:
            self._counts["same"] += 1
        elif not is_comparable or not self._repeats(served, plain):
            self._counts["skipped"] += 1
            if kind == "limit":
                self._never_check(program)
        else:
            self._function.executor.distrust(program)
            self._never_check(program)
            self._counts["different"] += 1
            log.error(
                "a shortcut gave another answer than the plain run, so this program now takes none; please report this",
                way=served.execution.mode,
                differences=_described(plain.response, served.response),
            )
        logs.current_request.set(None)

    def _never_check(self, program: Program) -> None:
        with self._lock:
            self._checked[program.entries] = _NEVER_AGAIN

    def stats(self) -> dict[str, float]:
        return {
            "self_checks_total": self._counts["same"] + self._counts["different"],
            "self_checks_skipped_total": self._counts["skipped"],
            "self_check_differences_total": self._counts["different"],
        }

    def _repeats(self, served: Outcome, plain: Outcome) -> bool:
        """Rule out the clock, chance and an edit: in turn, each path must give its own answer again, twice."""
        turns = [(False, served), (True, plain)] * 2
        return all(self._run(served.request, plain=is_plain).response == it.response for is_plain, it in turns)

    def _run(self, req: pb.RunFunctionRequest, *, plain: bool) -> Outcome:
        limit = _spare_memory() if plain else None
        return self._function.run(req, CallOptions(wanted=self._wanted, plain=plain, memory_limit=limit))


def _is_by_chance(outcome: Outcome) -> bool:
    return isinstance(outcome.failure, TransientError) or bool(outcome.failure and outcome.failure.kind == "limit")


def _spare_memory() -> int | None:
    """Return the limit for a plain run, which may take far more than a shortcut and get the container killed."""
    limit = capacity.memory()
    return limit and max((limit - metrics.memory(metrics.family())) // 2, 1)


def _described(plain: pb.RunFunctionResponse, served: pb.RunFunctionResponse) -> str:
    """Say where the two differ. It names no value, since it goes to the log."""
    fields = (field.name for field in plain.DESCRIPTOR.fields)
    others = [
        f"{name} differs" for name in fields if name != "desired" and getattr(plain, name) != getattr(served, name)
    ]
    return listed([*between(plain, served), *others], "; ")
