"""A project's own tests, on copies of example/project."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest
from click.testing import CliRunner

from function.cli.main import cli
from function.fn import Function
from function.reports import tests as report
from function.settings import Settings
from function.tools.test.suite import run_tests
from tests.files import write
from tests.projects import PROVIDER_CRD, change, copy_project, listing, package, set_spec
from tests.sources.servers import running_registry

NOWHERE = "localhost:1/acme"
READY = "tests/test-ready/test.yaml"
MAIN = "functions/storage/main.k"
UNIT = "functions/storage/naming/naming_test.k"


@pytest.fixture
def project(here, monkeypatch):
    monkeypatch.chdir(copy_project(here / "project"))


@pytest.fixture
def run(function):
    def run(*paths, **flags):
        verdicts = list(run_tests([Path(path) for path in paths], function, **flags))
        return [verdict.state for verdict in verdicts], click.unstyle("\n".join(map(report.describe, verdicts)))

    return run


def test_a_fresh_clone_with_its_provider_in_a_registry(here):
    with running_registry(here, password=False) as registry:
        # As in a provider's family, what is needed comes from a dependency of the dependency.
        registry.push_xpkg("acme/provider-objects:v1.10.0", package(needs=[("registry.example/acme/family", ">=v2")]))
        registry.push_xpkg("acme/provider-objects:v1.9.0", package())
        registry.push_xpkg("acme/family:v2.0.0", package(PROVIDER_CRD))
        before = listing(copy_project("project", registry=f"{registry.host}/acme"))
        done = CliRunner().invoke(cli, ["test", "--junit", "junit.xml", "project"])
    assert (done.exit_code, done.stdout.partition(" in ")[0]) == (
        0,
        "PASS  project/functions/storage/naming/naming_test.k: test_has_the_namespace\n"
        "PASS  project/functions/storage/naming/naming_test.k: test_has_no_dots\n"
        "SKIP  project/tests/e2etest-storage: e2etest-storage\n"
        "      an end-to-end test needs a control plane and a cloud\n"
        "PASS  project/tests/test-ready/test.yaml: ready\n"
        "PASS  project/tests/test-storage: plain\n"
        "PASS  project/tests/test-storage: versioned\n\n"
        "5 passed, 0 failed, 1 skipped",
    )
    assert listing("project") == before
    junit = ElementTree.parse("junit.xml").getroot()
    assert (junit.get("tests"), junit.get("skipped"), len(list(junit.iter("skipped")))) == ("6", "1", 1)

    # The registry has gone, and the cache serves. Written models give the same verdicts.
    assert CliRunner().invoke(cli, ["models", "project"]).stdout == "Wrote 7 models to project/.up/kcl/models\n"
    assert Path("project/functions/storage/model/org/example/objectsm/v1beta1/bucket.k").is_file()
    assert "5 passed, 0 failed" in CliRunner().invoke(cli, ["test", "project"]).stdout


def test_a_dependency_that_cannot_be_had_and_the_way_out(here, run):
    copy_project("project", registry=NOWHERE)
    states, said = run("project/tests/test-ready")
    assert states == ["error"]
    assert "project/functions/storage/main.k:9: there is no model Bucket in models.org.example.objectsm.v1beta1" in said
    assert f"package {NOWHERE}/provider-objects" in said
    assert "--schemas PATH" in said
    set_spec("project", dependsOn=[{"package": f"{NOWHERE}/{name}", "version": "v1.0.0"} for name in "abc"])
    with Function(Settings()) as function:
        (verdict,) = run_tests([Path("project/tests/test-ready")], function)
    assert re.search(rf"\(package {NOWHERE}/a:v1.0.0: [^;]*; and 2 more\)", verdict.problems[0])
    write("crds/a.yaml").write_text(PROVIDER_CRD)
    assert run("project/tests/test-ready", schemas=[Path("crds")])[0] == ["passed"]


def test_a_model_that_nothing_defines(project, run):
    set_spec(".", dependsOn=[])
    change(MAIN, "objects.Bucket", "objects.Buckett")
    assert "main.k:9: there is no model Buckett in models.org.example.objectsm.v1beta1; check" in run(READY)[1]


def test_a_wrong_resource_fails_with_its_field(project, run):
    change(MAIN, '"Enabled" if', '"Suspended" if')
    states, said = run("tests/test-storage/main.k")
    assert states == ["passed", "failed"]
    assert 'spec.forProvider.versioning\n          - "Enabled"\n          + "Suspended"' in said


def test_validate_holds_the_output_against_the_schemas(project, run):
    change(MAIN, "status.url = _url", "status = {url = _url, other = 1}")
    assert run(READY)[0] == ["passed"]
    change(READY, "  xrPath", "  validate: true\n  xrPath")
    states, said = run(READY)
    assert (states, "status.other" in said) == (["failed"], True)


def test_assertions_may_see_what_an_older_up_rendered(project, run):
    change(MAIN, "naming.bucket(", "str(_xr.metadata.uid) + naming.bucket(")
    change(MAIN, "items = [", 'items = [\n    {apiVersion = "v1", kind = "Secret", metadata.name = "No_Name"}')
    owner = {"apiVersion": "platform.example.org/v1alpha1", "kind": "Storage", "name": "photos", "uid": ""}
    metadata = {
        "generateName": "photos-",
        "namespace": "shop",
        "annotations": {"crossplane.io/external-name": "Undefinedshop-photos"},
        "labels": {"crossplane.io/composite": "photos"},
        "ownerReferences": [owner | {"controller": True}],
    }
    ready = {"type": "Ready", "status": "False", "message": "Unready resources: No_Name, bucket"}
    spec = {
        "compositionPath": "../../apis/storage/composition.yaml",
        "xrPath": "/examples/storage.yaml",
        "context": [],
        "observedResources": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "other"}}],
        "assertResources": [
            {"apiVersion": "objects.m.example.org/v1beta1", "kind": "Bucket", "metadata": metadata},
            {"apiVersion": owner["apiVersion"], "kind": "Storage", "metadata": {"name": "photos"}}
            | {"status": {"conditions": [ready]}},
        ],
    }
    write(READY, {"apiVersion": "any/v1", "kind": "CompositionTest", "spec": spec})
    states, said = run(READY)
    assert states == ["passed"]
    assert 'note: it passes only as `up` rendered before 0.50; since then: the desired resource "No_Name" has' in said
    assert 'in a cluster: the desired resource "No_Name" has the invalid name' in run(READY, validate=True)[1]


def test_an_older_up_found_a_requirement_in_any_namespace_and_gave_a_result_its_step(project, run):
    change("upbound.yaml", "metadata:", "metadata:\n  annotations: {krm.kcl.dev/base: function-kcl:v0.12.2}")
    Path(MAIN).write_text(
        """_meta = "meta.krm.kcl.dev/v1alpha1"
_wanted = {apiVersion = "v1", kind = "ConfigMap", name = "a", namespace = "shop"}
_found = option("params").requiredResources?.a or []
items = [
    {apiVersion = _meta, kind = "RequiredResources", requirements.a = _wanted}
    {apiVersion = _meta, kind = "Events", events = [{event = {type = "Warning", message = str(len(_found))}}]}
]"""
    )
    result = {"apiVersion": "render.crossplane.io/v1beta1", "kind": "Result", "step": "storage", "message": "1"}
    spec = {
        "compositionPath": "apis/storage/composition.yaml",
        "xrPath": "examples/storage.yaml",
        "extraResources": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}],
        "assertResources": [result | {"severity": "SEVERITY_WARNING"}],
    }
    write(READY, {"apiVersion": "any/v1", "kind": "CompositionTest", "spec": spec})
    assert run(READY)[0] == ["passed"]


def test_assertions_see_the_uid_and_the_generated_names_of_a_current_up(project, run):
    bucket = {"apiVersion": "objects.m.example.org/v1beta1", "kind": "Bucket"}
    xr = {"apiVersion": "platform.example.org/v1alpha1", "kind": "Storage"}
    references = {"spec": {"crossplane": {"resourceRefs": [bucket | {"name": "photos-3d0ccfff5a01"}]}}}
    owned = {"metadata": {"ownerReferences": [{"uid": "793af3b0-f51e-5c43-a055-1b60c4de3f55"}]}}
    spec = {
        "compositionPath": "apis/storage/composition.yaml",
        "xrPath": "examples/storage.yaml",
        "assertResources": [xr | references, bucket | owned],
    }
    write(READY, {"apiVersion": "any/v1", "kind": "CompositionTest", "spec": spec})
    assert run(READY) == (["passed"], f"PASS  {READY}: test 1")
    change(MAIN, "items = [", 'items = [\n    {apiVersion = "v1", kind = "Secret", metadata.name = "surplus"}')
    states, said = run(READY)
    assert (states, "spec.crossplane.resourceRefs" in said, "0.50" in said) == (["failed"], True, False)


def test_an_observed_resource_that_a_current_up_would_not_find(project, run):
    assert run(READY) == (["passed"], f"PASS  {READY}: ready")
    change(READY, "        namespace: shop\n", "")
    states, said = run(READY)
    assert (states, 'since then: Storage "photos" differs: status.url' in said) == (["passed"], True)
    change(MAIN, "status.url = _url", 'status.url = _url + "/"')
    states, said = run(READY)
    assert (states, "note: this is as `up` rendered before 0.50" in said) == (["failed"], True)


def test_the_xrd_gives_defaults_only_where_the_test_names_it(project, run):
    change(READY, "      kind: Storage\n", "      kind: Storage\n      spec: {versioned: false}\n")
    assert run(READY)[0] == ["passed"]
    change(READY, "  xrdPath: apis/storage/definition.yaml\n", "")
    assert run(READY)[0] == ["failed"]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (READY, "assertResources", "assertResource", "spec.assertResource.*assertResources"),
        (READY, "  xrPath: examples/storage.yaml\n", "", "give one of spec.xr and spec.xrPath"),
        (READY, "examples/storage", "examples/gone", "examples/gone.yaml: cannot read it"),
        (READY, "      kind: Storage\n", "", r"spec.assertResources\[0\]: .* it has no kind"),
        (READY, "kind: CompositionTest", "kind: Test", "expected tests"),
        ("tests/test-storage/main.k", "items =", "item =", "test-storage: expected tests"),
        (
            "tests/test-storage/main.k",
            "validate = True",
            "validate = 1",
            r"tests/test-storage/main.k:11 \| validate = 1",
        ),
        (UNIT, '"photos") ==', '"photos" ==', f"{UNIT}:2"),
        ("upbound.yaml", "kind: Project", "kind: project", 'upbound.yaml: its kind must be Project, not "project"'),
        ("upbound.yaml", "  repository", "\trepository", "upbound.yaml: .*invalid YAML"),
    ],
)
def test_a_test_that_cannot_run(project, run, file, old, new, message):
    change(file, old, new)
    states, said = run(Path(file).parent)
    assert "error" in states
    assert re.search(message, said), said


@pytest.mark.parametrize(
    "path", ["tests/test-ready", READY, "tests/test-storage", "functions/storage", "apis/provider/buckets.yaml"]
)
def test_a_link_is_followed_and_one_that_dangles_is_named(here, project, run, path):
    Path(path).rename(here / "moved")
    Path(path).symlink_to(here / "target")
    states, said = run("tests")
    assert "error" in states
    assert f"{path}: it is a link to {here / 'target'}, which is missing" in said
    (here / "moved").rename(here / "target")
    assert run("tests")[0].count("passed") == 3


@pytest.mark.parametrize("folder", ["tests/test-storage", "functions/storage"])
def test_kcl_without_its_manifest(project, run, folder):
    Path(folder, "kcl.mod").unlink()
    states, said = run("tests/test-storage")
    assert set(states) == {"error"}
    assert re.search(rf"{folder}: a \w+ in KCL needs a kcl.mod", said)


def test_a_function_in_another_language(project, run):
    Path("functions/storage/kcl.mod").rename("functions/storage/main.py")
    states, said = run(READY)
    assert states == ["error"]
    assert "(functions/storage, written in Python), which is not built in" in said
    change(READY, "        url: https://shop-photos.example.org\n        (cond", "        (cond")
    done = CliRunner().invoke(cli, ["test", READY, "--skip-step", "storage", "--skip-step", "of-another-pipeline"])
    assert done.stdout.startswith(f'PASS  {READY}: ready\n      note: the step "storage" was stood in for')


def test_a_run_in_which_nothing_ran_does_not_pass(project):
    write("tests/test-python/main.py")
    done = CliRunner().invoke(cli, ["test", "tests/e2etest-storage", "tests/test-python"])
    assert done.exit_code == 2
    assert "it is written in Python" in done.stdout
    assert done.stdout.endswith("0 passed, 0 failed, 2 skipped in 0.00s; no test ran\n")


def test_a_unit_test_fails_alone_with_its_line_and_its_prints(project, run):
    change(
        UNIT,
        '    assert bucket("shop", "photos") == "shop-photos"',
        '    print(option("seen"))\n    assert False, "no"',
    )
    write("functions/storage/naming/kcl.yaml", {"kcl_options": [{"key": "seen", "value": "from kcl.yaml"}]})
    states, said = run(UNIT)
    assert states == ["failed", "passed"]
    assert f'{UNIT}:3 | assert False, "no"' in said
    assert "the program printed:\n        from kcl.yaml" in said


def test_a_unit_test_has_the_options_of_its_settings_and_no_others(here, run):
    given = {"params": {"oxr": {"name": "shop"}}, "env": "prod", "items": [1]}
    for file in ("a/kcl.yaml", "b/own.yaml"):
        write(file, {"kcl_options": [{"key": key, "value": value} for key, value in given.items()]})
    for folder, values in (("a", given), ("b", given), ("c", dict.fromkeys(given))):
        test = f"test_options = lambda {{\n    assert {{key = option(key) for key in {list(given)}}} == {values}\n}}\n"
        write(f"{folder}/main_test.k").write_text(test)
    assert run()[0] == ["passed", "failed", "passed"]
    assert run("b", settings_files=[Path("own.yaml")])[0] == ["passed"]
    assert run("c", settings_files=[Path("b/own.yaml")])[0] == ["failed"]
    assert run("c", settings_files=[Path("own.yaml")])[0] == ["error"]


def test_a_unit_test_writes_nothing(here, run):
    write("a_test.k").write_text('import file\ntest_write = lambda {\n    file.write("made", "x")\n}\n')
    assert (run()[0], listing(".")) == (["failed"], [Path("a_test.k")])


def test_an_operation_test_with_everything_inline(project, run):
    write("functions/note/kcl.mod").write_text("")
    write("functions/note/main.k").write_text(
        'items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "a", data = option("params").ctx}]'
    )
    pipeline = [{"step": "note", "functionRef": {"name": "acme-storagenote"}}]
    operation = {"apiVersion": "ops.crossplane.io/v1alpha1", "kind": "Operation", "metadata": {"name": "a"}}
    spec = {
        "operation": operation | {"spec": {"mode": "Pipeline", "pipeline": pipeline}},
        "context": {"key": "value"},
        "assertResources": [
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"key": "value"}}
        ],
    }
    write("tests/op/test.yaml", {"items": [{"apiVersion": "any/v1", "kind": "OperationTest", "spec": spec}]})
    assert run("tests/op") == (["passed"], "PASS  tests/op/test.yaml: test 1")


def test_crossplanes_own_layout_and_a_test_file_of_ours(project):
    Path("upbound.yaml").rename("crossplane-project.yaml")
    shutil.rmtree("tests")
    Path("functions/storage/model").unlink()
    Path("functions/storage/model").symlink_to("../../schemas/kcl")
    expect = {"resources": {"bucket": {"spec": {"managementPolicies": ["*"]}}}, "xr": {"spec": {"versioned": False}}}
    files = {"xr": "examples/storage.yaml", "composition": "apis/storage/composition.yaml"}
    write("a.test.yaml", {"version": 1, **files, "tests": [{"name": "a", "expect": expect}]})
    with Function(Settings()) as function:
        assert [verdict.problems for verdict in run_tests([Path("a.test.yaml")], function)] == [[]]


def test_the_flags_for_other_functions_reach_a_test_file_of_ours(project, run):
    Path("functions/storage/kcl.mod").rename("functions/storage/main.py")
    files = {"xr": "examples/storage.yaml", "composition": "apis/storage/composition.yaml"}
    write("a.test.yaml", {"version": 1, **files, "tests": [{"name": "a", "expect": {"absent": ["bucket"]}}]})
    assert run("a.test.yaml", skipped=["storage", "of-another-pipeline"]) == (
        ["passed"],
        'PASS  a.test.yaml: a\n      note: the step "storage" was stood in for: its function did not run',
    )
    runtime = "render.crossplane.io/runtime"
    annotations = {runtime: "Development", f"{runtime}-development-target": "127.0.0.1:1"}
    assert "127.0.0.1:1" in run("a.test.yaml", annotations=annotations)[1]
