from pathlib import Path

import click
import pytest

from function.common.errors import FunctionError
from function.testing import check
from function.tools.test.suite import run_tests


@pytest.fixture
def verdict(suite, function):
    def run(body, update=False):
        (only,) = run_tests([suite(f"{{name: t, {body}}}")], function, match="", update=update)
        return only.state, click.unstyle("\n".join(only.problems))

    return run


READY = "{conditions: [{type: Ready, status: 'True'}]}"
SEEN = (
    "{apiVersion: example.org/v0, kind: Thing, "
    "metadata: {name: a, annotations: {crossplane.io/composition-resource-name: a}}}"
)
PASSING = {
    "partial": "expect: {resources: {a: {spec: {size: 1, list: [1, 2], nothing: null}}}, xr: {status: {count: 1}}}",
    "absent and unready": "expect: {absent: [b], ready: false, readiness: {a: false}}",
    "assertions": """expect: {assert: ["connectionDetails.user == 'me'", "length(results[?severity == 'x'])"]}""",
    "context": "context: {k: v}, expect: {assert: context.k}",
    "failure": "patch: {spec: {size: 10}}, expect: {failure: too big}",
    "an inline XR": "xr: {apiVersion: example.org/v1alpha1, kind: XBucket, metadata: {name: z}, spec: {size: 2}}, "
    "expect: {resources: {a: {spec: {size: 2}}}}",
    "observed": f"observed: {SEEN}, " + "expect: {resources: {b: {spec: {saw: {apiVersion: example.org/v0}}}}}",
    "a status stays, and so does the XR's": f"rounds: [{{}}, {{status: {{a: {READY}}}}}, "
    "{expect: {readiness: {a: true, b: false}, resources: {b: {spec: {before: 2}}}}}]",
    "a new status replaces the old": f"rounds: [{{}}, {{status: {{a: {READY}}}}}, "
    "{status: {a: {}}, expect: {readiness: {a: false}}}]",
    "others' fields stay, ours are set again, and those we drop go": "rounds: [{}, "
    "{edit: {a: {spec: {size: 5, extra: 1}}}, patch: {spec: {size: 2}}, "
    "expect: {resources: {b: {spec: {saw: {spec: {size: 5, extra: 1, small: true}}}}}}}, "
    "{expect: {resources: {b: {spec: {saw: {spec: {size: 2, extra: 1, small: null}}}}}}}]",
    "a failed round changes nothing": "rounds: [{}, {patch: {spec: {size: 10}}, expect: {failure: too big}}, "
    "{patch: {spec: {size: 2}}, expect: {resources: {b: {spec: {before: 1, saw: {spec: {size: 1}}}}}}}]",
}


@pytest.mark.parametrize("body", PASSING.values(), ids=PASSING)
def test_passing(verdict, body):
    assert verdict(body) == ("passed", "")


FAILING = {
    "a field": (
        "expect: {resources: {a: {spec: {size: 2, list: [1]}}}}",
        'resource "a" differs (- expected, + rendered):\n  spec.size\n    - 2\n    + 1\n  spec.list[1]\n    + 2',
    ),
    "the XR": ("expect: {xr: {status: {a: b}}}", 'the XR differs (- expected, + rendered):\n  status.a\n    - "b"'),
    "missing": ("expect: {resources: {z: {}}}", 'resource "z" is missing; rendered: "a"'),
    "readiness of nothing": ("expect: {readiness: {z: false}}", 'resource "z" is missing; rendered: "a"'),
    "present": ("expect: {absent: [a]}", 'resource "a" should be absent, but was rendered'),
    "not ready": (
        "expect: {ready: true}",
        "the XR should be ready, but is not (unready: a)\n"
        '  Root cause: "a" (Thing a) is not ready: it does not exist yet',
    ),
    "readiness": (
        "expect: {readiness: {a: true}}",
        'resource "a" should be ready, but is not\n  Root cause: "a" (Thing a) is not ready: it does not exist yet',
    ),
    "a comparison": (
        "expect: {assert: resources.a.spec.size > `1`}",
        'assert "resources.a.spec.size > `1`" gave false\n  left:  1\n  right: 1',
    ),
    "a mistyped path": ("expect: {assert: resorces}", 'assert "resorces" gave null'),
    "no failure": ("expect: {failure: x}", 'expected a failure that says "x", but the render succeeded'),
    "no golden file": ("expect: {golden: g.yaml}", "the golden file suite/g.yaml does not exist; --update writes it"),
    "a round": (
        "rounds: [{}, {expect: {absent: [b]}}, {expect: {absent: [a]}}]",
        'in round 2:\nresource "b" should be absent, but was rendered',
    ),
}


@pytest.mark.parametrize(("body", "report"), FAILING.values(), ids=FAILING)
def test_failing(verdict, body, report):
    assert verdict(body) == ("failed", report)


@pytest.mark.parametrize("expect", ["{absent: [z]}", "{failure: too odd}"])
def test_another_failure_does_not_pass(verdict, expect):
    state, report = verdict(f"patch: {{spec: {{size: 0}}}}, expect: {expect}")
    assert state == "failed"
    assert "too small" in report.splitlines()[-2]


ERRORS = {
    "a mistyped key": ("expect: {resource: {a: {}}}", "expect.resource is an unknown key; did you mean resources?"),
    "a mistyped key in a round": ("rounds: [{satus: {}}]", "rounds[0].satus is an unknown key; did you mean status?"),
    "a repeated key": ("expect: {ready: true, ready: false}", "line 4: the key 'ready' is given twice"),
    "no expect": ("context: {}", "tests[0]: it expects nothing"),
    "an empty expect": ("expect: {resources: {}, absent: [], failure: ''}", "tests[0].expect: it expects nothing"),
    "an idle last round": ("rounds: [{expect: {ready: false}}, {}]", "its last round expects nothing"),
    "expect beside rounds": ("rounds: [{}], expect: {ready: true}", "expect belongs inside each round"),
    "failure and more": ("expect: {failure: x, ready: false}", "failure must stand alone"),
    "bad JMESPath": ("expect: {assert: 'a =='}", "is not valid JMESPath"),
    "a missing file is no expected failure": ("xr: gone.yaml, expect: {failure: gone}", "gone.yaml: cannot read it"),
    "a status for nothing": ("rounds: [{status: {a: {}}, expect: {ready: true}}]", '"a" has a status or an edit'),
    "an XR and an Operation": ("operation: o.yaml, expect: {ready: true}", "needs xr and composition, or else"),
    "one name twice": ("expect: {ready: true}}, {name: t, expect: {ready: true}", 'two tests are named "t"'),
}


@pytest.mark.parametrize(("body", "message"), ERRORS.values(), ids=ERRORS)
def test_errors(verdict, body, message):
    state, report = verdict(body)
    assert state == "error"
    assert message in report


HEADS = {
    "": "version is required",
    "version: 2\nnew: 1\n": "reads test files of version 1, not 2",
    "kind: Composition\n": "not a test file",
    "version: 1\n": "tests is empty",
}


@pytest.mark.parametrize(("head", "message"), HEADS.items())
def test_wrong_files(suite, function, head, message):
    (only,) = run_tests([suite("", head)], function, match="", update=False)
    assert only.state == "error"
    assert message in only.problems[0]


def test_golden_files(verdict):
    expect = "expect: {golden: out/g.yaml}"
    assert verdict(expect, update=True) == ("passed", "")
    golden = Path("suite/out/g.yaml")
    golden.write_text(f"# a comment\n{golden.read_text()}", newline="\r\n")
    assert verdict(expect) == ("passed", "")
    assert verdict(f"patch: {{spec: {{size: 2}}}}, {expect}") == (
        "failed",
        'resource "a" differs from suite/out/g.yaml (- expected, + rendered):\n'
        "  spec.size\n    - 1\n    + 2\n  spec.small\n    - true",
    )
    assert verdict(f"rounds: [{{}}, {{{expect}}}]")[1].endswith('resource "b" is not in suite/out/g.yaml')


PRECIOUS = {
    "its Composition": ("c.yaml", "", "the test reads it as an input"),
    "its XR": ("xr.yaml", "", "the test reads it as an input"),
    "its XR, by a link": ("link.yaml", "", "the test reads it as an input"),
    "an earlier render that it observes": ("old/g.yaml", "observed: old/g.yaml,", "the test reads it as an input"),
    "a new file in a folder that it reads": ("old/new.yaml", "observed: old,", "the test reads it as an input"),
    "the test file": ("a.test.yaml", "", "not the output of a render"),
    "another test's XR": ("other.yaml", "", "not the output of a render"),
    "a program": ("main.k", "", "not the output of a render"),
    "a folder": ("old", "", "not the output of a render"),
}


@pytest.mark.parametrize(("golden", "setup", "message"), PRECIOUS.values(), ids=PRECIOUS)
def test_update_replaces_only_golden_files(suite, verdict, golden, setup, message):
    def files():
        return {path: path.read_bytes() for path in Path("suite").rglob("*") if path.is_file()}

    verdict("expect: {golden: old/g.yaml}", update=True)
    Path("suite/link.yaml").symlink_to("xr.yaml")
    Path("suite/other.yaml").write_text(Path("suite/xr.yaml").read_text())
    Path("suite/main.k").write_text("a = {b: 1}\nc: d: e")
    body = f"{setup} expect: {{golden: {golden}}}"
    suite(f"{{name: t, {body}}}")
    before = files()
    state, problem = verdict(body, update=True)
    assert (state, files()) == ("error", before)
    assert problem.startswith(f"suite/{golden}: {message}")


def test_update_replaces_an_empty_or_outdated_golden_file(verdict):
    Path("suite/g.yaml").touch()
    for size in (1, 2):
        body = f"patch: {{spec: {{size: {size}}}}}, expect: {{golden: g.yaml}}"
        assert verdict(body, update=True) == verdict(body) == ("passed", "")


def test_tests_share_a_golden_file_only_if_they_agree(suite, function):
    path = suite(
        "{name: one, expect: {golden: g.yaml}}, {name: same, expect: {golden: g.yaml}}, "
        "{name: other, patch: {spec: {size: 2}}, expect: {golden: ../suite/g.yaml}}"
    )
    for _ in ("written", "already right"):
        verdicts = list(run_tests([path], function, match="", update=True))
        assert [verdict.state for verdict in verdicts] == ["passed", "passed", "error"]
        assert 'also the golden file of "one" in suite/a.test.yaml' in verdicts[2].problems[0]
    states = [verdict.state for verdict in run_tests([path], function, match="", update=False)]
    assert states == ["passed", "passed", "failed"]


def test_a_blank_failure_expects_nothing(verdict):
    state, problem = verdict("patch: {spec: {size: 10}}, expect: {failure: ' '}")
    assert (state, problem.rpartition(": ")[2]) == ("error", "it expects nothing")


def test_finding_and_choosing(suite, function):
    path = suite("{name: One, expect: {absent: [b]}}, {name: two, expect: {absent: [b]}}")
    Path(".hidden").mkdir()
    Path(".hidden/b.test.yaml").write_text("broken")

    def names(*paths, match=""):
        return [verdict.name for verdict in run_tests(paths, function, match=match, update=False)]

    assert names() == names(Path("suite"), path) == names(match="suite/a") == ["One", "two"]
    assert names(match="one") == ["One"]
    with pytest.raises(FunctionError, match='no test has "three"'):
        names(match="three")
    path.unlink()
    with pytest.raises(FunctionError, match="suite: found no test file"):
        names(Path("suite"))


def test_check(suite):
    path = suite("{name: good, expect: {absent: [b]}}, {name: bad, expect: {absent: [a]}}")
    check(str(path), match="good")
    with pytest.raises(AssertionError, match=r"(?s)1 passed, 1 failed.*FAIL  suite/a.test.yaml: bad\n.*size 1"):
        check(path)
    with pytest.raises(AssertionError, match="no test has"):
        check(path, match="neither")


def test_check_has_the_settings_that_the_command_has(suite, monkeypatch):
    file = suite("{name: a, expect: {resources: {a: {}}}}")
    check(file)
    monkeypatch.setenv("FUNCTION_KCL_LIKE", "0.0.1")
    with pytest.raises(AssertionError, match=r"0\.0\.1"):
        check(file)
