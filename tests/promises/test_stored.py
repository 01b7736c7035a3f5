"""Promise 2: what users stored with a release opens, whole, in every later one."""

import re
import shutil
from contextlib import closing

import pytest
import yaml
from click.testing import CliRunner

from function.cli.main import cli
from function.common.errors import FunctionError
from function.settings.sources import SourceSettings
from function.sources.programs import Sources
from tests.files import write
from tests.promises import each_release
from tests.sources.packages import imports, load, says
from tests.tools.cluster.objects import config_map, namespace


@each_release
def test_test_files_and_golden_files(release, tmp_path):
    """A file whose resources a cluster would refuse needs `validate: false`, and nothing else."""
    suite = shutil.copytree(release / "suite", tmp_path / "suite")
    files = sorted(suite.rglob("*.test.yaml"))
    for file in files:  # The changelog's upgrade step: violations have the API server's words.
        file.write_text(re.sub(r"'(\w+)' is a required property", r"\1: Required value", file.read_text()))
    names = [test["name"] for file in files for test in yaml.safe_load(file.read_text())["tests"]]
    unchanged = CliRunner().invoke(cli, ["test", str(suite)], catch_exceptions=False).stdout
    assert unchanged.count("FAIL ") == unchanged.count("the API server would refuse this:"), unchanged

    for file in files:
        if f"FAIL  {file}:" in unchanged:
            file.write_text(file.read_text() + "validate: false\n")
    result = CliRunner().invoke(cli, ["test", str(suite)], catch_exceptions=False)
    assert (result.exit_code, f"\n{len(names)} passed, " in result.stdout) == (0, True), result.output


@each_release
def test_a_package_cache_serves_while_its_servers_are_down(release, tmp_path, monkeypatch):
    shutil.unpack_archive(release / "cache.tar.gz", tmp_path)
    monkeypatch.setenv("KPM_REG", "localhost:4")
    with closing(Sources(SourceSettings(cache_dir=tmp_path / "cache"))) as sources:
        for each in yaml.safe_load((release / "cached-sources.yaml").read_text()):
            program = load(sources, **each["spec"])
            text = " ".join([says(program), *imports(program).values()])
            assert all(f'"{part}' in text for part in each["gives"].split("-")), each
            if each["spec"].pop("credentials", None):
                with pytest.raises(FunctionError, match="cannot connect"):
                    load(sources, **each["spec"])


@each_release
def test_a_cluster_inventory_and_its_objects(release, box, api_server):
    ns, folder = "released", release / "cluster"
    box.put(namespace(ns))
    for obj in yaml.safe_load_all((folder / "live.yaml").read_text()):
        del obj["metadata"]["resourceVersion"]
        api_server.http.post(f"/api/v1/namespaces/{ns}/configmaps", json=obj).raise_for_status()
        box.edit(obj, {"metadata": {"managedFields": obj["metadata"]["managedFields"]}})  # Creating has added ours.
    manifests, xr = ("-f", folder / "manifests.yaml"), (folder / "xr.yaml", folder / "composition.yaml")
    owner = "--owner", "Shop/EU", "-n", ns
    assert tuple(box.run("diff", *manifests, *owner)) == (0, ["2 unchanged"], [])
    # The resource holds a value from the XR's status, which only the inventory has.
    assert tuple(box.run("diff", *xr, "-n", ns)) == (0, ["1 unchanged"], [])

    fewer = write("fewer.yaml", config_map("kept", a="1"))
    assert box.run("apply", "-f", fewer, *owner, "--prune", "-y").ok().lines[-1] == "1 changed, 1 deleted"
    assert box.get(config_map("kept", {"namespace": ns}))["data"] == {"a": "1"}
    box.run("delete", "-f", fewer, *owner, "-y").ok()
    box.run("delete", *xr, "-n", ns, "-y").ok()
    assert api_server.http.get(f"/api/v1/namespaces/{ns}/configmaps").json()["items"] == []
