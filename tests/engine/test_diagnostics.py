import pytest

from function.common.errors import SourceLocation
from function.engine.options.reads import EVERYTHING
from tests.engine.calls import giving, run, send, write
from tests.server.running import request

_CASES = {
    "an assert": ('a = 1\nassert a > 2, "too small"', "prog.k:2: too small"),
    "an assert with no message": ("assert False", "prog.k:1: assertion failed"),
    "a message of several lines": ('assert False, "one\\n  | two"', "prog.k:1: one\n  | two"),
    "a repeated syntax error": ('a = "x\n', "prog.k:1: unterminated string"),
    "two errors": ('a = b\nc: int = "x"', "prog.k:1: name 'b' is not defined\nprog.k:2: expected int, got str(x)"),
    "a missing package": ("import nope", "prog.k:1: cannot find the package nope; is it among the dependencies?"),
    "a note": (
        "a = 1\na = 2",
        "prog.k:2: Can not change the value of 'a', because it was declared immutable\n"
        "prog.k:1: The variable 'a' is declared here; change the variable name to '_a' to make it mutable",
    ),
    "a check": (
        'schema S:\n    a: int\n    check:\n        a > 2, "too small"\nx = S {a = 1}',
        "prog.k:5: Instance check failed\nprog.k:4: Check failed on the condition: too small",
    ),
    "many errors": (
        "\n".join(f"a{n} = b" for n in range(8)),
        "\n".join([*(f"prog.k:{n}: name 'b' is not defined" for n in range(1, 6)), "and 3 more"]),
    ),
    "a huge message": ('assert False, "x" * 9000', f"prog.k:1: {'x' * 2000}..."),
}


@pytest.mark.parametrize("name", _CASES)
def test_message(fast, name):
    source, message = _CASES[name]
    assert run(fast, source).fatal == message


def test_a_file_is_named_from_its_package(fast, engine, tmp_path):
    write(tmp_path, {"kcl.mod": "", "main.k": "import lib\nitems = [lib.x]", "lib/a.k": 'x = 1\nassert False, "no"'})
    assert run(fast, tmp_path, spec={"engine": engine}).fatal == "lib/a.k:2: no"


def test_an_error_inside_a_dependency_also_gives_the_users_line(fast, plain, tmp_path):
    write(tmp_path, {"kcl.mod": '[package]\nname = "dep"', "t.k": "f = lambda x {\n    x.a.b\n}"})
    source, spec = "import dep\n\nitems = [dep.f({})]", {"dependencies": f'dep = {{ path = "{tmp_path}" }}'}
    message = "prog.k:3: in dep/t.k:2: invalid value 'UndefinedType' to load attribute 'b'"
    assert [run(it, source, spec=spec).fatal for it in (fast, plain)] == [message, message]


def test_an_import_cycle_names_no_folder(fast):
    message = run(fast, "import a\nitems = [a.x]", spec={"files": {"a.k": "import b\nx = 1", "b.k": "import a"}}).fatal
    assert "cyclic import" in message
    assert "/" not in message


_KINDS = {
    'assert not _x, "no"': "refusal",
    'assert not _x, "invalid size ${_x.n} here"': "refusal",
    'assert not _x, "{} is invalid".format(_x.n) + "!"': "refusal",
    '_m = "nope"\nassert not _x, _m': "refusal",
    '_f = lambda x {\n    not x\n}\nassert _f(_x), "no"': "refusal",
    '_f = lambda x {\n    assert not x, "no"\n}\na = _f(_x)': "refusal",
    'assert not _x, \\\n    """one\n    two"""': "refusal",
    "assert not _x": "crash",
    'assert _x.a.b, "no"': "crash",
    'assert _x.a.b, "invalid"': "crash",
    'assert _x.a.b, "${_x} a"': "crash",
    '_m = "nope"\nassert _x.a.b, _m': "crash",
    'assert _x, "no"\na = _x.a.b': "crash",
    'assert nope, "no"': "compile",
    "a = (": "compile",
}


@pytest.mark.parametrize("source", _KINDS)
def test_kind(fast, engine, source):
    req = request(f'_x = option("params").x\n{source}\nitems = []', spec={"engine": engine, "params": {"x": {"n": 1}}})
    assert [send(fast, req, plain=plain).outcome.failure.kind for plain in (False, True)] == [_KINDS[source]] * 2


def test_a_place_has_a_path_unless_its_text_is_in_the_input(fast, tmp_path):
    write(tmp_path, {"kcl.mod": '[package]\nname = "dep"', "t.k": "f = lambda x {\n    x.a.b\n}"})
    spec = {"dependencies": f'dep = {{ path = "{tmp_path}" }}'}
    parts = run(fast, "import dep\nitems = [dep.f({})]", spec=spec).outcome.failure.parts
    assert parts[:3] == (SourceLocation("prog.k", 2), ": in ", SourceLocation("dep/t.k", 2, tmp_path / "t.k"))


def test_one_call_can_ask_for_the_plain_run(fast):
    assert [send(fast, request(giving("41")), plain=plain).mode for plain in (False, True)] == ["parked", "plain"]


def test_a_tool_can_ask_what_a_program_reads(plain):
    reads = plain.executor.reads(request(giving('option("params").oxr.spec.size')))
    assert list(reads.under("params").under("oxr").under("spec").keys) == ["size"]
    assert plain.executor.reads(request("a = (")) == EVERYTHING
