import pytest

from tests.cases import XR_TYPE
from tests.compose.steps import HEALTHY, UNHEALTHY, failure, step, table, thing

AUTO = {"autoReady": True}


@pytest.mark.parametrize("target", ["Default", "Resources", "PatchDesired"])
@pytest.mark.parametrize(("value", "ready"), [("True", True), ("False", False), ("Unspecified", None), (True, True)])
def test_the_annotation(target, value, ready):
    spec = {"target": target, "overwrite": False}
    answer = step([thing("a", ready=value)], spec, desired={"a": thing("a", ready="False")}, ready={"a": not ready})
    assert answer == {"resources": {"a": thing("a")}} | ({} if ready is None else {"ready": {"a": ready}})


@pytest.mark.parametrize(("target", "is_read"), [("Default", 0), ("XR", 0), ("Resources", 1), ("PatchDesired", 1)])
def test_the_annotation_on_other_resources(target, is_read):
    earlier = {"a": thing("a", ready="True"), "odd": {"metadata": "text"}}
    read = {"resources": earlier | {"a": thing("a")}, "ready": {"a": True}}
    assert step([], {"target": target}, desired=earlier) == (read if is_read else {"resources": earlier})


def test_unspecified_clears_the_readiness_of_the_xr():
    assert step([thing("a", XR_TYPE, ready="Unspecified")], dxr={"ready": "READY_TRUE"}) == {"xr": {"status": {}}}


@pytest.mark.parametrize(("value", "shown"), [("true", '"true"'), ("", '""'), (None, "null"), (1, "1"), ([], "[]")])
def test_any_other_value_is_fatal(value, shown):
    assert failure([thing("a", ready=value)]) == (
        f'resource "a": annotation krm.kcl.dev/ready: must be True, False or Unspecified, not {shown}'
    )


@table(
    "annotations, spec, observed, ready",
    {
        "nothing judges by default": ({}, {}, HEALTHY, None),
        "ready-when holds": ({"ready_when": "status.up"}, {}, {"status": {"up": True}}, True),
        "ready-when does not": ({"ready_when": "status.up"}, {}, {}, False),
        "ready-when, not observed": ({"ready_when": "!status"}, {}, None, False),
        "ready beats ready-when": ({"ready_when": "status.up", "ready": "True"}, {}, {}, True),
        "but not if Unspecified": ({"ready_when": "status.up", "ready": "Unspecified"}, {}, {}, False),
        "None is no annotation": ({"ready_when": None}, {}, {}, None),
        "autoReady, healthy": ({}, AUTO, HEALTHY, True),
        "autoReady, unhealthy": ({}, AUTO, UNHEALTHY, None),
        "autoReady, not observed": ({}, AUTO, None, None),
        "ready beats autoReady": ({"ready": "False"}, AUTO, HEALTHY, False),
        "ready-when beats autoReady": ({"ready_when": "status.up"}, AUTO, HEALTHY, False),
    },
)
def test_who_decides(annotations, spec, observed, ready):
    answer = step([thing("a", **annotations)], spec, observed={} if observed is None else {"a": observed})
    assert bool(answer.pop("conditions", None)) == (spec == AUTO and not ready)
    assert answer == {"resources": {"a": thing("a")}} | ({} if ready is None else {"ready": {"a": ready}})


def test_auto_ready_judges_the_resources_of_earlier_steps():
    desired = {key: thing(key) for key in "ab"}
    answer = step([], AUTO, desired=desired, ready={"b": False}, observed=dict.fromkeys("abc", HEALTHY))
    del answer["conditions"]
    assert answer == {"resources": desired, "ready": {"a": True, "b": False}}


def test_a_bad_expression_is_fatal_before_the_resource_exists():
    assert failure([thing("a", ready_when="lenght(a)")]) == (
        'resource "a": annotation krm.kcl.dev/ready-when: '
        '"lenght(a)" is not valid JMESPath: there is no function lenght()'
    )
