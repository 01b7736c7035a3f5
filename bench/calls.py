"""Measures calls through a real server against the baseline, and checks the answers. See docs/performance.md."""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
from crossplane.function.proto.v1 import run_function_pb2 as pb

from bench import baseline, schemas, workloads
from bench.workloads import Workload
from function.objects import structs
from tests.server.running import RUN_FUNCTION, Server, request, running

_ROUNDS = 15  # The two sides take turns, so that a busy moment slows both.
_CALLS = 20  # Ours, in each round.
_BASELINE_SECONDS = 0.3  # In each round, and at least one call.


def encode(workload: Workload, call: int) -> bytes:
    xr, observed = workload.state(call)
    dependencies = "\n".join(f'{name} = {{ path = "{path}" }}' for name, path in workload.packages.items())
    state = {"composite": {"resource": xr}, "resources": {key: {"resource": each} for key, each in observed.items()}}
    return request(workload.source, spec={"dependencies": dependencies}, observed=state).SerializeToString()


def decode(answer: bytes) -> tuple[dict, dict]:
    rsp = pb.RunFunctionResponse.FromString(answer)
    assert not rsp.results, rsp.results
    resources = {key: structs.to_dict(each.resource) for key, each in rsp.desired.resources.items()}
    return resources, structs.to_dict(rsp.desired.composite.resource).get("status", {})


def processes(server: Server) -> list[psutil.Process]:
    return [top := psutil.Process(server.pid), *top.children(recursive=True)]


def cpu_seconds(server: Server) -> float:
    """Over all processes, those that have ended included."""
    time.sleep(0.1)  # For the last child to be reaped.
    return sum(sum(process.cpu_times()[:4]) for process in processes(server))


def memory(server: Server) -> float:
    """PSS over all processes, in MiB."""
    total = 0
    for process in processes(server):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def compare(workload: Workload) -> dict[str, float]:
    """Return medians in milliseconds, from a fresh server with its default flags."""
    ours, theirs, cpu = [], [], 0.0
    with running() as server:
        send = server.channel.unary_unary(RUN_FUNCTION)
        first, started = encode(workload, -1), time.perf_counter()
        decode(send(first))
        cold = time.perf_counter() - started
        for round in range(_ROUNDS):
            calls = range(round * _CALLS, (round + 1) * _CALLS)
            requests, answers = [encode(workload, call) for call in calls], []
            cpu -= cpu_seconds(server)
            for each in requests:
                started = time.perf_counter()
                answers.append(send(each))
                ours.append(time.perf_counter() - started)
            cpu += cpu_seconds(server)
            decoded, until = list(map(decode, answers)), time.monotonic() + _BASELINE_SECONDS
            for call, answer in zip(calls, decoded, strict=True):
                seconds, *expected = baseline.run(workload, call)
                assert answer == tuple(expected), f"{workload.name}: call {call} differs from the baseline"
                theirs.append(seconds)
                if time.monotonic() > until:
                    break
        return {
            "baseline": statistics.median(theirs) * 1000,
            "ours": statistics.median(ours) * 1000,
            "p99": statistics.quantiles(ours, n=100)[98] * 1000,
            "cpu": cpu / len(ours) * 1000,
            "first": cold * 1000,
            "memory": memory(server),
            "request": len(first) / 1024,
        }


def throughput(workload: Workload, calls: int = 2000, callers: int = 100) -> float:
    requests = [encode(workload, call) for call in range(calls)]
    with running() as server, ThreadPoolExecutor(callers) as pool:
        send = server.channel.unary_unary(RUN_FUNCTION)
        send(encode(workload, -1))
        started = time.perf_counter()
        answers = list(pool.map(send, requests))
        seconds = time.perf_counter() - started
    for call, answer in enumerate(map(decode, answers)):
        assert call % (calls // 4) or answer == baseline.run(workload, call)[1:], f"call {call} differs"
    return calls / seconds


def row(workload: Workload, *, judged: bool) -> None:
    figures = compare(workload)
    ratio = figures["baseline"] / figures["ours"]
    target = f"{workload.target:g}{'' if ratio >= workload.target else ' MISSED'}" if judged else ""
    cells = [f"{figures[name]:.1f}" for name in ("request", "baseline", "ours")]
    cells += [f"{ratio:.1f}", target, *(f"{figures[name]:.1f}" for name in ("p99", "cpu", "first", "memory"))]
    print(f"| {workload.name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--k8s", type=Path, help="a real k8s package, in place of the generated one")
    parser.add_argument("--only", default="", help="measure only the workloads whose name holds this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        k8s = arguments.k8s.resolve() if arguments.k8s else schemas.k8s(Path(scratch, "k8s"))
        table = workloads.table(k8s, schemas.provider(Path(scratch, "models"), 170_000))
        scaled = [workloads.observed_ids(300), *(workloads.observed_ids(count, new_ids=True) for count in (30, 300))]
        print("| Workload | Request KiB | Baseline ms | Ours ms | Ratio | Target ", end="")
        print("| p99 ms | CPU ms | First call ms | PSS MiB |")
        print("|---" * 10 + "|")
        for workload in [*table, *scaled]:
            if arguments.only in workload.name:
                row(workload, judged=workload in table)
        for workload in [] if arguments.only else table:
            print(f"100 callers: {throughput(workload):.0f} calls a second. {workload.name}", flush=True)


if __name__ == "__main__":
    main()
