"""One server at full load, through every trouble in each of four quarters, each alone and then all at once."""

import contextlib
import itertools
import random
import statistics
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import psutil

from bench.soak.slow import Relay
from bench.soak.watching import CONTAINER_MEMORY, MIB, PARKED, check, every, in_container, watched
from bench.soak.workload import BROKEN, CAUSES, INLINE, TYPED, USUAL, Workload
from function.settings.engine import EngineSettings
from function.settings.sources import SourceSettings
from tests.server.calls import descendants
from tests.sources.servers import Reply, Server, running_registry

CALLERS, SLOW_CALLERS = 100, 40
QUARTERS = 4
TROUBLES = ("kills", "registry down", "disk full", "slow clients")
PHASES = {"calm": (), **{trouble: (trouble,) for trouble in TROUBLES}, "all at once": TROUBLES}
KILL_EVERY, PUBLISH_EVERY = 0.5, 5
PING_TIMEOUT = 60  # gRPC ends a connection that leaves a ping unanswered for so long, which is right.


@dataclass(frozen=True)
class Bounds:
    parked: int
    results: int
    aftermath: float
    """Seconds after a trouble in which a new call may still meet it: a fetch under way, a dead process."""
    refresh: float
    """Seconds after which a tag is looked up again."""


# Small caches evict throughout, and short times bring many look-ups and time-outs.
TIGHT = Bounds(PARKED, 8 * MIB, 10, 2)
TIGHT_FLAGS = [
    "--timeout=10s",
    f"--fetch-timeout={TIGHT.aftermath}s",
    f"--refresh-interval={TIGHT.refresh}s",
    f"--result-cache-size={TIGHT.results}",
    f"--cache-dir-size={2 * MIB}",
]
DEFAULTS = Bounds(
    CONTAINER_MEMORY // 2, EngineSettings.cache_bytes, SourceSettings.fetch_timeout, SourceSettings.refresh_interval
)


class Troubles:
    """What is wrong now, and when each thing last was."""

    def __init__(self, registry, aftermath):
        self._aftermath = aftermath
        self.phase = "calm"
        self.outage = random.Random(0)
        self._registry = registry
        self._last = dict.fromkeys(TROUBLES, float("-inf"))

    def __contains__(self, trouble):
        return trouble in PHASES[self.phase]

    def enter(self, phase):
        self._last |= dict.fromkeys(PHASES[self.phase], time.monotonic())
        self.phase = phase

    def explain(self, cause, since):
        return cause in self or self._last[cause] > since - self._aftermath

    def registry_answer(self, request):
        """A registry that is down says so, breaks off, or says nothing."""
        if "registry down" not in self:
            return self._registry.forward(request)
        return self.outage.choice([Reply(503), Reply(body=b"{}", cut_at=0), None])


def _kill_an_engine(server):
    with contextlib.suppress(psutil.NoSuchProcess, IndexError):
        random.choice(descendants(server)).kill()
        return True
    return False


class Callers:
    def __init__(self, workload, server, troubles):
        self.outcomes = Counter()
        """By phase, kind of call and outcome."""
        self.stop = threading.Event()
        self.send = partial(server.run, timeout=120)  # Crossplane's deadline.
        self._relay = Relay(server.address, lambda: "slow clients" in troubles)
        self._workload, self._troubles = workload, troubles
        self._lock = threading.Lock()

    def keep_calling(self):
        while not self.stop.is_set():
            self._call(lambda: self._workload.call(self.send))

    def keep_calling_slowly(self):
        while not self.stop.wait(0.5):
            if "slow clients" in self._troubles:
                self._call(lambda: ("slow", self._workload.call(self._relay.send, "inline", USUAL)[1]))

    def _call(self, call):
        phase, started = self._troubles.phase, time.monotonic()
        kind, outcome = call()
        if outcome in CAUSES and not self._troubles.explain(outcome, started):
            outcome = f"WRONG: it failed for {outcome!r} at another time"
        if kind == "slow" and outcome.endswith("ping timeout") and time.monotonic() - started >= PING_TIMEOUT:
            outcome = "cut off"
        with self._lock:
            if outcome.startswith("WRONG") and not self.outcomes[phase, kind, outcome]:
                click.echo(f"        {time.strftime('%X')}, {phase}, {kind}: {outcome}")
            self.outcomes[phase, kind, outcome] += 1


def run(seconds, *, contained):
    bounds = DEFAULTS if contained else TIGHT
    click.echo(f"{seconds / 60:g} minutes of calls from {CALLERS} callers")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        registry = stack.enter_context(running_registry(folder, password=False))
        troubles = Troubles(registry, bounds.aftermath)
        front = stack.enter_context(contextlib.closing(Server(troubles.registry_answer)))
        workload = Workload(registry, front.host)
        watch = stack.enter_context(in_container(front.host) if contained else watched(front.host, *TIGHT_FLAGS))
        callers = Callers(workload, watch.server, troubles)
        # A parked program takes two sockets, and a program that was lately called a lock on its files.
        most_descriptors = watch.descriptors() + 4 * (INLINE + TYPED + CALLERS)
        for kind in ("typed", "moving tag"):  # So that the outages find a copy in the cache.
            workload.call(callers.send, kind)
        ends = _strain(seconds, watch, workload, troubles, callers)
        checks = [
            _check_outcomes(callers.outcomes),
            _check_recovery(workload, callers.send, bounds),
            _check_growth(watch, ends),
            check(watch.descriptors() <= most_descriptors, f"{watch.descriptors()} descriptors at rest"),
            *(
                check((used := watch.server.metric(name)) <= most, f"{name} {used / MIB:.1f} MiB of {most // MIB}")
                for name, most in (("parked_bytes", bounds.parked), ("result_cache_bytes", bounds.results))
            ),
            watch.check_end(),
        ]
    return all(checks)


def _strain(seconds, watch, workload, troubles, callers):
    """Return the time at which the load began, and at which each quarter ended."""
    server, ends = watch.server, [time.monotonic()]
    with (
        every(1, watch.sample),
        every(KILL_EVERY, lambda: "kills" in troubles and _kill_an_engine(server)) as kills,
        every(PUBLISH_EVERY, workload.publish),
        ThreadPoolExecutor(CALLERS + SLOW_CALLERS) as pool,
    ):
        calling = [pool.submit(each) for each in [callers.keep_calling] * CALLERS]
        calling += [pool.submit(each) for each in [callers.keep_calling_slowly] * SLOW_CALLERS]
        try:
            for number in range(1, QUARTERS + 1):
                for phase in PHASES:
                    _pass_phase(phase, seconds / QUARTERS / len(PHASES), watch, troubles)
                ends.append(time.monotonic())
                click.echo(
                    f"        quarter {number}: {callers.outcomes.total():,} calls so far, "
                    f"{len(watch.processes())} processes, {watch.descriptors()} descriptors, "
                    f"{psutil.Process(server.pid).num_threads()} threads, "
                    f"{server.metric('source_cache_bytes') / MIB:.1f} MiB of packages"
                )
        finally:
            troubles.enter("calm")
            callers.stop.set()
        for each in calling:
            each.result()
    ways = ", ".join(f"{server.metric('calls_total', way=way):,.0f} {way}" for way in ("cached", "parked", "plain"))
    evictions = (f"{server.metric(f'{name}_evictions_total'):,.0f}" for name in ("parked", "source_cache"))
    click.echo(f"        {callers.outcomes.total() / seconds:.0f} calls/s ({ways}), {sum(kills):,} processes killed")
    click.echo("        {} programs and {} packages evicted".format(*evictions))
    return ends


def _pass_phase(phase, seconds, watch, troubles):
    troubles.enter(phase)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        if "disk full" in troubles:
            watch.fill_disk()  # Again and again, since the server's evictions make room.
        time.sleep(0.2)
    watch.free_disk()


def _check_outcomes(outcomes):
    def line(counts):
        return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common())

    by_phase, by_kind, total = {phase: Counter() for phase in PHASES}, {}, Counter()
    for (phase, kind, outcome), count in outcomes.items():
        for counts in (by_phase[phase], by_kind.setdefault(kind, Counter()), total):
            counts[outcome] += count
    for name, counts in (*by_phase.items(), *sorted(by_kind.items())):
        click.echo(f"        {name}: {line(counts)}")
    wrong = sum(count for outcome, count in total.items() if outcome.startswith("WRONG"))
    share = total["right"] / total.total()
    checks = [
        check(not wrong, f"{wrong:,} wrong answers or gRPC errors in {total.total():,} calls"),
        check(share >= 0.95, f"{share:.2%} were right, and the others failed safely (at least 95%)"),
        check(
            all(total[cause] for cause in CAUSES), "the kills, the outages and the full disk were each met by a call"
        ),
    ]
    return all(checks)


def _check_recovery(workload, send, bounds):
    time.sleep(max(bounds.aftermath, bounds.refresh))
    workload.call(send, "moving tag")  # Starts a look-up.
    time.sleep(5)
    kinds = ["inline"] * 5 * INLINE + ["typed"] * 5 * TYPED + ["new program", "new tag", "moving tag", *BROKEN]
    failed = [found for kind in kinds if (found := workload.call(send, kind))[1] != "right"]
    behind = workload.pushed - workload.newest_answered
    text = f"afterwards: {len(failed)} of {len(kinds)} calls fail, and the moving tag is {behind} pushes behind"
    return check(not failed and not behind, f"{text} {failed or ''}")


def _check_growth(watch, ends):
    """The first two quarters are warm-up, in which the caches fill. After them, the last must be like the third."""
    medians = [
        statistics.median(used for at, used in watch.memory if start <= at < end) / MIB
        for start, end in itertools.pairwise(ends)
    ]
    return check(
        medians[-1] <= 1.05 * medians[-2], f"PSS by quarter: {', '.join(f'{each:.0f}' for each in medians)} MiB"
    )
