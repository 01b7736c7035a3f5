"""Reads the CPU and memory limits of this process, which in a container are less than the machine has."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
_UNLIMITED = 2**60  # cgroup v1 writes "no limit" as a number just under 2**63.


def cpus() -> int:
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _folders("cpu"):
        quota = _numbers(folder / "cpu.max") or _numbers(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us")
        if len(quota) == 2 and min(quota) > 0:
            counts.append(math.ceil(quota[0] / quota[1]))
    return min(counts)


def memory() -> int | None:
    files = (folder / name for folder in _folders("memory") for name in ("memory.max", "memory.limit_in_bytes"))
    return min((limit for file in files for limit in _numbers(file) if limit < _UNLIMITED), default=None)


def _folders(controller: str) -> Iterator[Path]:
    """Yield this process's cgroup and those above it, in v2 or v1. A limit on any of them holds."""
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (_CGROUPS / (controllers and controller) / each for each in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    try:
        return [int(word) for file in files for word in _read(file).split()]
    except ValueError:  # "max"
        return []


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
