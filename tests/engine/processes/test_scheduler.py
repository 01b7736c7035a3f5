import threading
from contextlib import ExitStack

import pytest

from function.call.options import CallOptions
from function.common.errors import TransientError
from function.engine.processes import scheduler
from tests.server.running import eventually


def is_admitted(workers, program):
    looks = iter([True])
    try:
        with workers.turn(program, CallOptions(wanted=lambda: next(looks, False))):
            return True
    except TransientError:
        return False


@pytest.mark.parametrize(
    ("slow", "running", "program", "admitted"),
    [
        (False, "a", "a", True),
        (False, "aa", "b", False),
        (True, "aa", "a", False),
        (True, "aa", "b", True),
        (True, "aab", "b", False),
        (True, "aabc", "d", False),
    ],
)
def test_who_may_start_on_two_workers(monkeypatch, slow, running, program, admitted):
    monkeypatch.setattr(scheduler, "SLOW", 0 if slow else 3600)
    workers = scheduler.Workers(2)
    with ExitStack() as stack:
        for each in running:
            stack.enter_context(workers.turn(each, CallOptions()))
        assert is_admitted(workers, program) == admitted
    assert workers.load() == (0, 0)


def test_programs_take_turns_however_many_calls_each_has(monkeypatch):
    monkeypatch.setattr(scheduler, "SLOW", 3600)
    workers, order, threads = scheduler.Workers(1), [], []

    def job(program):
        with workers.turn(program, CallOptions()):
            order.append(program)

    with workers.turn("first", CallOptions()):
        for program in "aaabbc":
            threads.append(threading.Thread(target=job, args=[program]))
            threads[-1].start()
            eventually(lambda: workers.load()[1] == len(threads))
    for thread in threads:
        thread.join()
    assert "".join(order) == "abcaba"
