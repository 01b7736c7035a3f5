import pytest

from tests.cases import XR_TYPE, assert_same
from tests.compose.steps import NEEDS_VPC, THING, VPC_REQUIREMENT, failure, notes, step, table, thing

KEY = "krm.kcl.dev/composition-resource-name"
OLD = {"desired": {"a": thing("a", {"spec": {"old": 1}, "data": 1})}, "ready": {"a": True}}
NEW = {"spec": {"new": 2}}
RESOURCES, PATCH, XR = ({"target": target} for target in ("Resources", "PatchDesired", "XR"))


def bases(**resources):
    return {"target": "PatchResources", "resources": [{"name": key, "base": base} for key, base in resources.items()]}


def selecting(expression, body):
    return {"metadata": {"annotations": notes(select=expression)}} | body


@table(
    "spec, answer",
    {
        "Default replaces": ({}, {"resources": {"a": thing("a", NEW)}}),
        "Resources replaces top-level fields": (RESOURCES, {"resources": {"a": thing("a", NEW | {"data": 1})}}),
        "PatchDesired sets leaves and keeps readiness": (
            PATCH,
            {"resources": {"a": thing("a", {"spec": {"old": 1, "new": 2}, "data": 1})}, "ready": {"a": True}},
        ),
        "PatchResources starts again from the base": (
            bases(a=THING | {"spec": {"base": 0}}),
            {"resources": {"a": THING | {"spec": {"base": 0, "new": 2}}}},
        ),
    },
)
def test_an_item_over_an_earlier_resource(spec, answer):
    assert step([thing("a", NEW)], spec, **OLD) == answer


def test_default_merges_only_the_status_of_the_xr():
    earlier = {"resource": {"status": {"map": {"a": 1, "b": 1}, "list": [1, 2], "gone": 1, "flag": True}}}
    items = [
        XR_TYPE | {"status": {"map": {"b": 0}, "list": [], "gone": None, "flag": False}, "spec": {"a": 1}},
        XR_TYPE | {"status": {"map": {"c": ""}}, "metadata": {"annotations": notes(ready="False")}},
    ]
    status = {"map": {"a": 1, "b": 0, "c": ""}, "list": [], "gone": None, "flag": False}
    assert_same(step(items, dxr=earlier), {"xr": {"status": status}, "xrReady": False})


@table(
    "item, spec, answer",
    {
        "with no status": (thing("a", XR_TYPE), {}, {"xr": {"status": {}}}),
        "not composed": (thing("a", XR_TYPE, composed="false"), {}, {"xr": {"status": {}}}),
        "composed": (thing("a", XR_TYPE, composed="true"), {}, {"resources": {"a": thing("a", XR_TYPE)}}),
        "a KCL boolean": (thing("a", XR_TYPE, composed=True), {}, {"resources": {"a": thing("a", XR_TYPE)}}),
        "under Resources": (thing("a", XR_TYPE), RESOURCES, {"resources": {"a": thing("a", XR_TYPE)}}),
    },
)
def test_an_item_of_the_kind_of_the_xr(item, spec, answer):
    assert step([item], spec) == answer


def test_the_target_xr_sets_any_field():
    items = [{"status": {"list": [1]}, "metadata": {"annotations": notes(ready="True")}}, {"spec": {"a": {}}}]
    answer = step(items, XR, dxr={"resource": {"status": {"list": [7, 8]}}})
    assert answer == {"xr": {"status": {"list": [1, 8]}, "spec": {"a": {}}}, "xrReady": True}


def test_patches_apply_in_order_and_never_change_identity():
    other = {"apiVersion": "other/v1", "kind": "Other"}
    items = [thing("b", other | {"spec": [value]}, composition_resource_name="a") for value in (1, 2)]
    assert step(items, PATCH, desired={"a": THING}) == {"resources": {"a": THING | {"spec": [2]}}}


def test_a_base_keeps_none_of_our_annotations():
    base = thing("a", composition_resource_name="b", ready="True", keep="spec")
    answer = step([], bases(a=base), observed={"a": {"spec": 1}})
    assert answer == {"resources": {"a": thing("a", {"spec": 1})}, "ready": {"a": True}}


def test_select_patches_each_match_on_its_own():
    items = [
        selecting("starts_with(metadata.name, 'a')", {"spec": {"tags": {"team": "x"}}}),
        thing("a1", {"spec": {"tags": {"own": "y"}}}),
        selecting("spec.tags.own", {"data": 1}),
        selecting("kind == 'None'", {"data": 2}),
    ]
    assert step(items, PATCH, desired={"a1": thing("a1"), "a2": thing("a2"), "nameless": THING})["resources"] == {
        "a1": thing("a1", {"spec": {"tags": {"team": "x", "own": "y"}}, "data": 1}),
        "a2": thing("a2", {"spec": {"tags": {"team": "x"}}}),
        "nameless": THING,
    }


def test_annotations_arrive_through_select_and_lists_add_up():
    spec = bases(a=thing("a", keep="x"), b=thing("b"))
    patch = {"metadata": {"annotations": notes(select="kind", keep="y")}}
    seen = {"x": 1, "y": 2}
    answer = step([patch], spec, observed={"a": seen, "b": seen})
    assert answer == {"resources": {"a": thing("a", seen), "b": thing("b", {"y": 2})}}


def test_an_unmatched_patch_waits_for_requirements():
    assert step([thing("ghost"), NEEDS_VPC], PATCH)["requirements"] == VPC_REQUIREMENT


@pytest.mark.parametrize("spec", [{}, RESOURCES])
def test_incomplete_resources_are_passed_on_with_warnings(spec):
    assert step([{"metadata": {"name": "a"}}], spec) == {
        "resources": {"a": {"metadata": {"name": "a"}}},
        "results": [
            'WARNING resource "a" has no apiVersion and no kind; '
            "Crossplane will refuse it unless a later step completes it",
        ],
    }


def test_an_earlier_resource_completes_an_item():
    answer = step([{"metadata": {"name": "a"}}], RESOURCES, desired={"a": THING})
    assert answer == {"resources": {"a": thing("a")}}


@pytest.mark.parametrize(
    ("value", "observed", "key"),
    [(True, ["name"], "name"), (True, [], "key"), (True, ["name", "key"], "key"), ("True", ["name"], "key")],
)
def test_a_resource_stays_where_function_kcl_put_it(value, observed, key):
    item = thing("name", composition_resource_name="key", ready=value, empty=None)
    answer = step([item], observed=dict.fromkeys(observed, THING))
    assert answer["resources"] == {key: thing("name", empty="")}


DUPLICATE = (
    'two items have the key "b": Thing "b" and Other "c"; '
    f"give one of them another metadata.name, or its own key in the annotation {KEY}"
)
TWINS = [thing("b"), thing("c", {"kind": "Other"}, composition_resource_name="b")]
ONLY_PATCHES = "annotation krm.kcl.dev/select: works only on the items of the targets PatchDesired and PatchResources"


@table(
    "items, spec, message",
    {
        "one key twice": (TWINS, {}, DUPLICATE),
        "one key twice under Resources": (TWINS, RESOURCES, DUPLICATE),
        "no match": (
            [thing("aa")],
            PATCH,
            'cannot patch with Thing "aa": no desired resource has the key "aa"; the nearest is "a"',
        ),
        "no key": (
            [NEW],
            PATCH,
            "cannot patch with item without a name: "
            f"give it a metadata.name, or the annotation {KEY} or krm.kcl.dev/select",
        ),
        "a conflict": (
            [thing("a", {"data": 2})],
            PATCH | {"overwrite": False},
            'resource "a": data is 1 and would become 2, which is a conflict because spec.overwrite is false',
        ),
        "a conflict on the XR": (
            [{"status": 1}, {"status": 2}],
            XR | {"overwrite": False},
            "the XR: status is 1 and would become 2, which is a conflict because spec.overwrite is false",
        ),
        "status": ([XR_TYPE | {"status": "up"}], {}, "the XR: status must be a map, not a string"),
        "composed": (
            [thing("b", composed="yes")],
            {},
            'Thing "b": annotation krm.kcl.dev/composed: must be "true" or "false", not "yes"',
        ),
        "select under Default": ([thing("b", select="kind")], {}, f'resource "b": {ONLY_PATCHES}'),
        "select under XR": ([thing("b", select="kind")], XR, f'Thing "b": {ONLY_PATCHES}'),
        "select fails on one resource": (
            [selecting("length(data)", {})],
            PATCH,
            'item without a name, on resource "a": annotation krm.kcl.dev/select: '
            '"length(data)" failed: length() takes string or array or object',
        ),
        "a list for an annotation": (
            [thing("b", depends_on=["a"])],
            {},
            'resource "b": annotation krm.kcl.dev/depends-on: must be a string, not a list',
        ),
    },
)
def test_faults(items, spec, message):
    assert failure(items, spec, **OLD) == message
