import pytest

from function.objects.expressions import predicate

DATA = {"zero": 0, "no": False, "text": "secret", "empty": [], "list": [1, 2], "maps": [{"a": 1}, {}]}


@pytest.mark.parametrize(
    "expression", ["zero", "text", "list[1:]", "length(missing) || text", "not_null(missing, no, zero) == `false`"]
)
def test_true(expression):
    assert predicate(expression)(DATA) is True


@pytest.mark.parametrize(
    "expression", ["no", "missing", "empty", "''", "`{}`", "missing > `0`", "length(missing) > `0`"]
)
def test_false(expression):
    assert predicate(expression)(DATA) is False


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("", "it is incomplete"),
        ("a ==", "it is incomplete"),
        ("a = b", "see character 3"),
        ("a > 0", "see character 5; numbers go in backticks, like `0`"),
        ("a || nope(b)", "there is no function nope()"),
        ("length(a, b)", "Expected 1 argument for function length(), received 2"),
        ("(" * 2000 + "a" + ")" * 2000, "it is nested too deeply"),
        ("a" * 5000, "the expression is longer than 4096 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_expressions_fail_without_data(expression, reason):
    with pytest.raises(ValueError) as caught:
        predicate(expression)
    assert str(caught.value).endswith(reason)


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("abs(text)", "abs() takes number"),
        ("text > `0`", "an operator or function got a value that it cannot take"),
        ("list[::0]", "an operator or function got a value that it cannot take"),
        ("@" + " | [@, @]" * 50 + " | to_string(@)", "it makes too much data"),
        ("'\"'" + " | to_string([@])" * 50, "it makes too much data"),
        ("'ab'" + " | join(@, ['a', 'a', 'a', 'a'])" * 50, "it makes too much data"),
    ],
    ids=lambda text: text[:20],
)
def test_failures_show_no_data(expression, reason):
    with pytest.raises(ValueError) as caught:
        predicate(expression)(DATA)
    assert str(caught.value).endswith(f" failed: {reason}")
    assert "secret" not in str(caught.value)
