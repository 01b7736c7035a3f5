"""What Prometheus can learn about the server. Only the calls are counted here; the rest is read when it is scraped."""

import contextlib
from collections.abc import Callable, Iterator
from importlib.metadata import version

import psutil
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric

_OUTCOMES = ("success", "fatal", "refused", "cancelled")
_MODES = ("cached", "parked", "plain", "none")
# From a cached call to the two minutes that Crossplane gives a reconcile.
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    def __init__(self, stats: Callable[[], dict[str, float]]) -> None:
        """`stats` gives more figures by name: counters if that ends in `_total`, else gauges."""
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._stats = stats
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        calls = Counter("function_kcl_calls", "Calls that ended.", ["outcome", "way"], registry=self.registry)
        seconds = Histogram(
            "function_kcl_call_duration_seconds",
            "Time from a call's arrival to its answer.",
            ["way"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        dropped = Counter(
            "function_kcl_dropped_resources",
            "Live resources that a step stopped desiring.",
            ["fate"],
            registry=self.registry,
        )
        # Every series exists from the start, so that `rate` sees its first event.
        self._calls = {(outcome, mode): calls.labels(outcome, mode) for outcome in _OUTCOMES for mode in _MODES}
        self._seconds = {mode: seconds.labels(mode) for mode in _MODES}
        self._dropped = {fate: dropped.labels(fate) for fate in ("destroyed", "orphaned")}

    def count_deletion(self, fate: str) -> None:
        self._dropped[fate].inc()

    def record(self, outcome: str, mode: str, seconds: float) -> None:
        self._calls[outcome, mode].inc()
        self._seconds[mode].observe(seconds)

    def collect(self) -> Iterator[Metric]:
        yield InfoMetricFamily("function_kcl_build", "The running version.", {"version": version("function-kcl-py")})
        processes = family()
        yield GaugeMetricFamily("function_kcl_processes", "The server and its descendants.", len(processes))
        yield GaugeMetricFamily("function_kcl_memory_bytes", "Memory of all processes (PSS).", memory(processes))
        for name, value in self._stats().items():
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            yield kind(f"function_kcl_{name}", name.removesuffix("_total").replace("_", " ").capitalize(), value)


def family() -> list[psutil.Process]:
    server = psutil.Process()
    return [server, *server.children(recursive=True)]


def memory(processes: list[psutil.Process]) -> int:
    """Add up the processes' bytes, counting shared pages once (PSS) where the system tells of them."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            try:
                total += process.memory_full_info().pss
            except (psutil.AccessDenied, AttributeError):
                total += process.memory_info().rss
    return total
