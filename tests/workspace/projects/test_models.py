"""The models that a program gets: never stale ones, and Kubernetes' own with no network."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from function.cli.main import cli
from function.models import text
from tests.files import write
from tests.projects import PROVIDER_CRD, change, copy_project, package, set_spec
from tests.sources.servers import running_registry

MODELS = Path(".up/kcl/models")
TEST = "tests/test-ready"
WITHOUT_REGION = PROVIDER_CRD.replace("region", "zone")


def command(*arguments):
    done = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    return done.exit_code, done.output


@pytest.fixture
def project(here, monkeypatch):
    monkeypatch.chdir(copy_project(here / "project"))
    set_spec(".", dependsOn=[])


@pytest.mark.parametrize("writer", ["ours", "another tool"])
@pytest.mark.parametrize(("old", "new"), [("region", "zone"), ("name: v1beta1", "name: v1")])
def test_a_changed_schema_counts_at_once(project, writer, old, new):
    command("models")
    for file in MODELS.rglob("*.k") if writer != "ours" else ():
        change(file, text.HEADER, "")
    assert command("test", TEST)[0] == 0
    change("apis/provider/buckets.yaml", old, new)
    assert command("test", TEST)[0] != 0


def test_a_removed_schema_takes_its_model_along(project):
    command("models")
    shutil.rmtree("apis/provider")
    assert "there is no model Bucket" in command("test", TEST)[1]


def test_another_tools_models_of_a_dependency_are_used(project):
    command("models")
    for file in MODELS.rglob("*.k"):
        change(file, text.HEADER, "")
    shutil.rmtree("apis/provider")
    assert command("test", TEST)[0] == 0


def test_models_follow_the_schemas_that_they_were_written_from(project):
    Path("apis/provider").rename("../crds")
    command("models", "--schemas", "../crds")
    Path("../crds/buckets.yaml").write_text(WITHOUT_REGION)
    assert "region" in command("test", TEST)[1]
    shutil.rmtree("../crds")
    assert command("test", TEST)[0] == 0


def test_a_dependencys_models_serve_offline_until_its_version_changes(here, monkeypatch):
    with running_registry(here, password=False) as registry:
        registry.push_xpkg("acme/provider-objects:v1.0.0", package(PROVIDER_CRD))
        monkeypatch.chdir(copy_project(here / "project", registry=f"{registry.host}/acme"))
        command("models")
        registry.push_xpkg("acme/provider-objects:v1.1.0", package(WITHOUT_REGION))
        assert "region" in command("test", TEST, "--cache-dir", str(here / "online"))[1]
    offline = ("test", TEST, "--cache-dir", str(here / "offline"))
    assert command(*offline)[0] == 0
    set_spec(".", dependsOn=[{"package": "registry.example/acme/provider-objects", "version": "v2.0.0"}])
    assert "there is no model Bucket" in command(*offline)[1]


@pytest.mark.parametrize("edited", [WITHOUT_REGION, PROVIDER_CRD.replace("kind: Bucket", "kind: Box"), ""])
def test_stale_models_outside_a_project_are_an_error(here, edited):
    write("crds/a.yaml").write_text(PROVIDER_CRD)
    write("program/kcl.mod").write_text('[dependencies]\nmodels = {path = "../models"}\n')
    write("program/a_test.k").write_text(
        "import models.org.example.objectsm.v1beta1 as m\n"
        'test_a = lambda {\n    assert m.Bucket {spec.forProvider.region = "a"}\n}\n'
    )
    command("models", "--schemas", "crds")
    assert command("test")[0] == 0
    Path("crds/a.yaml").write_text(edited)
    code, said = command("test")
    assert (code, "models/org/example/objectsm/v1beta1/bucket.k: this model is stale" in said) == (2, True)


BUILT_IN = """\
import models.io.k8s.api.apps.v1 as apps
import models.io.k8s.api.core.v1 as core
import models.io.k8s.api.rbac.v1 as rbac

test_whole = lambda {
    container = {name = "a", ports = [{containerPort = 80}]}
    made = apps.Deployment {spec = {selector = {}, template.spec.containers = [container]}}
    assert made.apiVersion == "apps/v1"
    assert made.spec.template.spec.containers[0].ports[0].protocol == "TCP"
    assert rbac.RoleBinding {roleRef = {kind = "Role", name = "a"}}
}
test_forgetful = lambda {
    core.Service {spec.ports = [{name = "web"}]}
}
"""


@pytest.mark.parametrize("version", ["v1.33.0", "v1.99.0", None])
def test_built_in_kinds_need_no_download(project, version):
    set_spec(".", apiDependencies=[{"type": "k8s", "k8s": {"version": version}}] if version else [])
    Path("functions/storage/a_test.k").write_text(BUILT_IN)
    Path("functions/storage/main.k").unlink()
    said = command("test", "functions/storage/a_test.k")[1]
    assert "1 passed, 1 failed" in said
    assert "'port' of ServicePort is required" in said
    assert command("models")[0] == 0
    assert (MODELS / "io/k8s/api/batch/v1/CronJob.k").is_file()
