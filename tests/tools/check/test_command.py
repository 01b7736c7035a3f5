import os
import pty
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest

from function.common.errors import FunctionError
from tests.files import AUTO_READY, NAMESPACED_XR, XR, composition, kcl, write
from tests.programs import FUNCTION_KCL, ROOT
from tests.tools.check.bugs import BUGS, Bug, xrd

OTHER_STEP = {"step": "other", "functionRef": {"name": "function-go-templating"}}


def program(source, **fields):
    return Bug("", "", source, **fields).write(Path())


def test_the_example_of_the_readme(run, here):
    shutil.copytree(ROOT / "docs/buggy", "buggy")
    done = run("check", "buggy/composition.yaml", "--cases", 2, "--save", "tests", "--junit", "out/junit.xml")
    finding, summary = done.stdout.split("\n\n")
    assert done.exit_code == 1
    assert finding.splitlines() == [
        'deletion: "db" (Instance) is deleted, although the XR is the same',
        "  buggy/composition.yaml:31 | if groupId:",
        "  with this XR:",
        "    metadata:",
        "      name: demo",
        "      namespace: default",
        "    spec:",
        "      region: us-east-1",
        "  in these reconciles:",
        '    1. nothing exists yet -> creates "firewall"',
        '    2. "firewall" is ready -> creates "db"',
        '    3. "firewall" loses its status',
        "  saved as tests/database-deletion-db.test.yaml",
    ]
    assert summary.startswith("database: 1 finding in 2 cases, ")
    cases = ElementTree.parse("out/junit.xml").iter("testcase")
    assert [each.get("name") for each in cases if each.find("failure") is not None] == ["database: deletion"]
    assert run("test", "tests").exit_code == 1

    file = Path("buggy/composition.yaml")
    file.write_text(file.read_text().replace("if groupId:", 'if groupId or "db" in ocds:'))
    assert run("test", "tests").exit_code == 0


@pytest.mark.parametrize(
    ("ignored", "status"),
    [("deletion", 0), ("deletion:d?", 0), ("deletion:Thing", 0), ("deletion:network", 1), ("crash", 1)],
)
def test_ignore(report, here, ignored, status):
    found = report(*BUGS["deletion/while-ready"].write(here), "--ignore", ignored, cases=1)
    assert (found["status"], len(found["findings"]), found["compositions"][0]["ignored"]) == (
        status,
        status,
        1 - status,
    )


def test_an_assert_with_a_message_is_a_refusal_and_one_without_is_a_crash(run, report):
    source = 'assert not spec.description, "no prose, please"\nitems = [managed("db", {})]\n'
    done = run("check", *program(source), "--cases", 2)
    assert done.exit_code == 0
    assert done.stdout.startswith("refusal: ")
    assert "no prose, please" in done.stdout
    assert "into the XRD" in done.stdout
    assert "nothing found and 1 refusal" in done.stdout
    found = report(*program(source.replace(', "no prose, please"', "")), cases=2)
    assert [(each["name"], each["file"], each["xr"]["spec"]) for each in found["findings"]] == [
        ("crash", "composition.yaml", {"description": "alpha"})
    ]


def test_the_summary_names_what_was_never_exercised(report):
    source = """\
print("noise")
items = [
    managed("db", {tags = spec.tags, policy = spec.deletionPolicy, contacts = spec.contacts, at = spec.maintenance})
    if False: {apiVersion = "v1", kind = "Secret", metadata.name = "never"}
]
"""
    found = report(*program(source), cases=2)
    (summary,) = found["compositions"]
    assert (found["status"], found["stderr"], summary["tried"]["cases"]) == (0, "", 2)
    assert summary["neverExercised"] == {
        "fields": [],
        "unreadFields": ["spec.description"],
        "resources": ["Secret"],
        "branches": [{"file": "composition.yaml", "line": 31, "condition": "False", "outcome": True}],
    }
    assert summary["notes"] == ["no schema for Thing: specs are unchecked and statuses guessed; give --schemas"]


def test_an_example_brings_values_that_nothing_else_would(report):
    arguments = program(
        'items = [managed("db", {share = 1 // (len(spec.settings or {}) - 1)})]\n',
        spec={"properties": {"settings": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}},
    )
    example = write("xr.yaml", XR | {"spec": {"settings": {"fsync": "off"}, "description": "real"}})
    assert report(*arguments)["findings"] == []
    (finding,) = report(*arguments, "--example", example)["findings"]
    assert finding["xr"]["spec"] == {"settings": {"fsync": "off"}}


def test_an_example_of_a_cluster_scoped_xr_loses_its_namespace(report):
    definition = xrd({})
    definition["spec"]["scope"] = "Cluster"
    steps = kcl('items = [{apiVersion = "v1", kind = "Namespace", metadata.name = "team"}]'), AUTO_READY
    found = report(
        write("c.yaml", composition(*steps), definition), "--example", write("xr.yaml", NAMESPACED_XR | {"spec": {}})
    )
    assert (found["status"], found["findings"]) == (0, [])


def test_a_project_needs_no_arguments(report, monkeypatch):
    monkeypatch.chdir(ROOT / "example/project")
    found = report(cases=2)
    assert (found["status"], found["findings"]) == (0, [])
    assert [each["tried"]["cases"] for each in found["compositions"]] == [2]


def test_a_step_to_skip_need_only_be_in_one_composition(report):
    first, second = (composition(kcl("items = []"), *steps) for steps in ([OTHER_STEP], []))
    write("c.yaml", first, second | {"metadata": {"name": "second"}}, xrd({}))
    found = report("c.yaml", "--skip-step", "other", cases=1)
    assert (found["status"], [len(each["notes"]) for each in found["compositions"]]) == (0, [1, 0])
    found = report("c.yaml", cases=1)
    assert (found["status"], ["error" in each for each in found["compositions"]]) == (2, [True, False])


def test_a_saved_test_runs_although_the_skipped_step_is_another_compositions(report, run):
    crashing = composition(kcl("items = [][1]"))
    other = composition(kcl("items = []"), OTHER_STEP) | {"metadata": {"name": "other"}}
    write("c.yaml", crashing, other, xrd({}))
    assert report("c.yaml", "--skip-step", "other", "--save", "saved", cases=1)["status"] == 1
    done = run("test", "saved")
    assert (done.exit_code, "crash:" in done.stdout) == (1, True), done.stdout
    assert 'no step "absent" to stand in for' in report("c.yaml", "--skip-step", "absent", cases=1)["stderr"]


IMPOSSIBLE = {"x-kubernetes-validations": [{"rule": "false", "message": "closed"}]}


@pytest.mark.parametrize(
    ("steps", "definition", "message"),
    [
        ([kcl("items = [")], xrd({}), "c.yaml:"),
        ([kcl("items = []")], None, "no XRD for example.org/v1alpha1 XBucket; give --xrd"),
        ([kcl("items = []")], xrd(IMPOSSIBLE), "found no XR that the XRD accepts (spec: closed"),
        ([kcl('assert False, "closed"')], xrd({}), "no reconcile got through the pipeline"),
        ([kcl("./absent")], xrd({}), "absent"),
        ([kcl("items = []", spec={"target": "Nowhere"})], xrd({}), "Nowhere"),
        ([OTHER_STEP, AUTO_READY], xrd({}), "--skip-step"),
    ],
)
def test_what_cannot_be_checked_is_no_finding(report, steps, definition, message):
    found = report(write("c.yaml", composition(*steps), *filter(None, [definition])), cases=2)
    assert (found["status"], found["findings"]) == (2, [])
    assert message in found["stderr"]


def test_failures_that_do_not_happen_again_leave_nothing_checked(report, monkeypatch):
    monkeypatch.setattr("function.tools.check.search._Judge._reproduce", lambda *_: None)
    found = report(write("c.yaml", composition(kcl('items = [option("params").oxr.spec.a.b]')), xrd({})), cases=2)
    assert (found["status"], found["findings"]) == (2, [])
    assert "nothing was checked: no failure happened again when it was repeated" in found["stderr"]


def test_an_unknown_name_to_ignore(run):
    done = run("check", "c.yaml", "--ignore", "deleted")
    assert (done.exit_code, "did you mean deletion?" in done.stderr) == (2, True)


def test_a_seed_gives_the_same_on_any_number_of_cores(here, run):
    arguments = [*BUGS["crash/optional-object"].write(here), "--seed", "7", "--cases", "64"]
    ours, theirs = pty.openpty()
    done = subprocess.run(
        [FUNCTION_KCL, "check", *arguments, "--workers", "2"], stdout=subprocess.PIPE, stderr=theirs, text=True
    )
    os.close(theirs)
    terminal = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as stream:
        while text := stream.read(4096):
            terminal += text
    alone = run("check", *arguments, "--workers", "1")

    def timeless(output):
        return [line for line in output.splitlines() if not line.startswith("buckets: 1 finding in 64 cases, ")]

    assert (done.returncode, timeless(done.stdout)) == (1, timeless(alone.stdout))
    assert b"buckets: 64 cases, 1 found" in terminal
    assert alone.stderr == ""


def test_seconds_end_a_run(run):
    done = run("check", *program("items = []\n"), "--seconds", 0.01, "--workers", 1)
    assert done.exit_code == 0
    assert "nothing found in 2 cases" in done.stdout  # The smallest and the fullest XR are always tried.


def test_a_program_may_hold_characters_that_yaml_may_not(report):
    Path("main.k").write_text("items = []  # \x80 \x1b\n")
    assert report(write("c.yaml", composition(kcl("./main.k")), xrd({})), cases=1)["status"] == 0


def test_an_xr_as_the_first_argument_is_not_told_to_come_first(run, here):
    with pytest.raises(FunctionError, match=r'expected a Composition, found XBucket "my-bucket"$'):
        run("check", write("xr.yaml", XR), write("c.yaml", composition(kcl("items = []"))))
