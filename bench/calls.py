"""Measures calls through a real server against the baseline, and checks the answers. See docs/evidence.md."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as pb

from bench import family, public, schemas, workloads
from bench.baseline import Baseline
from bench.workloads import Replacements, Workload
from function.fn import Function
from function.settings import Settings
from function.settings.engine import EngineSettings
from function.settings.sources import SourceSettings
from tests.server.running import RUN_FUNCTION, Server, running

_SERVERS = 3  # Each has an empty cache, and gives one first call.
_ROUNDS = 3  # On each. The two sides take turns, so that a busy moment slows both.
_CALLS = 20  # Ours, in each round.
_BASELINE_SECONDS = 0.15  # In each round, and at least one call.
_COMPOSITIONS = 200

Send = Callable[[list[bytes]], tuple[float, list[bytes]]]


@contextmanager
def serving(replaced: Replacements = ()) -> Iterator[tuple[Server, Send]]:
    with tempfile.TemporaryDirectory() as cache:
        flags = ["--self-check=0", f"--cache-dir={cache}", *(f"--replace={name}={path}" for name, path in replaced)]
        with running(*flags) as server:
            method = server.channel.unary_unary(RUN_FUNCTION)
            method(b"")  # Connects.

            def send(requests: list[bytes]) -> tuple[float, list[bytes]]:
                started = time.perf_counter()
                answers = list(map(method, requests))
                return time.perf_counter() - started, answers

            yield server, send


def reference(replaced: Replacements = (), *, plain: bool = True) -> Function:
    sources = SourceSettings(replacements=replaced)
    return Function(Settings(engine=EngineSettings(plain=plain), sources=sources))


def check(answers: list[bytes], requests: list[bytes] = (), plain: Function | None = None) -> None:
    """No answer may fail, and with `plain` each must be that function's."""
    responses = list(map(pb.RunFunctionResponse.FromString, answers))
    assert all(each.severity != pb.SEVERITY_FATAL for rsp in responses for each in rsp.results), responses[0].results
    assert any(rsp.desired.resources for rsp in responses)
    assert not plain or responses == [plain.run(pb.RunFunctionRequest.FromString(each)).response for each in requests]


def compare(workload: Workload) -> dict[str, float]:
    """Return medians in milliseconds, and the most memory that any server took."""
    first, ours, theirs, cpu, memory = [], [], [], 0.0, 0.0
    with reference(workload.replaced) as plain:
        baseline = Baseline(plain)
        for _ in range(_SERVERS):
            with serving(workload.replaced) as (server, send):
                first.append(send(workload.requests(0))[0])
                check(send(workload.requests(1))[1])
                for start in range(2, 2 + _ROUNDS * _CALLS, _CALLS):
                    calls = [workload.requests(call) for call in range(start, start + _CALLS)]
                    cpu -= family.cpu_seconds(server)
                    times, answers = zip(*map(send, calls), strict=True)
                    cpu += family.cpu_seconds(server)
                    ours += times
                    for each in answers:
                        check(each)
                    until = time.monotonic() + _BASELINE_SECONDS
                    while workload.has_baseline and time.monotonic() < until:
                        theirs.append(sum(map(baseline.seconds, calls[len(theirs) % _CALLS])))
        check(answers[-1], calls[-1], plain if workload.has_baseline else None)
    if workload.first_target or not workload.has_baseline:
        with (
            serving(workload.replaced) as (server, send),
            family.watching(server) as sizes,
        ):  # Apart, as watching takes time.
            for call in range(_CALLS):
                send(workload.requests(call))
        memory = max(sizes)
    times = {"baseline": theirs or [0], "first": first, "ours": ours}
    figures = {name: statistics.median(values) * 1000 for name, values in times.items()}
    return figures | {
        "p99": statistics.quantiles(ours, n=100)[98] * 1000,
        "cpu": cpu / len(ours) * 1000,
        "memory": memory,
    }


def row(workload: Workload) -> None:
    got = compare(workload)

    def ratio(name: str, target: float) -> str:
        value = got["baseline"] / got[name]
        verdict = f" ({round(target, 2):g}{', MISSED' * (value < target)})" if target else ""
        return f"{value:.{1 if value > 3 else 2}f}{verdict}" if value else ""

    cells = [workload.name, f"{got['baseline']:.1f}" * workload.has_baseline]
    cells += [f"{got['ours']:.1f}", ratio("ours", workload.target), f"{got['p99']:.1f}", f"{got['cpu']:.1f}"]
    if got["memory"]:
        cells += [f"{got['first']:.0f}", ratio("first", workload.first_target), f"{got['memory']:.0f}"]
    print(f"| {' | '.join([*cells, '', '', ''][:9])} |", flush=True)


def many_compositions(models: Path) -> None:
    programs = [workloads.one_of_many(models, number) for number in range(_COMPOSITIONS)]
    with serving() as (server, send), family.watching(server, every=0.5) as sizes:
        for turn in range(4):
            times, answers = zip(*(send(requests(turn)) for requests in programs), strict=True)
            for each in answers:
                check(each)
        parked = server.metric("parked_programs")
    print(
        f"{_COMPOSITIONS} Compositions with provider models, in turn: at most {max(sizes):.0f} MiB (target: 512), "
        f"{parked:.0f} parked, {statistics.mean(times) * 1000:.1f} ms a call in the last turn"
    )


def throughput(workload: Workload, calls: int = 1000, callers: int = 100) -> None:
    requests = [workload.requests(call) for call in range(calls)]
    with serving() as (_, send), ThreadPoolExecutor(callers) as pool, reference() as plain:
        for each in requests[:2]:
            send(each)
        started = time.perf_counter()
        answers = [answer for _, answer in pool.map(send, requests)]
        seconds = time.perf_counter() - started
        for call, answer in enumerate(answers):
            check(answer, requests[call], None if call % 250 else plain)
    print(f"{callers} callers: {calls / seconds:.0f} calls a second. {workload.name}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--k8s", type=Path, help="a real k8s package, in place of the generated one")
    parser.add_argument("--modules", type=Path, help="a clone of kcl-lang/modules, for real packages")
    parser.add_argument("--public", type=Path, help="a folder with clones of public Compositions")
    parser.add_argument("--only", default="", help="only the workloads whose name holds this; or `many`, or `callers`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"FUNCTION_KCL_CACHE_DIR": f"{scratch}/cache", **public.NO_FETCHING}
        k8s = arguments.k8s.resolve() if arguments.k8s else schemas.k8s(Path(scratch, "k8s"))
        models = schemas.provider(Path(scratch, "models"), 170_000)
        table = own = workloads.ours(k8s, models)
        if arguments.modules:
            table = [*table, *public.packages(arguments.modules.resolve())]
        if arguments.public:
            table = [*table, *public.compositions(arguments.public.resolve())]
        print("| Workload | Baseline | Warm | Ratio (target) | p99 | CPU | First call | Ratio (target) | Peak MiB |")
        print("|---" + "|--:" * 8 + "|")
        for workload in table:
            if arguments.only in workload.name:
                row(workload)
        if arguments.only in ("", "many"):
            many_compositions(models)
        for workload in (own[0], *own[2:4]) if arguments.only in ("", "callers") else ():
            throughput(workload)


if __name__ == "__main__":
    main()
