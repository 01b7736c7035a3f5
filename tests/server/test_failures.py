"""A call that goes wrong fails alone, with a fatal result that says why."""

import pytest

from tests.server.calls import CRASH, ECHO, GREEDY, HANG, echoed, ended, failure, later_step, spinning, ttl
from tests.server.running import eventually, request, running


def assert_others_are_answered(server):
    calls = [server.call.future(request(ECHO, {"n": n}), timeout=60) for n in range(10)]
    assert [echoed(call.result()) for call in calls] == [{"n": n} for n in range(10)]


@pytest.mark.parametrize(("source", "cause"), [(CRASH, "crash"), (GREEDY, "--memory-limit")], ids=["crash", "memory"])
def test_a_program_that_kills_its_engine_fails_alone(server, source, cause):
    req = later_step(source)
    call = server.call.future(req)
    assert_others_are_answered(server)
    assert cause in failure(req, call.result())
    assert_others_are_answered(server)


def test_a_program_that_passes_the_timeout_fails_alone():
    with running("--timeout=3s", "--workers=2") as server:
        req = later_step(HANG)
        call = server.call.future(req)
        assert_others_are_answered(server)
        assert "--timeout" in failure(req, call.result())
        assert ttl(call.result()) == 0


def test_the_callers_deadline_gives_a_result_before_it_passes(server):
    req = later_step(HANG)
    rsp = server.run(req, timeout=4)
    assert "deadline" in failure(req, rsp)
    assert ttl(rsp) == 0


def test_a_program_is_stopped_when_its_caller_goes():
    with running("--timeout=1h") as server:
        call = server.call.future(request(HANG))
        engine = spinning(server)
        call.cancel()
        eventually(lambda: ended(engine))
        eventually(lambda: server.metric("calls_total", outcome="cancelled") == 1)


def test_a_killed_worker_is_replaced():
    with running("--workers=1") as server:
        req = later_step(HANG)
        call = server.call.future(req)
        spinning(server).kill()
        assert "killed" in failure(req, call.result())
        assert ttl(call.result()) == 0
        assert_others_are_answered(server)


def test_a_slow_program_fills_only_its_share_of_the_queue_and_the_workers():
    with running("--max-queue=40", "--workers=2", "--timeout=1h") as server:
        req = later_step(HANG)
        calls = [server.call.future(req) for _ in range(100)]
        eventually(lambda: sum(call.done() for call in calls) == 80)
        refused = [call.result() for call in calls if call.done()]
        message = "the function is busy: this program's share of the queue is full (--max-queue 40)"
        assert {(failure(req, rsp), ttl(rsp)) for rsp in refused} == {(message, 0)}
        assert (server.metric("calls_under_way"), server.metric("calls_total", outcome="refused")) == (20, 80)

        assert_others_are_answered(server)

        for call in calls:
            call.cancel()
        eventually(lambda: server.metric("calls_under_way") == 0)
