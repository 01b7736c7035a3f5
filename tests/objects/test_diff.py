import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.objects.diff import ABSENT, FieldChange, diff, diff_by_key

CASES = {
    "equal numbers": ({"a": 1}, {"a": 1.0}, [], []),
    "true is not 1": ({"a": 1}, {"a": True}, [(("a",), 1, True)], [(("a",), 1, True)]),
    "an added key": ({}, {"a": {"b": 1}}, [(("a",), ABSENT, {"b": 1})], []),
    "null and absent": ({"a": None}, {}, [(("a",), None, ABSENT)], []),
    "null and a value": ({"a": None}, {"a": 0}, [(("a",), None, 0)], [(("a",), None, 0)]),
    "inside a list": ([{}], [{"a": 1}], [((0, "a"), ABSENT, 1)], []),
    "a longer list": ([1], [1, 2], [((1,), ABSENT, 2)], [((1,), ABSENT, 2)]),
    "a shorter list": ([1, None], [1], [((1,), None, ABSENT)], [((1,), None, ABSENT)]),
    "another type": ({}, [], [((), {}, [])], [((), {}, [])]),
}


@pytest.mark.parametrize(("old", "new", "whole", "partial"), CASES.values(), ids=CASES)
def test_diff(old, new, whole, partial):
    assert (diff(old, new), diff(old, new, partial=True)) == (whole, partial)


VALUES = st.recursive(
    st.sampled_from([None, 2, "a", True]), lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("ab"), inner)
)


@given(VALUES, VALUES)
def test_a_diff_is_empty_only_for_equals_and_mirrors_itself(old, new):
    assert (diff(old, new) == []) == (old == new)
    assert diff(new, old) == [FieldChange(path, after, before) for path, before, after in diff(old, new)]


def test_by_key():
    assert diff_by_key({"same": 1, "gone": 1}, {"same": 1, "new": 2}) == {
        "gone": [((), 1, ABSENT)],
        "new": [((), ABSENT, 2)],
    }
