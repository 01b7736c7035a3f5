"""Each way in which function-kcl composes differently: what it gives, and what we give without `--like`."""

from typing import NamedTuple

import jmespath
import pytest
from google.protobuf.json_format import MessageToDict

from function.common.errors import FunctionError
from function.objects.structs import fill
from tests.compose.steps import THING, answer, instruction, notes, thing
from tests.server.running import request

XR = {"apiVersion": "example.org/v1", "kind": "XApp"}
FATAL = "a fatal result"
A = "desired.resources.a.resource"


class Case(NamedTuple):
    items: list
    path: str
    theirs: object
    ours: object
    target: str = "Default"
    like: str = "0.12.2"


def _conditions(name):
    return instruction("Conditions", conditions=[{"condition": {"type": name, "status": "True"}}])


def _events(message):
    return instruction("Events", events=[{"event": {"message": message}}])


def _details(**data):
    return instruction("CompositeConnectionDetails", data=data)


_DETAILS = "desired.composite.connectionDetails"
_HIDDEN_KEY = THING | {"metadata": {"name": "b", "annotations": notes(composition_resource_name="c") | {"n": 1}}}
_NAMESPACED = instruction("ExtraResources", requirements={"r": THING | {"matchName": "x", "matchNamespace": "n"}})
CASES = {
    "a dotted key": Case([thing("a", {"s": {"x.y": 1}})], f"{A}.s", {"x": {"y": 1}}, {"x.y": 1}, "PatchDesired"),
    "an index in a key": Case(
        [thing("a", {"s": {"x[1]": 1}})], f"{A}.s", {"x": [None, 1]}, {"x[1]": 1}, "PatchDesired"
    ),
    "a dotted label": Case(
        [{"metadata": {"name": "a", "labels": {"x.y": "1"}}}],
        f"{A}.metadata.labels",
        {"x.y": "1"},
        {"x.y": "1"},
        "PatchDesired",
    ),
    "empty values": Case([thing("a", {"m": {}, "l": []})], f"{A}.[m, l]", [None, None], [{}, []], "PatchDesired"),
    "emptied annotations": Case([thing("a", ready="True")], f"{A}.metadata.annotations", {}, None),
    "a number among annotations": Case([_HIDDEN_KEY], "sort(keys(desired.resources))", ["a", "b"], FATAL),
    "ready on the XR": Case([thing("x", ready="False") | XR], "desired.composite.ready", None, "READY_FALSE"),
    "the XR's earlier readiness": Case([], "desired.composite.ready", None, "READY_TRUE"),
    "ready under Resources": Case(
        [thing("a", ready="True")], f"{A}.metadata.annotations", notes(ready="True"), None, "Resources", "0.11.5"
    ),
    "two Conditions": Case([_conditions("A"), _conditions("B")], "conditions[].type", ["B"], ["A", "B"]),
    "two Events": Case([_events("a"), _events("b")], "results[].message", ["b"], ["a", "b"]),
    "two Contexts": Case(
        [instruction("Context", data={"k": {key: 1}}) for key in "ab"], "context.k", {"b": 1}, {"a": 1, "b": 1}
    ),
    "bad base64": Case([_details(a="YWJj!", b="YQ==")], _DETAILS, {"a": "YWJj", "b": "YQ=="}, FATAL),
    "a detail that is no text": Case([_details(a=1, b="YQ==")], _DETAILS, None, FATAL),
    "an instruction under XR": Case([_events("a")], "desired.composite.resource.kind", "Events", "XApp", "XR"),
    "matchNamespace": Case([_NAMESPACED], "requirements.extraResources.r.namespace", None, "n", like="0.11.5"),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_difference(case):
    earlier = {"composite": {"ready": "READY_TRUE"}, "resources": {"a": {"resource": THING}}}
    req = request("unused", spec={"target": case.target}, desired=earlier)

    def found(like):
        try:
            return jmespath.search(case.path, MessageToDict(answer(req, case.items, like)))
        except FunctionError:
            return FATAL

    assert [found(case.like), found("")] == [case.theirs, case.ours]


def test_the_last_duplicate_wins_where_function_kcl_did_not_check():
    rsp = answer(request("unused"), [thing("a", {"n": 1}), thing("a", {"n": 2})], "0.11.2")
    assert rsp.desired.resources["a"].resource["n"] == 2
    assert "The last one wins" in rsp.results[0].message


def test_the_last_duplicate_does_not_inherit_the_readiness_of_the_first():
    rsp = answer(request("unused"), [thing("a", ready="True"), thing("a")], "0.11.2")
    assert "ready" not in MessageToDict(rsp.desired.resources["a"])


def test_a_request_with_no_xr_gets_an_empty_one():
    req = request("unused")
    fill(req.observed.composite.resource, {})
    assert dict(answer(req, [], "0.12.2").desired.composite.resource) == {"apiVersion": "", "kind": ""}
    assert not answer(req, []).desired.HasField("composite")
