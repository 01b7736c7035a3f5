import pytest

from function.compose.lifecycle.deletion import applied
from tests.compose.steps import NEEDS_VPC, THING, failure, instruction, step, table, thing

PROTECT = {"protect": ["db-*", "a[0]"]}
OBSERVED = {key: thing(key) for key in ("db-b", "db-a", "a[0]", "DB-c", "cache")}


def test_every_protected_resource_that_would_go_is_named():
    assert failure([], PROTECT, observed=OBSERVED) == (
        'spec.protect: "a[0]", "db-a", "db-b" would be deleted, being observed but no longer desired; '
        "if that is intended, change spec.protect"
    )


def test_any_step_so_far_may_desire_it():
    answer = step([thing("db-a"), thing("a[0]")], PROTECT, observed=OBSERVED, desired={"db-b": THING})
    assert sorted(answer["resources"]) == ["a[0]", "db-a", "db-b"]


def test_usages_count_as_desired():
    observed = {key: thing(key) for key in ("a", "b", "a-b-usage")}
    answer = step([thing("a", depends_on="b"), thing("b")], {"protect": ["*"], "usages": True}, observed=observed)
    assert answer["resources"].keys() == observed.keys()


@table(
    "kind, field",
    {
        "extra": ("ExtraResources", "extraResources"),
        "required": ("RequiredResources", "requiredResources"),
        "schemas": ("RequiredSchemas", "requiredSchemas"),
    },
)
def test_it_waits_until_every_requirement_is_answered(kind, field):
    items = [instruction(kind, requirements={"a": THING, "b": THING})]
    assert list(step(items, PROTECT, observed=OBSERVED, **{field: {"a": {}}})) == ["context", "requirements"]
    assert "would be deleted" in failure(items, PROTECT, observed=OBSERVED, **{field: {"a": {}, "b": {}}})


@pytest.mark.parametrize("item", [NEEDS_VPC, instruction("RequiredSchemas", requirements={"a": THING})])
def test_it_does_not_wait_for_what_crossplane_cannot_answer(item):
    meta = {"capabilities": ["CAPABILITY_CAPABILITIES"]}
    assert "would be deleted" in failure([item], PROTECT, observed=OBSERVED, meta=meta)


@pytest.mark.parametrize("target", ["Default", "PatchDesired", "XR"])
def test_remove_takes_out_what_earlier_steps_composed(target):
    desired = dict.fromkeys(("db-a", "db-b", "cache", "web"), THING)
    items = [instruction("Remove", keys=["db-*", "none-*"]), instruction("Remove", keys=["cache"])]
    answer = step(items, {"target": target}, desired=desired, ready={"cache": True})
    assert answer == {"resources": {"web": THING}}


def test_remove_comes_before_the_steps_own_items():
    answer = step([thing("a"), instruction("Remove", keys=["*"])], {"target": "Resources"}, desired={"a": {"x": 1}})
    assert answer == {"resources": {"a": thing("a")}}


def test_remove_takes_out_what_is_held_back():
    assert step([instruction("Remove", keys=["a"])], context={"krm.kcl.dev/held-back": ["a"]}) == {}


def test_remove_points_out_an_unknown_key():
    assert step([instruction("Remove", keys=["cach"])], desired={"cache": THING})["results"] == [
        'WARNING Remove: no desired resource has the key "cach"; the nearest is "cache"'
    ]


def test_protect_wins_over_remove():
    items, state = [instruction("Remove", keys=["db-a"])], {"db-a": thing("db-a")}
    assert '"db-a" would be deleted' in failure(items, PROTECT, observed=state, desired=state)


def test_a_resource_is_kept_with_only_the_fields_that_crossplane_owns():
    fields = {
        "f:metadata": {"f:labels": {"f:ours": {}}, "f:ownerReferences": {}},
        "f:spec": {"f:size": {}, "f:ports": {'k:{"port":80}': {".": {}, "f:port": {}}}, "f:tags": {'v:"a"': {}}},
    }
    managers = [
        {"manager": "provider", "fieldsV1": {"f:spec": {"f:zone": {}}}},
        {"manager": "apiextensions.crossplane.io/composed/0a", "fieldsV1": fields},
    ]
    observed = THING | {
        "metadata": {"name": "a", "uid": "1", "labels": {"ours": "", "theirs": ""}, "managedFields": managers},
        "spec": {"size": 1, "zone": "z", "ports": [{"port": 80, "nodePort": 1}, {"port": 81}], "tags": ["a", "b"]},
        "status": {"id": 1},
    }
    assert applied(observed) == THING | {
        "metadata": {"name": "a", "labels": {"ours": ""}},
        "spec": {"size": 1, "ports": [{"port": 80}], "tags": ["a"]},
    }
