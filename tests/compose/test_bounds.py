"""The work on a program's items ends when the caller has gone, and what could never be sent is not built."""

import pytest

from function.common import checkpoints
from function.compose import response
from tests.compose.steps import failure, instruction, step, table, thing
from tests.engine.calls import function, send_once
from tests.server.running import request

_KEYS = [f"a{index}" for index in range(40)]
_THINGS = {key: thing(key) for key in _KEYS}
_POD = {"kind": "Deployment", "spec": {"template": {}}}
_PATCHING = {"target": "PatchDesired"}


@table(
    "items, spec, state",
    {
        "globs": ([*_THINGS.values(), *(thing(f"b{key}", depends_on=f"{key}*") for key in _KEYS)], {}, {}),
        "select": ([thing("", select="metadata.name == 'none'")], _PATCHING, {"desired": _THINGS}),
        "ready-when": ([thing(key, ready_when="kind") for key in _KEYS], {}, {"observed": _THINGS}),
        "restart-on": ([*_THINGS.values(), *(thing(f"b{key}", _POD, restart_on=key) for key in _KEYS)], {}, {}),
        "Remove": ([instruction("Remove", keys=[f"b{key}" for key in _KEYS])], {}, {"desired": _THINGS}),
        "protect": ([], {"protect": [f"b{key}*" for key in _KEYS]}, {"observed": {"other": thing("other")}}),
        "spelling": ([{"metadata": {"name": "a", "annotations": {f"bounds.test/{key}": "" for key in _KEYS}}}], {}, {}),
    },
)
def test_work_that_grows_with_the_input_can_be_ended_at_each_of_its_steps(items, spec, state, monkeypatch):
    monkeypatch.setattr(checkpoints, "_EVERY", 0)
    checks = []
    with checkpoints.watched(lambda: checks.append(1)):
        step(items, spec, **state)
    assert len(checks) >= len(_KEYS)


_SLOW = """
_notes = {"krm.kcl.dev/ready-when" = "[@, @] | " * 12 + "@"}
items = [{apiVersion = "v1", kind = "A", metadata = {name = str(i), annotations = _notes}} for i in range(5000)]
"""
_OBSERVED = {"resources": {str(index): {"resource": thing("a")} for index in range(5000)}}


def test_composing_has_the_time_limit():
    with function(timeout=5) as it:
        answer = send_once(it, request(_SLOW, observed=_OBSERVED))
    assert answer.fatal == "composing the program's items timed out: it passed the time limit of 5s (--timeout)"
    assert (answer.response.meta.ttl.seconds, answer.response.desired.resources) == (0, {})


def test_composing_ends_when_the_caller_leaves(monkeypatch):
    composing, compose = [], response.compose
    monkeypatch.setattr(response, "compose", lambda *arguments: (composing.append(1), compose(*arguments)))
    with function() as it:
        answer = send_once(it, request(_SLOW, observed=_OBSERVED), wanted=lambda: not composing)
    assert answer.fatal == "the call was cancelled while the program's items were being composed"


def test_a_patch_that_would_be_copied_too_often_is_refused_before_it_is(monkeypatch):
    monkeypatch.setattr("function.compose.targets.set_leaves", pytest.fail)
    patch = thing("", {"spec": {"list": [0] * 25_000}}, select="kind")
    assert "the step's patches would write more than 1000000 values" in failure([patch], _PATCHING, desired=_THINGS)


def test_a_response_is_built_no_further_than_its_limit(monkeypatch):
    filled, fill = [], response.fill
    monkeypatch.setattr(response, "fill", lambda *arguments: (filled.append(1), fill(*arguments)))
    source = 'items = [{metadata.annotations = {"krm.kcl.dev/select" = "kind"}, spec.text = "x" * 1000000}]'
    desired = {"resources": {key: {"resource": each} for key, each in _THINGS.items()}}
    with function() as it:
        answer = send_once(it, request(source, spec=_PATCHING, desired=desired))
    assert "--max-response-size" in answer.fatal
    assert len(filled) == 5
