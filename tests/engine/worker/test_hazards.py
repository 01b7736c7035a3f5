"""A first call looks at the text alone to tell whether a key that starts with `_` may be lost."""

import pytest

from function.engine.worker.analysis.hazards import may_hide_keys
from tests.engine.calls import function, giving, run

_LOST = [
    "{_a = 1}",
    "{_a: 1}",
    "{x._a = 1}",
    '{"_a" = 1}',
    "{'_a': 1}",
    "{\n    if True:\n        _a = 1\n}",
    "(lambda x = {_a = 1} { x })()",
    "(lambda -> {str:} { {_a = 1} })()",
    r'{"\x5fa" = 1}',
    'yaml.decode("b: 1\\n_a: 1")',
    '{"_${n}" = 1 for n in ["a"]}',
    'yaml.decode(base64.decode("X2E6IDE="))',
    'option("params").oxr.spec',
]


@pytest.fixture(scope="module")
def lazy():
    with function(eager=False) as it:
        yield it


@pytest.mark.parametrize("value", _LOST)
def test_a_first_call_warns_as_the_plain_run_does(lazy, plain, value):
    xr = {"_a": 1} if "option" in value else {}
    first, reference = (
        run(each, giving(f"{{data = {value}}}", "import base64\nimport yaml"), xr) for each in (lazy, plain)
    )
    assert "first call" in first.why
    assert first.response == reference.response
    assert may_hide_keys(value.encode()) or xr


@pytest.mark.parametrize(
    "text",
    [
        '_a = "${_b}-c_d"\nif _a:\n    _c = [_a, _b]',
        "_f = lambda _x: {str:any}, y: [str] -> {str:} {\n    _y = _x\n    _y\n}",
        "x = {\n    a = _b\n    if _c:\n        d_e = _f == 1\n}  # {_g = 1}",
        "schema S:\n    _a?: int\nx = S {\n    if True:\n        _a = 1\n}",
    ],
)
def test_private_variables_are_no_keys(text):
    assert not may_hide_keys(text.encode())


_PRIVATE = "schema S:\n    _a?: any\n    [...str]: any\n_spec = {b = 1}\nif _spec.b:\n    _c = 1"


@pytest.mark.parametrize(
    ("value", "runs", "lost"),
    [
        ("S {_a = 1}", 1, False),
        ("S {\n    if False:\n        _a = 1\n    else:\n        _a = 2\n}", 1, False),
        ("{data = S {_b = 1}}", 2, True),
        ("S {data._a = 1}", 2, True),
        ("S {data = {_a = 1}}", 2, True),
        ("{data = None or {_a = 1}}", 2, True),
    ],
)
def test_a_private_attribute_costs_no_second_run(lazy, plain, value, runs, lost):
    answers = []
    for each in (lazy, plain):
        before = each.stats()["compiles_total"]
        answers.append(run(each, giving(value, _PRIVATE)).response)
        assert each.stats()["compiles_total"] - before == runs
    assert answers[0] == answers[1]
    assert ("loses" in str(answers[0].results)) == lost
