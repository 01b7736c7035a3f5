from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.common.errors import FunctionError
from function.compose.patch import set_leaves
from tests.cases import assert_same
from tests.compose.steps import table

CONFLICT = "which is a conflict because spec.overwrite is false"
SCALARS = st.sampled_from([None, True, False, 0, 1, "", "a"])
# The key decides the shape of its value, so that any two of these objects fit together.
OBJECTS = st.recursive(
    st.fixed_dictionaries({}, optional={"a": SCALARS, "b.c/d": SCALARS, "list": st.lists(SCALARS, max_size=3)}),
    lambda inner: st.fixed_dictionaries({}, optional={"a": SCALARS, "a[0]": inner, "": st.lists(inner, max_size=3)}),
)


def patched(resource, patch, **options):
    resource = deepcopy(resource)
    set_leaves(resource, patch, "it", **options)
    return resource


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: repr(value)}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, part in parts for place, leaf in leaves(part, (*path, key)).items()}


@table(
    "old, new, result",
    {
        "maps merge by key": ({"a": 1, "b": 2}, {"b": 3, "c": 4}, {"a": 1, "b": 3, "c": 4}),
        "lists merge by index": ([7, 8], [1], [1, 8]),
        "lists grow": ([{"a": 1}], [{"b": 2}, [3]], [{"a": 1, "b": 2}, [3]]),
        "null is written": ({"a": 1}, None, None),
        "a scalar replaces a list": ([1], "a", "a"),
        "a map replaces null": (None, {"a": 1}, {"a": 1}),
        "empty ones are created": ({}, {"a": {}, "b": []}, {"a": {}, "b": []}),
        "an empty map changes no map": ({"a": 1}, {}, {"a": 1}),
        "an empty map changes no scalar": (0, {}, 0),
        "an empty list changes no map": ({"a": 1}, [], {"a": 1}),
    },
)
def test_setting(old, new, result):
    assert_same(patched({"x": old}, {"x": new}), {"x": result})


@table(
    "old, new, message",
    {
        "a map over a scalar": ({"a.b": [0]}, {"a.b": [{"c": 1}]}, "x[a.b][0]: cannot set a map over a number"),
        "a list over a scalar": ("", [1], "x: cannot set a list over a string"),
        "a list over a map": ({}, [1], "x: cannot set a list over a map"),
        "a map over a list": ([], {"a": 1}, "x: cannot set a map over a list"),
        "another value": ("a", "b", f'x is "a" and would become "b", {CONFLICT}'),
        "true is not 1": (1, True, f"x is 1 and would become true, {CONFLICT}"),
        "null": (False, None, f"x is false and would become null, {CONFLICT}"),
        "a scalar over a list": ([1], 1, f"x is [1] and would become 1, {CONFLICT}"),
    },
)
def test_faults(old, new, message):
    with pytest.raises(FunctionError) as caught:
        patched({"x": old}, {"x": new}, overwrite=False)
    assert str(caught.value) == f"it: {message}"


def test_equal_and_null_values_are_no_conflict():
    assert patched({"a": 1, "b": None}, {"a": 1.0, "b": 2, "c": 3}, overwrite=False) == {"a": 1, "b": 2, "c": 3}


@table(
    "resource, patch",
    {
        "a Secret": ({"kind": "Secret", "data": {"a": "hidden"}}, {"data": {"a": "hidden too"}}),
        "a wrapped one": ({"m": {"kind": "Secret", "data": {"a": "hidden"}}}, {"m": {"data": {"a": "hidden too"}}}),
        "all of a wrapped one": ({"m": [{"kind": "Secret", "stringData": {"a": "hidden"}}]}, {"m": None}),
    },
)
def test_a_conflict_shows_no_values_of_a_secret(resource, patch):
    with pytest.raises(FunctionError, match="values of a Secret are not shown") as caught:
        patched(resource, patch, overwrite=False)
    assert "hidden" not in str(caught.value)


@given(OBJECTS, OBJECTS)
def test_the_result_has_the_leaves_of_both_and_the_patch_wins(resource, patch):
    assert leaves(patched(resource, patch)) == leaves(resource) | leaves(patch)


@given(OBJECTS, OBJECTS)
def test_a_second_time_changes_nothing_and_is_no_conflict(resource, patch):
    once = patched(resource, patch)
    assert_same(patched(once, patch, overwrite=False), once)


@given(OBJECTS, OBJECTS)
def test_setting_on_nothing_makes_a_copy(patch, later):
    original = deepcopy(patch)
    copy = patched({}, patch)
    assert_same(copy, original)
    set_leaves(copy, later, "it")
    assert_same(patch, original)


@given(OBJECTS, OBJECTS)
def test_a_conflict_is_exactly_a_changed_leaf(resource, patch):
    old = leaves(resource)
    if any(old.get(path, "None") not in ("None", leaf) for path, leaf in leaves(patch).items()):
        with pytest.raises(FunctionError, match="conflict"):
            patched(resource, patch, overwrite=False)
    else:
        assert_same(patched(resource, patch, overwrite=False), patched(resource, patch))
