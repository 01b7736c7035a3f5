import pytest

from tests.cases import assert_same
from tests.compose.steps import THING, failure, instruction, step, table, thing


def condition(name, status="True", **entry):
    return {"condition": {"type": name, "status": status, "reason": "Why"}, **entry}


@pytest.mark.parametrize(
    "spec",
    [{"target": target} for target in ("Default", "Resources", "PatchDesired", "XR")]
    + [{"target": "PatchResources", "resources": [{"name": "a", "base": thing("a")}]}],
)
def test_instructions_work_under_every_target(spec):
    answer = step([instruction("Context", data={"a": 1})], spec, desired={"a": thing("a")})
    assert answer == {"resources": {"a": thing("a")}, "context": {"a": 1}}


def test_connection_details():
    items = [
        instruction("CompositeConnectionDetails", data={"a": "YQ==", "null": None, "lines": "YW\r\nJj\n", "none": ""}),
        instruction("CompositeConnectionDetails"),
    ]
    assert step(items, dxr={"connectionDetails": {"old": "Yg=="}}) == {
        "connectionDetails": {"a": "a", "lines": "abc", "none": "", "old": "b"}
    }


@pytest.mark.parametrize("value", ["a b!", "YQ", 1, "\u00e9abc"])
def test_a_connection_detail_that_is_not_base64(value):
    items = [instruction("CompositeConnectionDetails", data={"good": "YQ==", "password": value})]
    assert failure(items) == 'connection detail "password" is not base64 text; use base64.encode'


@table(
    "item, message",
    {
        "details in a list": (instruction("CompositeConnectionDetails", data=["a"]), "data must be a map, not a list"),
        "details as text": (
            instruction("CompositeConnectionDetails", stringData={"a": "b"}),
            '"stringData" is ignored',
        ),
        "a flat condition": (instruction("Conditions", conditions=[{"type": "A"}]), "an entry has no type"),
        "a condition for the claim": (
            instruction("Conditions", conditions=[condition("A", target="Claim")]),
            'the target "Claim" is unknown',
        ),
        "an event for the claim": (
            instruction("Events", events=[{"target": "compositeAndClaim"}]),
            "write CompositeAndClaim",
        ),
    },
)
def test_an_instruction_that_would_be_lost(item, message):
    assert message in failure([item])
    assert message in step([item], like="0.12.2")["results"][-1]


def test_a_status_in_lower_case():
    items = [instruction("Conditions", conditions=[condition("A", "true"), condition("B", "None")])]
    assert step(items) == {"conditions": ["A TRUE Why", "B UNKNOWN Why"]}
    assert step(items, like="0.12.2")["conditions"] == ["A UNKNOWN Why", "B UNKNOWN Why"]


@pytest.mark.parametrize(
    ("kind", "name", "namespace", "field"),
    [
        ("ExtraResources", "matchName", "matchNamespace", "extraResources"),
        ("RequiredResources", "name", "namespace", "resources"),
    ],
)
def test_requirements(kind, name, namespace, field):
    labels = {"matchLabels": {"a": "b"}}
    items = [
        instruction(kind, requirements={"named": THING | labels | {name: "a", namespace: "n"}, "skipped": None}),
        instruction(kind, requirements={"labelled": THING | labels | {name: None}, "all": THING}),
    ]
    selectors = {
        "named": THING | {"matchName": "a", "namespace": "n"},
        "labelled": THING | {"matchLabels": {"labels": {"a": "b"}}},
        "all": THING | {"matchLabels": {}},
    }
    assert step(items) == {"requirements": {field: selectors}}


def test_each_kind_of_requirement_has_its_own_names():
    kinds = ("ExtraResources", "RequiredResources", "RequiredSchemas")
    everything = {"a": THING | {"matchLabels": {}}}
    assert step([instruction(kind, requirements={"a": THING}) for kind in kinds]) == {
        "requirements": {"extraResources": everything, "resources": everything, "schemas": {"a": THING}}
    }


def test_conditions():
    items = [
        instruction("Conditions", conditions=[condition("A", target="CompositeAndClaim"), condition("A", "False")]),
        instruction("Conditions", conditions=[condition("A"), None, condition("A", "False", force=True)]),
        instruction("Conditions", conditions=[{"target": "Other", "condition": {"type": "B", "message": "hello"}}]),
        instruction("Conditions", conditions=None),
    ]
    assert step(items) == {"conditions": ["A TRUE Why (and claim)", "A FALSE Why", "B UNKNOWN hello"]}


def test_events():
    warning = {"target": "CompositeAndClaim", "event": {"type": "Warning", "reason": "Slow", "message": "two"}}
    items = [instruction("Events", events=[{"event": {"message": "one"}}]), instruction("Events", events=[warning])]
    assert step(items) == {"results": ["NORMAL one", "WARNING Slow two (and claim)"]}


def test_context_and_output_merge_deeply():
    data = [{"a": {"list": [3], "null": None}}, {"a": {"flag": False}}]
    items = [instruction(kind, data=each) for kind in ("Context", "Output") for each in data]
    new = {"list": [3], "null": None, "flag": False}
    assert_same(
        step(items, context={"a": {"list": [1, 2], "null": 1, "flag": True, "old": 1}, "b": 1}),
        {"context": {"a": new | {"old": 1}, "b": 1}, "output": {"a": new}},
    )


@table(
    "item, message",
    {
        "an unknown kind": (
            instruction("Event"),
            'meta.krm.kcl.dev/v1alpha1 has no kind "Event"; the kinds are CompositeConnectionDetails, '
            "ExtraResources, RequiredResources, RequiredSchemas, Conditions, Events, Context, Output, Remove",
        ),
        "a name twice": (
            instruction("RequiredSchemas", requirements={"a": THING}),
            'RequiredSchemas: duplicate requirement: the name "a" is given twice',
        ),
        "a misspelt field": (instruction("Events", event=[]), "Events: events is required"),
        "no kind": (
            instruction("ExtraResources", requirements={"a": {"apiVersion": "v1"}}),
            "ExtraResources: requirements.a.kind is required",
        ),
        "an event's type": (
            instruction("Events", events=[{"event": {"type": "Fatal"}}]),
            'Events: events[0].event.type must be Normal or Warning, not "Fatal"',
        ),
        "a boolean status": (
            instruction("Conditions", conditions=[condition("A", True)]),
            "Conditions: conditions[0].condition.status must be a string, not a boolean (put it in quotes)",
        ),
        "data": (instruction("Context", data=[]), "Context: data must be a map, not a list"),
    }
    | {
        name: (
            instruction("Conditions", conditions=[condition(name)]),
            f"Conditions: the type {name} is reserved for Crossplane; choose another",
        )
        for name in ("Ready", "Synced", "Healthy")
    },
)
def test_faults(item, message):
    assert failure([item, item]) == message
