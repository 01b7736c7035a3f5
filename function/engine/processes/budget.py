"""Shares the container's memory out, so that a runaway program meets its own limit before the container's.

Kubernetes kills the whole container at its limit, and with it every call that is under way.
"""

from dataclasses import replace

from function.settings.engine import EngineSettings

_SERVER = 200 * 2**20  # With its caches and 100 waiting calls.
_LARGEST_RUN = 2 * 2**30
_USEFUL_RUN = 256 * 2**20  # Fewer workers are better than less than this for each.
_RUNS_PER_WORKER = 2  # Another program may start beside a slow one.


def fitted(settings: EngineSettings, cpus: int, memory: int | None) -> EngineSettings:
    """Fill in the limits that no flag gave. Without a limit on `memory`, the budget for parked programs stays unset."""
    workers, each, parked = settings.workers, settings.memory_limit, settings.parked_budget
    if not memory:
        return replace(settings, workers=workers or cpus, memory_limit=each or _LARGEST_RUN)
    room = memory - min(_SERVER, memory // 2)
    for_runs = max(room - (parked or room // 4), room // 4)
    workers = workers or (cpus if each else min(cpus, for_runs // (_RUNS_PER_WORKER * _USEFUL_RUN)) or 1)
    runs = _RUNS_PER_WORKER * workers
    each = each or min(_LARGEST_RUN, max(for_runs // runs // 2**20, 1) * 2**20)
    parked = parked or min(max(room - runs * each, room // 4), memory // 2)
    return replace(settings, workers=workers, memory_limit=each, parked_budget=parked)
