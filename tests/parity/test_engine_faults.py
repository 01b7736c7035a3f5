import pytest

from function.parity import engine_faults
from tests.engine.calls import send
from tests.parity.answers import ITEM, resources
from tests.server.running import request

# The engine appends twice, and so composes `r2` as well.
_COUNTS = f"""{ITEM}_f = lambda {{ 0 }}
_l = [0]
if False:
    _l += [0]
_l += [_f()]
items = [_k("r${{n}}", {{}}) for n, _ in _l]
"""


def observing(*keys, **metadata):
    req = request(_COUNTS)
    for key in keys:
        req.observed.resources[key].resource.update({"apiVersion": "x/v1", "kind": "K", "metadata": metadata})
    return req


def test_a_correction_never_deletes(fn):
    req = observing("r0", "r1", "r2")
    answer = send(fn, req)
    assert answer.fatal.startswith('"r2" would be deleted only because the function corrects a fault of KCL (prog.k:6')
    assert all(way_out in answer.fatal for way_out in ("moved-from", "delete it yourself", "--like"))
    assert answer.response.desired == req.desired


@pytest.mark.parametrize(
    "req", [observing(), observing("r0", "other"), observing("r2", deletionTimestamp="2025-01-01")]
)
def test_what_the_correction_does_not_delete_is_no_obstacle(fn, req):
    assert sorted(resources(send(fn, req))) == ["r0", "r1"]


def test_the_program_runs_once_unless_something_is_dropped(fn):
    send(fn, observing("r0"))
    before = fn.stats()
    send(fn, observing("r0", "r1"))
    counts = ("result_cache_hits_total", "result_cache_misses_total")
    assert sum(fn.stats()[name] - before[name] for name in counts) == 1


def test_a_cached_result_that_the_correction_changes_never_deletes(fn):
    for _ in range(4):
        assert not send(fn, observing("r0", "other")).outcome.failure
    assert '"r2" would be deleted' in send(fn, observing("r0", "r2")).fatal


def test_a_cached_result_that_no_correction_changes_is_looked_up_once(fn):
    def asking(extra, key):
        req = observing(key)
        req.input["spec"]["source"] = _COUNTS.replace("if False", 'if not option("params").oxr.spec.extra')
        req.observed.composite.resource["spec"] = {"extra": extra}
        return req

    for _ in range(4):
        assert not send(fn, asking(False, "later")).outcome.failure
    before = fn.stats()["result_cache_hits_total"]
    assert send(fn, asking(False, "later")).outcome.execution.output.corrections
    assert fn.stats()["result_cache_hits_total"] == before + 1
    assert '"r2" would be deleted' in send(fn, asking(True, "r2")).fatal


def test_like_keeps_the_fault_and_an_audit_says_where(fn):
    answer = send(fn, observing(), like="0.12.2")
    assert sorted(resources(answer)) == ["r0", "r1", "r2"]
    fault = str(engine_faults.find(fn, answer.outcome))
    assert 'resource "r2" exists only there' in fault
    assert "prog.k:6: KCL may run this statement early, or again" in fault


@pytest.mark.parametrize("value", ["1", "crypto.uuid()"])
def test_an_audit_is_silent_where_the_engine_is_right(fn, value):
    source = f'import crypto\n{ITEM}_n = 0\nif True:\n    _n = {value}\nitems = [_k("a", {{n = _n}})]'
    assert engine_faults.find(fn, send(fn, request(source), like="0.12.2").outcome) is None
