"""The porting guide with the real function-patch-and-transform, whose binary PATCH_AND_TRANSFORM names."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from tests.containers.commands import command
from tests.containers.podman import BASE, build, containers, podman
from tests.programs import ROOT

PLAN = ("plan", "composition.yaml", "--base=old", "--generate=20")


@pytest.fixture(scope="module")
def image(registry, tmp_path_factory):
    if not (binary := os.environ.get("PATCH_AND_TRANSFORM")):
        pytest.skip("PATCH_AND_TRANSFORM does not name the function's binary (see docs/architecture.md)")
    shutil.copy(binary, (folder := tmp_path_factory.mktemp("image")) / "function")
    (folder / "Dockerfile").write_text(f'FROM {BASE}\nCOPY function /\nUSER 65532\nENTRYPOINT ["/function"]\n')
    local = build(folder, "localhost/function-patch-and-transform")
    podman("push", "--quiet", local, pushed := f"{registry}/function-patch-and-transform:v0")
    yield pushed
    podman("rmi", "--ignore", pushed)


@pytest.fixture(autouse=True)
def _guide(image, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/porting", tmp_path / "porting"))
    monkeypatch.setenv("FUNCTION_KCL_CONTAINERS", "podman")
    function = yaml.safe_load(Path("old/functions.yaml").read_text())
    Path("old/functions.yaml").write_text(yaml.dump(function | {"spec": {"package": image}}))
    yield
    assert containers() == []


def test_it_renders_and_is_checked():
    xr = {"apiVersion": "example.org/v1", "kind": "Store", "metadata": {"name": "a"}, "spec": {"location": "EU"}}
    Path("xr.yaml").write_text(yaml.dump(xr))
    rendered = command("render", "xr.yaml", "old/composition.yaml", "old/functions.yaml", "--xrd=old/xrd.yaml")
    _, bucket = yaml.safe_load_all(rendered.stdout)
    assert bucket["spec"]["forProvider"] == {"region": "eu-north-1", "forceDestroy": True, "tags": {"team": "platform"}}
    command("check", "old/composition.yaml", "old/functions.yaml", "--cases=10")


def test_the_guides_port_changes_nothing():
    assert command(*PLAN).stdout.splitlines()[-1].startswith("No change in ")


MISTAKES = {
    "a default": ('if "team" in _spec else "platform"', 'or "ops"', ("update", "spec.forProvider.tags.team")),
    "a rare value": ("not _spec.keep", "True", ("update", "spec.forProvider.forceDestroy")),
    "the status": ("if _arn:", "if False:", ("update", "status.arn")),
    "readiness": ("autoReady: true", "autoReady: false", ("update", "status.conditions.Ready.status")),
    "the key": ('= "bucket"}', '= "store"}', ("delete",)),
    "a status that is not there yet": ("?.", ".", ("fail",)),
}


@pytest.mark.parametrize(("right", "wrong", "effect"), MISTAKES.values(), ids=MISTAKES)
def test_each_mistake_in_the_port_is_named(right, wrong, effect):
    Path("composition.yaml").write_text(Path("composition.yaml").read_text().replace(right, wrong))
    xrs = json.loads(command(*PLAN, "--output=json", code=1).stdout)["xrs"]
    found = {(each["action"], *(field["path"] for field in each["changes"])) for xr in xrs for each in xr["effects"]}
    assert effect in found
