"""Runs a few answered calls again on the plain path, since a wrong shortcut would delete infrastructure in silence."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import structlog
from cachetools import LRUCache
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.caller import Call
from function.common.errors import TransientError
from function.common.wording import listed
from function.engine.processes import capacity
from function.fn import Function
from function.parity.differences import between
from function.server.telemetry import logs, metrics

log = structlog.get_logger()

_MOST_REMEMBERED = 4096
_REST = 100  # After a check, rest this many times as long, so that checks take a hundredth of one CPU at most.
_NEVER_AGAIN = float("inf")


class _Sample(NamedTuple):
    req: pb.RunFunctionRequest
    rsp: pb.RunFunctionResponse
    call: Call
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

    def offer(self, req: pb.RunFunctionRequest, rsp: pb.RunFunctionResponse, call: Call) -> None:
        if not call.program or call.plain or call.way == "none" or _is_by_chance(call):
            return
        with self._lock:
            rank = self._checked.get(call.program.entries, 0), random.random()
            if rank[0] != _NEVER_AGAIN and (not self._sample or rank < self._sample.rank):
                self._sample = _Sample(req, rsp, call, rank)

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
            if not sample or not (program := sample.call.program):
                return
            self._checked[program.entries] = time.monotonic()
        logs.current_request.set(sample.req)
        plain, call = self._run(sample.req, plain=True)
        # Pruning leaves out what nothing uses, and so also a mistake in it. That difference is allowed.
        kind = call.failure and call.failure.kind
        if plain == sample.rsp:
            self._counts["same"] += 1
        elif kind == "compile" or _is_by_chance(call) or call.program != program or not self._repeats(sample, plain):
            self._counts["skipped"] += 1
            if kind == "limit":
                with self._lock:
                    self._checked[program.entries] = _NEVER_AGAIN
        else:
            self._function.distrust(program)
            self._counts["different"] += 1
            log.error(
                "a shortcut gave another answer than the plain run, so this program now takes none; please report this",
                way=sample.call.way,
                differences=_described(plain, sample.rsp),
            )
        logs.current_request.set(None)

    def stats(self) -> dict[str, float]:
        return {
            "self_checks_total": self._counts["same"] + self._counts["different"],
            "self_checks_skipped_total": self._counts["skipped"],
            "self_check_differences_total": self._counts["different"],
        }

    def _repeats(self, sample: _Sample, plain: pb.RunFunctionResponse) -> bool:
        """Rule out the clock, chance and an edit: in turn, each path must give its own answer again, twice."""
        turns = [(False, sample.rsp), (True, plain)] * 2
        return all(self._run(sample.req, plain=is_plain)[0] == before for is_plain, before in turns)

    def _run(self, req: pb.RunFunctionRequest, *, plain: bool) -> tuple[pb.RunFunctionResponse, Call]:
        call = Call(wanted=self._wanted, on_print=lambda _: None)
        if plain:
            call = replace(call, plain=True, memory_limit=_spare_memory())
        return self._function.run(req, call), call


def _is_by_chance(call: Call) -> bool:
    return isinstance(call.failure, TransientError) or bool(call.failure and call.failure.kind == "limit")


def _spare_memory() -> int | None:
    """A whole package may take far more than the part in use, and Kubernetes kills the container at its limit."""
    limit = capacity.memory()
    return limit and max((limit - metrics.memory(metrics.family())) // 2, 1)


def _described(plain: pb.RunFunctionResponse, served: pb.RunFunctionResponse) -> str:
    """Name no value, since this goes to the log."""
    fields = (field.name for field in plain.DESCRIPTOR.fields)
    others = [
        f"{name} differs" for name in fields if name != "desired" and getattr(plain, name) != getattr(served, name)
    ]
    return listed([*between(plain, served), *others], "; ")
