import pytest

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
