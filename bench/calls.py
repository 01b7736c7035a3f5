"""Measures calls through a real server against the baseline, and checks the answers. See docs/evidence.md."""

import argparse
import functools
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as pb

from bench import commits, family, public, schemas, workloads
from bench.baseline import Baseline
from bench.workloads import Replacements, Workload
from function.fn import Function
from function.settings import Settings
from function.settings.engine import EngineSettings
from function.settings.sources import SourceSettings
from tests.server.running import FUNCTION_KCL, RUN_FUNCTION, Server, running

_SERVERS = 3  # Each has an empty cache, and gives one first call.
_TURNS = 3  # On each. The sides take turns, so that a busy moment slows them all.
_CALLS = 20  # In each turn.
_BASELINE_SECONDS = 0.15  # In each turn, and at least one call.
_COMPOSITIONS = 200
_HEALTH = "/grpc.health.v1.Health/Check"

Send = Callable[[list[bytes]], tuple[float, list[bytes]]]


@functools.cache
def _no_self_check(command: str | Path) -> list[str]:
    """An earlier commit may not have the flag."""
    return ["--self-check=0"] if b"--self-check" in subprocess.check_output([command, "--help"]) else []


@contextmanager
def serving(replaced: Replacements = (), command: str | Path = FUNCTION_KCL) -> Iterator[tuple[Server, Send]]:
    with tempfile.TemporaryDirectory() as cache:
        flags = [f"--cache-dir={cache}", *(f"--replace={name}={path}" for name, path in replaced)]
        with running(*flags, *_no_self_check(command), env={"PYTHONPATH": ""}, command=command) as server:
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


def compare(workload: Workload, earlier: Path | None) -> dict[str, float]:
    """Return figures in milliseconds. Those of the earlier commit have `earlier` before their names."""
    commands = {"": FUNCTION_KCL} | ({"earlier ": earlier} if earlier else {})
    seconds: dict[str, list[float]] = defaultdict(list)
    with reference(workload.replaced) as plain:
        baseline = Baseline(plain)
        for _ in range(_SERVERS):
            with ExitStack() as stack:
                sides = {name: stack.enter_context(serving(workload.replaced, each)) for name, each in commands.items()}
                for name, (_, send) in sides.items():
                    seconds[f"{name}first"].append(send(workload.requests(0))[0])
                    check(send(workload.requests(1))[1])
                for start in range(2, 2 + _TURNS * _CALLS, _CALLS):
                    calls = [workload.requests(call) for call in range(start, start + _CALLS)]
                    for name, side in reversed(sides.items()):
                        times, cpu, answers = _turn(*side, calls)
                        seconds[f"{name}warm"] += times
                        seconds[f"{name}cpu"].append(cpu)
                    seconds["empty"] += _empty_round_trips(sides[""][0])
                    until = time.monotonic() + _BASELINE_SECONDS
                    while workload.has_baseline and time.monotonic() < until:
                        call = calls[len(seconds["baseline"]) % _CALLS]
                        seconds["baseline"].append(sum(map(baseline.seconds, call)))
        check(answers[-1], calls[-1], plain if workload.has_baseline else None)
    figures = {name: (statistics.mean if "cpu" in name else statistics.median)(each) for name, each in seconds.items()}
    figures["p99"] = statistics.quantiles(seconds["warm"], n=100)[98]
    return {name: each * 1000 for name, each in figures.items()}


def _turn(server: Server, send: Send, calls: list[list[bytes]]) -> tuple[list[float], float, list[list[bytes]]]:
    """Return each call's time, the mean CPU time of all the server's processes, and the answers."""
    before = family.cpu_seconds(server)
    times, answers = zip(*map(send, calls), strict=True)
    cpu = family.cpu_seconds(server) - before
    for each in answers:
        check(each)
    return list(times), cpu / len(calls), list(answers)


def _empty_round_trips(server: Server) -> Iterator[float]:
    method = server.channel.unary_unary(_HEALTH)
    for _ in range(_CALLS):
        started = time.perf_counter()
        method(b"")
        yield time.perf_counter() - started


def peak_memory(workload: Workload) -> float:
    """On a server of its own, as watching takes time."""
    with serving(workload.replaced) as (server, send), family.watching(server) as sizes:
        for call in range(_CALLS):
            send(workload.requests(call))
    return max(sizes)


def row(workload: Workload, earlier: Path | None) -> None:
    got = compare(workload, earlier)

    def ratio(name: str, target: float = 0) -> str:
        value = got.get("baseline", 0) / got[name]
        verdict = f" ({round(target, 2):g}{', MISSED' * (value < target)})" if target else ""
        return f"{value:.{1 if value > 3 else 2}f}{verdict}" if value else ""

    cells = [workload.name, f"{got['baseline']:.1f}" if workload.has_baseline else ""]
    cells += [f"{got['warm']:.1f}", ratio("warm", workload.target), f"{got['p99']:.1f}", f"{got['cpu']:.1f}"]
    if workload.first_target or not workload.has_baseline:
        cells += [f"{got['first']:.0f}", ratio("first", workload.first_target), f"{peak_memory(workload):.0f}"]
    cells = [*cells, "", "", ""][:9]
    if earlier:
        cells += [f"{got[name] / got[f'earlier {name}']:.2f}" for name in ("warm", "cpu", "first")]
    print(f"| {' | '.join(cells)} |", flush=True)
    if most := workload.most_round_trips:
        trips = got["warm"] / got["empty"]
        verdict = f"{trips:.1f} ({most:g}{', MISSED' * (trips > most)})"
        print(f"| The same, in empty round trips | {got['empty']:.2f} | | {verdict} |", flush=True)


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
    commits.add_flag(parser)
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
        columns = ["Baseline", "Warm", "Ratio (target)", "p99", "CPU", "First call", "Ratio (target)", "Peak MiB"]
        columns += [f"{each} ÷ earlier" for each in ("Warm", "CPU", "First") if arguments.against]
        print(f"| Workload | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
        for workload in table:
            if arguments.only in workload.name:
                row(workload, arguments.against)
        if arguments.only in ("", "many"):
            many_compositions(models)
        for workload in (own[1], *own[3:5]) if arguments.only in ("", "callers") else ():
            throughput(workload)


if __name__ == "__main__":
    main()
