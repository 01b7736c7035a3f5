"""One process answers many calls of a small program, and nothing of one call reaches the next."""

import time

import psutil
import pytest

from function.engine.processes.jobs import Jobs
from tests.engine.calls import function, giving, run, write
from tests.server.running import eventually

_SPEC = 'option("params").oxr.spec'


@pytest.fixture
def it():
    before = set(psutil.Process().children())
    with function() as made:
        run(made, giving(0), spec={"config": {"overrides": ["a=1"]}})  # Starts the engine, and parks nothing.
        (zygote,) = set(psutil.Process().children()) - before
        made.waiting = lambda: {each.pid for parked in zygote.children() for each in _children(parked)}
        yield made


def _children(process):
    try:
        return process.children()
    except psutil.NoSuchProcess:
        return []


def test_one_process_answers_and_what_a_call_wrote_is_gone_in_the_next(it):
    writes = f"_spec = {_SPEC}\n_put = lambda it {{\n    it[it.name] = True\n}}\n_done = _put(_spec)"
    source = giving(f"{_SPEC} if _done else None", writes)
    assert run(it, source, {"name": "a"}).value == {"name": "a", "a": True}
    (first,) = it.waiting()
    assert run(it, source, {"name": "b"}).value == {"name": "b", "b": True}
    assert it.waiting() == {first}


def test_a_failure_ends_the_process(it):
    source = giving(f"[0.5, 1][{_SPEC}.n]")
    assert run(it, source, {"n": 1}).value == 1
    assert "out of range" in run(it, source, {"n": 5}).fatal
    eventually(lambda: not it.waiting())
    assert run(it, source, {"n": 0}).value == 0.5


def test_a_process_that_has_grown_is_ended(it):
    source = giving(f"len([str(each) for each in range({_SPEC}.n)])")
    assert run(it, source, {"n": 1}).value == 1
    assert it.waiting()
    assert run(it, source, {"n": 100_000}).value == 100_000
    eventually(lambda: not it.waiting())


def test_a_program_with_much_output_is_forked_from_then_on(it):
    source = giving(f'"x" * {_SPEC}.n')
    assert [run(it, source, {"n": size}).value for size in (1, 5000, 2)] == ["x", "x" * 5000, "xx"]
    before = eventually(it.waiting)
    assert run(it, source, {"n": 3}).mode == "parked"
    eventually(lambda: it.waiting() and not it.waiting() & before)


def test_an_impure_program_gets_a_process_for_each_call(it):
    source = giving("crypto.uuid()", "import crypto")
    run(it, source)
    before = eventually(it.waiting)
    run(it, source)
    eventually(lambda: it.waiting() and not it.waiting() & before)


def test_an_edit_during_a_call_does_not_leave_the_program_short_of_what_it_reads(it, tmp_path, monkeypatch):
    write(tmp_path, {"main.k": giving("lib.n", "import lib"), "lib/lib.k": f"n = {_SPEC}.a", "kcl.mod": ""})
    time.sleep(0.1)
    assert run(it, tmp_path, {"a": 1, "b": 2}).mode == "parked"
    run_small = Jobs.run_small

    def edited_first(*arguments):
        write(tmp_path, {"lib/lib.k": f"n = {_SPEC}.b"})
        return run_small(*arguments)

    monkeypatch.setattr(Jobs, "run_small", edited_first)
    assert run(it, tmp_path, {"a": 3, "b": 4}).value == 4
