import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.engine.processes import capacity
from function.engine.processes.budget import fitted
from function.settings.engine import EngineSettings
from tests.engine.calls import function, giving, run

MIB = 2**20


def shares(cpus, memory, **flags):
    settings = fitted(EngineSettings(**flags), cpus, memory and memory * MIB)
    return settings.workers, settings.memory_limit // MIB, settings.parked_budget // MIB


@pytest.mark.parametrize(
    ("cpus", "memory", "expected"),
    [
        (2, 512, (1, 117, 78)),
        (2, 1024, (1, 309, 206)),
        (2, 2048, (2, 346, 464)),
        (2, 6144, (2, 1114, 1488)),
        (64, 4096, (5, 292, 976)),
        (2, 32768, (2, 2048, 16384)),
        (8, None, (8, 2048, 0)),
    ],
)
def test_the_workers_and_the_limits_follow_the_container(cpus, memory, expected):
    assert shares(cpus, memory) == expected


@given(st.integers(1, 256), st.integers(400, 2**20))
def test_every_run_at_its_limit_still_leaves_the_server_its_share(cpus, memory):
    workers, each, parked = shares(cpus, memory)
    assert 200 + parked + 2 * workers * each <= memory


def test_a_flag_is_kept_and_the_rest_fits_round_it():
    assert shares(2, 2048, workers=4) == (4, 173, 464)
    assert shares(2, 2048, parked_budget=1024 * MIB) == (1, 412, 1024)
    assert shares(2, 2048, memory_limit=2048 * MIB) == (2, 2048, 462)


def test_a_runaway_program_meets_the_limit_that_follows_the_container(monkeypatch):
    monkeypatch.setattr(capacity, "memory", lambda: 512 * MIB)
    with function() as it:
        assert "the memory limit is 117 MiB (--memory-limit)" in run(it, giving('len("x" * 300000000)')).fatal
        assert run(it, giving(1)).value == 1
