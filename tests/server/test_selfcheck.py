import json
import sys
import time
from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from function.common.errors import FunctionError
from function.engine.engines import Engines
from function.engine.options import params
from function.engine.processes import capacity
from function.server.selfcheck import SelfCheck
from tests.engine.calls import function, giving, send, write
from tests.server.running import eventually, request, running

SIZE = 'option("params").oxr.spec.size'
# The fault: an analysis that leaves out what the program reads.
PLANTED = """
import sys
from function.engine.options import params
from function.cli.main import main
whole = params._convert_map
params._convert_map = lambda data, reads: {k: v for k, v in whole(data, reads).items() if reads.whole or k != "size"}
del sys.argv[0]
main()
"""


@pytest.fixture(scope="module")
def fn():
    with function() as it:
        yield it


def checked(fn, source, between=lambda: None, **check):
    """Answer a call twice, so that it takes a shortcut, and return what its check counted."""
    req, self_check = request(str(source), {"size": 3}), SelfCheck(fn, **check)
    answer = [send(fn, req) for _ in range(2)][-1]
    self_check.offer(answer.outcome)
    between()
    self_check.check()
    return [name.removesuffix("_total") for name, count in self_check.stats().items() if count]


def test_the_server_catches_a_planted_fault_and_then_answers_rightly():
    faulty, sound = request(giving(f"{SIZE} or 0"), {"size": 3}), request(giving(1))

    def value():
        return server.run(faulty).desired.resources["out"].resource["value"]

    def errors():
        value()
        time.sleep(0.4)  # Checks wait for a pause.
        return [line for line in server.events() if line["level"] == "error"]

    with running("--self-check=50ms", launcher=[sys.executable, "-c", PLANTED]) as server:
        server.run(sound)
        eventually(lambda: server.metric("self_checks_total"))
        assert server.metric("self_check_differences_total") == 0
        eventually(lambda: value() == 0)  # A program's first call takes no such shortcut.
        (line,) = eventually(errors)
        assert (line["differences"], line["xr-name"]) == ('resource "out" differs in value', "demo")
        assert value() == 3
        assert (server.metric("self_check_differences_total"), server.metric("programs_distrusted")) == (1, 1)
        before = server.metric("calls_total", way="plain")
        for _ in range(3):
            server.run(sound)
        assert server.metric("calls_total", way="plain") == before


def test_a_stale_cache_is_caught(fn, monkeypatch):
    source, run = giving(f"{SIZE} + 100"), Engines.run

    def stale(*args):
        execution = run(*args)
        output = replace(execution.output, text=execution.output.text.replace(b"103", b"102"))
        return execution if args[-1].plain else replace(execution, output=output)

    monkeypatch.setattr(Engines, "run", stale)
    with capture_logs() as lines:
        assert checked(fn, source) == ["self_checks", "self_check_differences"]
    assert "102" not in json.dumps(lines)
    after = send(fn, request(source, {"size": 3}))
    assert (after.value, after.mode, after.reason) == (103, "plain", "a shortcut was caught giving another answer")


def test_a_failure_that_only_a_shortcut_gives_is_caught(fn, monkeypatch):
    whole = params.options
    monkeypatch.setattr(params, "options", lambda *args: whole(*args) if args[-1].whole else {"params": {"oxr": {}}})
    source = giving(1, 'assert option("params").oxr.spec, "no spec"')
    assert checked(fn, source) == ["self_checks", "self_check_differences"]


@pytest.mark.parametrize("source", [giving(SIZE), f'print("hi")\nassert {SIZE} > 5, "too small"', "a = ("])
def test_a_sound_answer_passes(fn, source):
    with capture_logs() as lines:
        assert checked(fn, source) == ["self_checks"]
    assert lines == []


def test_chance_is_no_difference(fn):
    assert checked(fn, giving("crypto.uuid()", "import crypto")) == ["self_checks_skipped"]


def test_an_edit_is_no_difference(fn, tmp_path):
    write(tmp_path, {"main.k": giving(1)})
    assert checked(fn, tmp_path, lambda: write(tmp_path, {"main.k": giving(22)})) == ["self_checks_skipped"]


def test_a_check_gives_way(fn):
    source = giving(f"len([a for a in range(300000 + {SIZE})])")
    assert checked(fn, source, wanted=lambda: False) == ["self_checks_skipped"]


def test_a_check_stays_within_the_containers_memory(fn, monkeypatch):
    source = giving(f'len("x" * ({SIZE} * 30000000))')
    assert checked(fn, source, lambda: monkeypatch.setattr(capacity, "memory", lambda: 1)) == ["self_checks_skipped"]


def test_programs_take_turns_and_one_too_large_is_left_alone(fn, monkeypatch):
    self_check, run, ran = SelfCheck(fn), fn.run, []
    requests = [request(giving(number)) for number in range(3)]
    answers = [send(fn, req) for req in requests]

    def noting(req, options):
        ran.append(requests.index(req))
        outcome = run(req, options)
        if req != requests[2]:
            return outcome
        outcome.response.meta.tag = "another"
        return replace(outcome, failure=FunctionError("too large", kind="limit"))

    monkeypatch.setattr(fn, "run", noting)
    for _ in range(7):
        for index in (0, 0, 0, 0, 1, 2):
            self_check.offer(answers[index].outcome)
        self_check.check()
    assert sorted(ran) == [0, 0, 0, 1, 1, 1, 2]
