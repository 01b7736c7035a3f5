import pytest
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.input import parse_input
from function.common.errors import FunctionError, TransientError
from function.compose import response
from function.compose.aliases import NO_ALIASES
from function.compose.state import State
from function.like.quirks import NO_QUIRKS
from function.objects.structs import to_dict
from function.settings import Settings
from tests.cases import XR_TYPE, request
from tests.compose.steps import HEALTHY, instruction, thing

EARLIER = {
    "desired": {"a": thing("a"), "b": thing("b")},
    "ready": {"a": False},
    "dxr": {"resource": XR_TYPE | {"status": {"a": 1}}, "ready": "READY_TRUE", "connectionDetails": {"a": "YQ=="}},
    "context": {"a": {"b": None}},
}


def apply(req, input, items):
    return response.respond(State(req, NO_ALIASES, NO_QUIRKS), input.spec, items, Settings()).response


def respond(req, items, **spec):
    return apply(req, parse_input({"spec": {"source": "unused", **spec}}, ""), items)


@pytest.mark.parametrize("target", ["Default", "Resources", "PatchDesired", "XR"])
def test_what_is_not_touched_passes_through(target):
    req = request(**EARLIER)
    want = pb.RunFunctionResponse(meta={"tag": "tag", "ttl": {"seconds": 60}}, desired=req.desired, context=req.context)
    assert respond(req, [], target=target) == want


def test_the_desired_xr_gets_the_observed_type_and_nothing_else_is_made_up():
    want = pb.RunFunctionResponse(meta={"tag": "tag", "ttl": {"nanos": 500_000_000}})
    want.desired.composite.resource.update(XR_TYPE)
    assert respond(request(), [instruction("RequiredResources", requirements={})], ttl="500ms") == want


def test_an_operation_gets_no_xr():
    rsp = respond(request(operation=True), [thing("a"), {"metadata": {"name": "c"}}])
    assert sorted(rsp.desired.resources) == ["a", "c"]
    assert not rsp.desired.HasField("composite")


@pytest.mark.parametrize(("error", "ttl"), [(FunctionError("no"), 30), (TransientError("no"), 0)])
def test_a_failure_changes_nothing(error, ttl):
    req = request(**EARLIER)
    assert response.fatal(req, error, 30) == pb.RunFunctionResponse(
        meta={"tag": "tag", "ttl": {"seconds": ttl}},
        desired=req.desired,
        context=req.context,
        results=[{"severity": pb.SEVERITY_FATAL, "message": "no", "target": pb.TARGET_COMPOSITE}],
    )


def test_a_failure_can_name_a_file_that_is_not_utf8():
    assert response.fatal(request(), FunctionError("a\udcff.k")).results[0].message == "a\\udcff.k"


@pytest.mark.parametrize(
    ("spec", "items", "converted"),
    [
        ({}, [thing("a")], []),
        ({"target": "Resources"}, [thing("c")], []),
        ({"target": "PatchDesired"}, [thing("a")], ["a"]),
        ({"protect": ["seen-*"]}, [thing("seen-a"), thing("seen-b")], []),
        ({}, [thing("seen-a"), thing("seen-b"), thing("c", depends_on="seen-a")], ["seen-a"]),
    ],
)
def test_only_what_a_step_reads_is_converted(monkeypatch, spec, items, converted):
    names = []
    monkeypatch.setattr(
        "function.compose.request.to_dict", lambda struct: names.append(struct["metadata"]["name"]) or to_dict(struct)
    )
    respond(request(observed={key: thing(key, HEALTHY) for key in ("seen-a", "seen-b")}, **EARLIER), items, **spec)
    assert names == converted


def test_the_shared_input_is_not_changed():
    raw = {"source": "x", "target": "PatchResources", "resources": [{"name": "a", "base": thing("a", ready="True")}]}
    shared = parse_input({"spec": raw}, "")
    apply(request(), shared, [thing("a", {"spec": 1})])
    assert shared.spec.resources[0].base == thing("a", ready="True")
