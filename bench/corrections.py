"""Measures calls of programs that are rewritten against the same programs as written. See docs/evidence.md."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from crossplane.function.proto.v1 import run_function_pb2 as pb

from bench import family, public, schemas, workloads
from bench.workloads import Workload
from function.call.options import CallOptions
from function.fn import Function
from function.settings import Settings
from function.settings.sources import SourceSettings
from tests.server.running import request

_STARTS = 5  # Each has an empty cache, and gives one first call.
_WARM = 4  # From this call on, both programs are parked and their results cached.
_CALLS = 30  # Warm ones, after each start.
_TARGET = 0.05


@dataclass
class Side:
    function: Function
    corrected: bool
    workers: set[psutil.Process]
    own_cpu: float = 0
    is_rewritten: bool = False

    def seconds(self, requests: list[bytes]) -> float:
        started, cpu = time.perf_counter(), time.process_time()
        for each in requests:
            outcome = self.function.run(pb.RunFunctionRequest.FromString(each), CallOptions(corrected=self.corrected))
            assert not outcome.failure, outcome.failure
            self.is_rewritten |= bool(outcome.execution.output.corrections)
        self.own_cpu += time.process_time() - cpu
        return time.perf_counter() - started

    def cpu_seconds(self) -> float:
        return self.own_cpu + sum(map(family.cpu_seconds, self.workers))


@contextmanager
def started(workload: Workload, *, corrected: bool) -> Iterator[Side]:
    others = set(psutil.Process().children())
    with tempfile.TemporaryDirectory() as cache:
        sources = SourceSettings(cache_dir=Path(cache), replacements=workload.replaced)
        with Function(Settings(sources=sources)) as function:
            function.run(request("items = []"))  # Starts the engine.
            yield Side(function, corrected, set(psutil.Process().children()) - others)


def row(workload: Workload) -> None:
    """The sides take turns call by call, and each goes first half of the time."""
    first, warm, cpu = ([], []), ([], []), [0.0, 0.0]
    for start in range(_STARTS):
        with started(workload, corrected=False) as written, started(workload, corrected=True) as corrected:
            sides = list(enumerate((written, corrected)))
            for index, side in sides[:: (-1) ** start]:
                first[index].append(side.seconds(workload.requests(0)))
                for call in range(1, _WARM):
                    side.seconds(workload.requests(call))
            if not corrected.is_rewritten:
                print(f"| {workload.name} | not rewritten | | | | | |", flush=True)
                return
            before = [side.cpu_seconds() for _, side in sides]
            for call in range(_WARM, _WARM + _CALLS):
                requests = workload.requests(call)
                for index, side in sides[:: (-1) ** call]:
                    warm[index].append(side.seconds(requests))
            cpu = [cpu[index] + side.cpu_seconds() - before[index] for index, side in sides]
    cost = statistics.median(ours / theirs for theirs, ours in zip(*warm, strict=True)) - 1
    cells = [workload.name, f"{statistics.median(warm[0]) * 1000:.1f}", f"{cost:+.0%}{', MISSED' * (cost >= _TARGET)}"]
    cells += [f"{cpu[0] / len(warm[0]) * 1000:.1f}", f"{cpu[1] / cpu[0] - 1:+.0%}"]
    cells += [f"{statistics.median(each) * 1000:.0f}" for each in first]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, help="a folder with clones of public Compositions")
    parser.add_argument("--only", default="", help="only the workloads whose name holds this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"FUNCTION_KCL_CACHE_DIR": f"{scratch}/cache", **public.NO_FETCHING}
        table = workloads.rewritten(schemas.k8s(Path(scratch, "k8s")))
        if arguments.public:
            table += public.compositions(arguments.public.resolve())
        print("| Workload | Warm, as written | Corrected | CPU, as written | Corrected | First call | Corrected |")
        print("|---" + "|--:" * 6 + "|")
        for workload in table:
            if arguments.only in workload.name:
                row(workload)


if __name__ == "__main__":
    main()
