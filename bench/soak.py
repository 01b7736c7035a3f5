"""Run the real server long and roughly, check every answer, and fail if anything leaks. `make soak` runs this."""

import contextlib
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import click
import grpc
import psutil
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.server.telemetry.metrics import memory
from function.settings.sources import CACHE_DIR_VARIABLE
from tests.server.calls import EARLIER_STEPS, descendants, ended
from tests.server.running import request, running

MIB = 2**20
CALLERS = 100
READY_SECONDS = 1.5
KILL_EVERY = 0.5
ZONES = "abcdef"

# Its output of a few KiB fills the result cache early in a run.
ORDINARY = """
_xr = option("params").oxr
_id = _xr.spec.id

schema Subnet:
    zone: str
    index: int
    cidr: str = "10.NUMBER.${index}.0/24"
    check:
        0 <= index < 256

_subnet = lambda subnet: Subnet -> {str:} {
    {
        apiVersion = "ec2.example.org/v1"
        kind = "Subnet"
        metadata.name = "program-NUMBER-${subnet.zone}"
        spec.forProvider = {cidrBlock = subnet.cidr, zone = subnet.zone, policy = "allow xr-${_id};" * 100}
    }
}
items = [_subnet(Subnet {zone = z, index = i}) for i, z in _xr.spec.zones]
"""
BROKEN = """
_id = option("params").oxr.spec.id
_down = lambda n: int -> int {
    _down(n + 1) + 1
}
_range = range(30000)
items = [_down(_id)] if _id % 20 else [a for a in _range for b in _range for c in _range if a < 0]
"""


class Workload:
    """The calls, each with its own tag, and what must come back. Of 100 programs, the last crashes or hangs."""

    def __init__(self, programs, kills):
        sources = [BROKEN if n == 99 else ORDINARY.replace("NUMBER", str(n)) for n in range(programs)]
        self._requests = [request(source, **EARLIER_STEPS) for source in sources]
        self._kills = kills

    def call(self, server, number):
        """Make one call, and return a few words on how it went. Those for a fault start with `WRONG`."""
        choose = random.Random(number)
        program = choose.randrange(len(self._requests))
        xr = choose.randrange(20) if choose.random() < 0.2 else number  # Some XRs return, for the cache.
        req = pb.RunFunctionRequest()
        req.CopyFrom(self._requests[program])
        req.meta.tag = f"call-{number}"
        req.observed.composite.resource["spec"] = {"id": xr, "zones": list(ZONES[: xr % len(ZONES) + 1])}
        try:
            rsp = server.run(req, timeout=120)  # Crossplane's deadline.
        except grpc.RpcError as error:
            return f"WRONG: gRPC error {error.code().name}"
        if rsp.meta.tag != req.meta.tag or rsp.context != req.context:
            return "WRONG: another call's tag or context"
        if rsp.results:
            return self._judge_failure(req, rsp, program, xr)
        return "right" if program != 99 and rsp.desired.resources == _resources(req, program, xr) else "WRONG: answer"

    def _judge_failure(self, req, rsp, program, xr):
        if [result.severity for result in rsp.results] != [pb.SEVERITY_FATAL] or rsp.desired != req.desired:
            return "WRONG: a failure that is not one fatal result over the same desired state"
        message, passing = rsp.results[0].message, rsp.meta.ttl.ToSeconds() == 0
        if program == 99 and xr % 20 and "crash" in message:
            return "crashed, as written"
        # A crash takes a while too, and this program's callers queue up behind each other.
        if program == 99 and ("--timeout" in message or "deadline" in message) and passing:
            return "timed out in the program that hangs"
        if self._kills and ("killed" in message or "did not start" in message) and passing:
            return "lost its engine to a kill"
        return f"WRONG: {message}"


def _resources(req, program, xr):
    want = pb.State(resources=req.desired.resources)
    for index, zone in enumerate(ZONES[: xr % len(ZONES) + 1]):
        name = f"program-{program}-{zone}"
        settings = {"cidrBlock": f"10.{program}.{index}.0/24", "zone": zone, "policy": f"allow xr-{xr};" * 100}
        subnet = {"apiVersion": "ec2.example.org/v1", "kind": "Subnet", "metadata": {"name": name}}
        want.resources[name].resource.update(subnet | {"spec": {"forProvider": settings}})
    return want.resources


def _processes(server):
    return [psutil.Process(server.pid), *descendants(server)]


def _descriptors(server):
    """Count those of the process that has most. Their sum would follow the number of processes."""
    return max(process.num_fds() for process in _processes(server))


def _kill_an_engine(server):
    with contextlib.suppress(psutil.NoSuchProcess, IndexError):
        victim = random.choice(descendants(server))
        victim.kill()
        return victim.pid


@contextlib.contextmanager
def _every(seconds, action):
    """Repeat the action in the background, and give the list that its results are added to."""
    results, stop = [], threading.Event()

    def repeat():
        while not stop.wait(seconds):
            results.append(action())

    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield results
        finally:
            stop.set()
        repeating.result()


def check(holds, text):
    click.echo(f"  {'ok  ' if holds else 'FAIL'}  {text}")
    return holds


def start_up():
    click.echo("Start-up, until the first call is answered")
    seconds = []
    for _ in range(5):
        started = time.monotonic()
        with running() as server:
            outcome = Workload(1, kills=False).call(server, 0)
            seconds.append(time.monotonic() - started)
        if outcome != "right":
            return check(False, outcome)
    median = statistics.median(seconds)
    return check(median <= READY_SECONDS, f"{median:.2f} s (median of 5; at most {READY_SECONDS} s)")


def soak(*, calls, programs, kills, flags, most_memory):
    click.echo(f"{calls:,} calls over {programs} program(s) from {CALLERS} callers {' '.join(flags)}")
    workload = Workload(programs, kills)
    with running(*flags) as server:
        # A program takes two sockets while it is parked, and a lock on its files while a thread last ran it.
        most_descriptors = _descriptors(server) + 3 * programs + 5
        started = time.monotonic()
        with (
            _every(1, lambda: memory(_processes(server))) as samples,
            _every(KILL_EVERY, lambda: kills and _kill_an_engine(server)) as killed,
            ThreadPoolExecutor(CALLERS) as callers,
        ):
            outcomes = Counter(callers.map(lambda number: workload.call(server, number), range(calls)))
        seconds = time.monotonic() - started
        ways = ", ".join(f"{server.metric('calls_total', way=way):,.0f} {way}" for way in ("cached", "parked", "plain"))
        kill_count = sum(map(bool, killed))
        click.echo(f"        {seconds:.0f} s, {calls / seconds:.0f} calls/s ({ways}), {kill_count} processes killed")
        time.sleep(2)  # For the last deaths to be noticed.
        engines, descriptors = descendants(server), _descriptors(server)
        checks = [
            *(check(not outcome.startswith("WRONG"), f"{n:,} {outcome}") for outcome, n in outcomes.most_common()),
            check(outcomes["right"] >= 0.95 * calls, f"{outcomes['right'] / calls:.1%} succeeded (at least 95%)"),
            *_check_memory(samples, most_memory),
            check(descriptors <= most_descriptors, f"{descriptors} descriptors at rest (at most {most_descriptors})"),
            check(not any(map(ended, engines)), f"{sum(map(ended, engines))} zombies among {len(engines)} processes"),
        ]
    time.sleep(1)
    left = sum(not ended(engine) for engine in engines)
    code = server.process.returncode
    return check(code == left == 0, f"after SIGTERM: exit code {code}, {left} processes left") and all(checks)


def _check_memory(samples, most):
    """The first half is warm-up, in which the caches fill. After it, the last quarter must be like the third."""
    quarter = len(samples) // 4
    if not quarter:
        return [check(False, "too short a run to judge memory")]
    third, last = statistics.median(samples[-2 * quarter : -quarter]), statistics.median(samples[-quarter:])
    return [
        check(last <= 1.05 * third, f"PSS {third / MIB:.0f} MiB, then {last / MIB:.0f} MiB"),
        check(max(samples) <= most, f"PSS {max(samples) / MIB:.0f} MiB at its peak (at most {most // MIB} MiB)"),
    ]


@click.command(help=__doc__)
@click.option("--calls", default=50_000, show_default=True, help="Calls in each long run.")
def main(calls):
    roomy = ["--timeout=5s", "--parked-memory=1Gi"]
    tight = ["--timeout=5s", "--parked-memory=128Mi", "--result-cache-size=1Mi"]
    passed = [
        start_up(),
        soak(calls=calls, programs=1, kills=False, flags=[], most_memory=256 * MIB),
        soak(calls=calls, programs=100, kills=True, flags=roomy, most_memory=1024 * MIB),
        # Too little for them all, so programs are evicted throughout. As much again is for the server itself.
        soak(calls=calls // 10, programs=100, kills=True, flags=tight, most_memory=256 * MIB),
    ]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ[CACHE_DIR_VARIABLE] = cache
        main()
