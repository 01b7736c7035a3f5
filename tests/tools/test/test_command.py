import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from tests.programs import FUNCTION_KCL

TESTS = r'{name: good, expect: {golden: g.yaml}}, {name: "<bad>\e[2J", expect: {resources: {a: {spec: {size: 2}}}}}'


def run(*arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_COLOR")} | variables
    return subprocess.run([FUNCTION_KCL, "test", *arguments], capture_output=True, text=True, env=environment)


def test_update_and_choose(suite):
    suite(TESTS)
    done = run("--update", "-k", "good")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("PASS  suite/a.test.yaml: good\n\n1 passed, 0 failed in ")
    assert "kind: Thing" in Path("suite/g.yaml").read_text()


def test_a_failure_is_a_coloured_diff(suite):
    done = run(suite(TESTS), "-k", "bad", FORCE_COLOR="1")
    assert done.returncode == 1
    assert "spec.size\n          \x1b[31m- 2\x1b[0m\n          \x1b[32m+ 1\x1b[0m\n" in done.stdout
    assert "\x1b[2J" not in done.stdout


def test_junit_and_a_broken_file(suite):
    suite(TESTS)
    Path("suite/0.test.yaml").write_text("{")
    done = run("--update", "--junit", "reports/junit.xml")
    assert done.returncode == 2
    assert "1 passed, 1 failed, 1 could not run in " in done.stdout
    assert "\x1b" not in done.stdout
    root = ElementTree.parse("reports/junit.xml").getroot()
    assert [root.get(total) for total in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [(case.get("name"), [child.tag for child in case]) for case in root.iter("testcase")] == [
        ("suite/0.test.yaml", ["error"]),
        ("good", ["system-out"]),
        (r"<bad>\x1b[2J", ["failure", "system-out"]),
    ]
