"""A program that goes wrong fails its own call, with a message that says how."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from function.fn import Function
from function.settings import Settings
from function.settings.engine import EngineSettings
from tests.engine.calls import function, giving, run, send
from tests.server.running import eventually, request

_HANG = giving("all a in _r { all b in _r { all c in _r { True } } }", "_r = range(2000)")
_SIZE = 'option("params").oxr.spec.n'
_WAYS = [{}, {"plain": True}, {"forks": False}]


@pytest.mark.parametrize("way", _WAYS)
def test_time_limit(way, size):
    with function(timeout=0.3, **way) as it:
        answer = run(it, _HANG)
        assert answer.fatal == "the program timed out: it passed the time limit of 0.3s (--timeout)"
        assert answer.response.meta.ttl.seconds == 0
        assert it.stats()["jobs_running"] == 0


@pytest.mark.parametrize("way", _WAYS)
def test_memory_limit(way, size):
    with function(memory_limit=100 * 2**20, **way) as it:
        answer = run(it, giving('len(["x" * 1000000 for i in range(2000)])'))
        assert answer.fatal == "the program ran out of memory: the memory limit is 100 MiB (--memory-limit)"
        assert run(it, giving(1)).value == 1


def test_running_out_of_memory_while_handing_over_the_output():
    with function(memory_limit=256 * 2**20, plain=True) as it:
        assert "--memory-limit" in run(it, giving('"x" * 20000000')).fatal


@pytest.mark.parametrize("before", ["", "import lib"], ids=["in the program", "in a package"])
def test_a_crash(fast, before):
    runaway = "schema S:\n    next: any = S {}\nx = S {}"
    answer = run(fast, giving("lib.x" if before else "x", before or runaway), spec={"files": {"lib.k": runaway}})
    assert "crashed the KCL engine" in answer.fatal


@pytest.mark.parametrize(
    ("source", "config"),
    [
        (giving(1, "schema T:\n    size: 1_000 | 2_000 = 1_000"), {}),
        (giving(1), {"debug": True, "strictRangeCheck": True, "arguments": ["n=[4294967296]", 'm={"n":4294967296}']}),
    ],
    ids=["in the parser", "in reading the options"],
)
def test_a_panic_is_not_taken_for_an_empty_output(fast, plain, source, config):
    for it in (fast, plain):
        assert run(it, source, spec={"config": config}).fatal.startswith("the KCL engine failed on this program or its")


@pytest.mark.parametrize("source", ["[]", "[None]"])
def test_an_empty_top_level_list_is_no_panic(fast, engine, source):
    response = run(fast, source, spec={"engine": engine}).response
    assert (response.results, response.desired.resources) == ([], {})


def test_the_callers_deadline(fast):
    answer = send(fast, request(_HANG), deadline=time.monotonic() + 0.2)
    assert answer.fatal.startswith("the caller's deadline passed while")


def test_a_caller_that_leaves_stops_its_program(size):
    with function() as it:
        looks = iter([True] * 5)
        assert send(it, request(_HANG), wanted=lambda: next(looks, False)).fatal.startswith("the call was cancelled")
        assert it.stats()["jobs_running"] == 0


def test_a_slow_program_does_not_hold_up_another():
    done = []
    with function(workers=1) as it, ThreadPoolExecutor(4) as callers:
        source = giving("all a in _r { all b in _r { all c in _r { True } } }", f"_r = range({_SIZE})")
        run(it, source, {"n": 1})  # Or the others would wait for its analysis, and not for a worker.
        slow = [callers.submit(send, it, request(source, {"n": 2000}), wanted=lambda: not done) for _ in range(4)]
        eventually(lambda: it.stats()["jobs_waiting"] == 3)
        done.append(run(it, giving(1)).value)
        assert done == [1]
        assert all("cancelled" in each.result().fatal for each in slow)


@pytest.mark.parametrize("generation", [0, 1, 2], ids=["the zygote", "parked programs", "waiting children"])
def test_killed_idle_processes_are_replaced(generation, size):
    others = set(psutil.Process().children())
    with function(cache_bytes=0) as it:
        run(it, giving(1))
        victims = set(psutil.Process().children()) - others
        for _ in range(generation):
            victims = eventually(lambda parents=victims: {child for each in parents for child in each.children()})
        for victim in victims:
            victim.kill()
        eventually(lambda: not any(victim.is_running() for victim in victims))
        assert [run(it, giving(n)).value for n in (1, 2)] == [1, 2]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("settings", "source", "xr", "flag"),
    [
        (Settings(max_source_size=1000), giving(1, "#" * 1000), None, "--max-source-size"),
        (Settings(engine=EngineSettings(max_output_size=1000)), giving('"x" * 1000'), None, "--max-output-size"),
        (Settings(max_response_size=1000), giving('"x" * 1000'), None, "--max-response-size"),
        (Settings(max_depth=10), giving('len(str(option("params").oxr))'), nested(20), "--max-depth"),
        (Settings(max_depth=10), giving("[" * 20 + "]" * 20), None, "--max-depth"),
    ],
)
def test_size_limits(settings, source, xr, flag, size):
    with Function(settings) as it:
        assert [flag in run(it, source, xr).fatal for _ in range(2)] == [True, True]


def test_a_resource_at_the_depth_limit_comes_through(fast, plain):
    source = 'items = [option("params").oxr | {apiVersion = "x/v1"}]'
    for it in (fast, plain):
        answer = run(it, source, nested(Settings.max_depth - 1))
        assert (list(answer.response.desired.resources), answer.response.results) == (["demo"], [])
        assert "--max-depth" in run(it, source, nested(Settings.max_depth)).fatal
