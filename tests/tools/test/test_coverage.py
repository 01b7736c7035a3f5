"""`test --coverage`, at the user's own lines."""

from pathlib import Path

from click.testing import CliRunner

from function.cli.main import cli
from tests.files import XR, composition, kcl, write
from tests.rendering import here  # noqa: F401

SOURCE = """import lib
s = option("params").oxr.spec
assert s.size < 10, "too large"
_tier = "small"
if s.size > 5:
    _tier = "large"
items = [{
    apiVersion = "example.org/v1"
    kind = "Thing"
    metadata.name = "a"
    spec.odd = [n for n in [1, 2] if n % 2]
    spec.name = lib.name(s.size)
    if s.backup:
        spec.backup = "daily" if s.daily else "weekly"
}]
"""
LIBRARY = 'name = lambda n {\n    "one" if n == 1 else "many"\n}\n'


def covered(*specs, flags=()):
    write("c.yaml", composition(kcl(SOURCE, spec={"files": {"lib/lib.k": LIBRARY}})))
    tests = [
        {
            "name": str(index),
            "patch": {"spec": spec},
            "expect": {"failure": "too large"} if spec.get("size") == 10 else {"ready": False},
        }
        for index, spec in enumerate(specs)
    ]
    write("a.test.yaml", {"version": 1, "xr": str(write("xr.yaml", XR)), "composition": "c.yaml", "tests": tests})
    return CliRunner().invoke(cli, ["test", "--coverage", "out/lcov.info", *flags], catch_exceptions=False)


def records(text):
    """Return what the LCOV file says of the line of the Composition that has the text."""
    (number,) = [number for number, line in enumerate(Path("c.yaml").read_text().split("\n"), 1) if text in line]
    lines = Path("out/lcov.info").read_text().splitlines()
    return [line.replace(f":{number},", " ") for line in lines if f"DA:{number}," in line]


def test_lines_and_each_kind_of_branch_are_counted_inside_the_composition(here):  # noqa: F811
    done = covered({}, {"size": 2})
    assert done.exit_code == 0
    assert records("if s.size > 5") == ["DA 2", "BRDA 0,0,0", "BRDA 0,1,2"]
    assert records('_tier = "large"') == ["DA 0"]
    assert records("if n % 2")[1:] == ["BRDA 0,0,2", "BRDA 0,1,2"]
    assert records("if s.backup")[1:] == ["BRDA 0,0,0", "BRDA 0,1,2"]
    assert records("daily") == ["DA 0", "BRDA 0,0,-", "BRDA 0,1,-"]
    assert records('"one" if')[1:] == ["BRDA 0,0,1", "BRDA 0,1,1"]
    assert "SF:c.yaml\n" in Path("out/lcov.info").read_text()
    assert "`s.backup` is never true" in done.stdout
    assert "(13 of 15 lines, 6 of 10 branches)" in done.stdout


def test_a_run_that_an_assert_ends_counts_up_to_there(here):  # noqa: F811
    assert "could not be retraced" not in covered({"size": 10}).stdout
    assert (records("assert s.size"), records("if s.size > 5")[0]) == (["DA 1"], "DA 0")


def test_fail_under_gates_on_lines_and_branches_together(here):  # noqa: F811
    done = covered({}, {"size": 2}, flags=["--fail-under", "100"])
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (
        1,
        "The coverage of 76% is under the 100% of --fail-under.",
    )
    whole = covered({}, {"size": 6, "backup": True}, {"backup": True, "daily": True}, flags=["--fail-under", "100"])
    assert whole.exit_code == 0, whole.stdout


def test_a_unit_test_covers_its_package_but_not_itself(here):  # noqa: F811
    Path("kcl.mod").write_text("")
    Path("lib.k").write_text(LIBRARY)
    Path("lib_test.k").write_text('test_one = lambda {\n    assert name(1) == "one"\n}\n')
    done = CliRunner().invoke(cli, ["test", "--fail-under", "50"], catch_exceptions=False)
    assert done.exit_code == 0
    assert done.stdout.splitlines()[-3:] == [
        "lib.k: 2 of 2 lines, 1 of 2 branches",
        "  lib.k:2: `n == 1` is never false",
        "Coverage: 75% (2 of 2 lines, 1 of 2 branches)",
    ]
