import os

import pytest

from function.engine.processes import capacity
from tests.engine.calls import write

_CASES = {
    "v2": ("0::/", {"cpu.max": "150000 100000", "memory.max": "1024"}, (2, 1024)),
    "v2 without limits": ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, (64, None)),
    "v2, limited further up": ("0::/pod/app", {"pod/cpu.max": "10000 100000", "pod/app/memory.max": "9"}, (1, 9)),
    "v1": (
        "4:cpu,cpuacct:/host/path\n3:memory:/host/path",
        {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000", "memory/memory.limit_in_bytes": "7"},
        (3, 7),
    ),
    "v1 without limits": (
        "4:cpu:/\n3:memory:/",
        {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "1", "memory/memory.limit_in_bytes": str(2**63 - 4096)},
        (64, None),
    ),
    "no cgroups": ("", {}, (64, None)),
}


@pytest.mark.parametrize("name", _CASES)
def test_limits(monkeypatch, tmp_path, name):
    membership, files, expected = _CASES[name]
    monkeypatch.setattr(capacity, "_CGROUPS", write(tmp_path, files | {"membership": membership}))
    monkeypatch.setattr(capacity, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (capacity.cpus(), capacity.memory()) == expected
