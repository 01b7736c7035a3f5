"""Fetched and local packages on the real engine."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.common import yamlio
from function.fn import Function
from function.settings import Settings
from function.settings.sources import SourceSettings
from tests.programs import FUNCTION_KCL
from tests.sources.packages import Link, Repo, mod, package, write
from tests.sources.servers import PASSWORD, USER, static


def names(*expressions, imports=""):
    return (
        imports
        + f'\nitems = [{{apiVersion = "v1", kind = "K", metadata.name = n}} for n in [{", ".join(expressions)}]]'
    )


@pytest.fixture(scope="module")
def function(tmp_path_factory):
    # The engine must take no notice of this kcl.mod above the cache.
    stray = write(tmp_path_factory.mktemp("stray"), {"kcl.mod": "", "lib/lib.k": 'name = "stray"'})
    with Function(Settings(SourceSettings(cache_dir=stray / "cache"))) as function:
        yield function


def run(function, source, login=None, **spec):
    """Return the keys of the desired resources, or the fatal message."""
    req = pb.RunFunctionRequest()
    req.input.update({"spec": {"source": str(source), **spec}})
    for name, value in (login or {}).items():
        req.credentials["kcl-registry"].credential_data.data[name] = value.encode()
    rsp = function.run(req).response
    return rsp.results[0].message if rsp.results else sorted(rsp.desired.resources)


def test_a_private_package_with_dependencies_from_git_and_a_registry(function, private_registry, org, tmp_path):
    private_registry.push(f"{org}/base:1", package("base", says='name = "base"'))
    base = f'base = {{ oci = "oci://{private_registry.host}/{org}/base", tag = "1" }}'
    repo = Repo(
        tmp_path / "mono",
        package("my-lib", dependencies=base, says='import base\nname = base.name + "-lib"', under="a/"),
    )
    main = names("my_lib.name", 'file.read("name.txt")', 'option("tier")', imports="import file\nimport my_lib")
    manifest = mod("app", dependencies=f'my-lib = {{ git = "{repo.url}", version = "1.0.0" }}')
    profile = '[profile]\nentries = ["src/main.k"]\narguments = ["tier=gold"]'
    private_registry.push(
        f"{org}/app:1", {"kcl.mod": manifest + profile, "src/main.k": main, "name.txt": "read", "x.k": "!"}
    )
    source = f"oci://{private_registry.host}/{org}/app:1"
    assert run(function, source, {"username": USER, "password": PASSWORD}) == ["base-lib", "gold", "read"]
    assert run(function, source).startswith(f"source {source}: {private_registry.host} denied access")


def test_imports_start_at_the_source_whatever_lies_above_the_cache(function, tmp_path):
    main, lib = names("lib.name", imports="import lib"), {"lib/lib.k": 'name = "own"'}
    repo = Repo(tmp_path / "repo", {"main.k": main} | lib)
    assert run(function, main, files=lib) == run(function, f"git::{repo.url}") == ["own"]


def test_an_entry_may_come_from_a_dependency(function, tmp_path):
    manifest = mod(
        "app", dependencies='base.path = "../base"\n[profile]\nentries = ["${base:KCL_MOD}/main.k", "main.k"]'
    )
    files = {"app/kcl.mod": manifest, "app/main.k": names("_base", "lib.name", imports="import lib")}
    files |= {"app/lib/lib.k": 'name = "own"'} | package("base", says='_base = "base"', under="base/")
    assert run(function, write(tmp_path / "work", files) / "app") == ["base", "own"]


def mount(folder, files, version):
    """Write files as the kubelet does for a ConfigMap, or update them."""
    write(folder / f"..{version}", files)
    old = (folder / "..data").resolve()
    (folder / "..data_tmp").symlink_to(f"..{version}")
    (folder / "..data_tmp").rename(folder / "..data")
    if old.name == "..data":
        write(folder, {top: Link(f"..data/{top}") for top in {name.split("/")[0] for name in files}})
    else:
        shutil.rmtree(old)


@pytest.mark.parametrize(
    ("under", "source", "path"),
    [("", "main.k", "../lib"), ("", "", "../lib"), ("in/", "in/main.k", "../../lib"), ("in/", "in", "../../lib")],
)
def test_a_mounted_package_finds_the_mount_beside_it(function, tmp_path, under, source, path):
    for version in ("2026_01", "2026_02"):
        main = names("lib.name", f'"app-{version}"', imports="import lib")
        mount(tmp_path / "app", package("app", "1", f'lib.path = "{path}"', says=main, under=under), version)
        mount(tmp_path / "lib", package("lib", says=f'name = "lib-{version}"'), version)
        assert run(function, tmp_path / "app" / source) == [f"app-{version}", f"lib-{version}"]


def test_above_a_linked_folder_is_first_the_links_place_and_then_its_targets(function, tmp_path):
    app = package("app", "1", 'lib.path = "../lib"', says=names("lib.name", imports="import lib"), under="far/app/")
    write(tmp_path, app | package("lib", says='name = "far"', under="far/lib/") | {"near/app": Link("../far/app")})
    assert run(function, tmp_path / "near/app") == ["far"]
    write(tmp_path, package("lib", says='name = "near"', under="near/lib/"))
    assert run(function, tmp_path / "near/app") == ["near"]


def test_a_link_to_a_common_file_of_the_repository(function, tmp_path):
    files = package("app", says=names("lib.name", imports="import lib"), under="app/")
    repo = Repo(tmp_path / "repo", files | {"app/lib/lib.k": Link("../../common.k"), "common.k": 'name = "common"'})
    assert run(function, f"git::{repo.url}//app") == ["common"]


@pytest.mark.parametrize(
    "files",
    [
        {"app/kcl.mod": '[profile]\nentries = ["../common/s.k", "main.k"]', "app/main.k": names("_s")},
        {"app/kcl.yaml": "kcl_cli_configs: {files: [../common/s.k, main.k]}", "app/main.k": names("_s")},
        {"app/main.k": names('file.read("../common/s.txt")', imports="import file")},
    ],
    ids=["entries", "kcl.yaml", "file.read"],
)
def test_a_source_reaches_the_rest_of_its_repository(function, tmp_path, files):
    repo = Repo(tmp_path / "repo", {"app/kcl.mod": "", "common/s.k": '_s = "common"', "common/s.txt": "common"} | files)
    assert run(function, f"git::{repo.url}//app") == ["common"]


def test_an_error_gives_the_packages_own_file_and_line(function, serve):
    server = serve(static({"/x/app.k": b'a = 1\nassert a == 2, "no"'}))
    assert run(function, f"{server.url}/x/app.k").startswith("app.k:2: ")


@pytest.mark.parametrize("fault", ["deleted", "closed"])
def test_only_a_relative_path_needs_the_working_directory(function, tmp_path, monkeypatch, fault):
    here, main = Path.cwd(), names('option("z") or "a"')
    repo = Repo(tmp_path / "app", package("app", says=main) | {"s.yaml": "kcl_options: [{key: z, value: b}]"})
    assert run(function, main) == ["a"]
    if fault == "deleted":
        here.rmdir()
    else:  # No mode keeps root out.
        monkeypatch.setattr(os, "access", lambda path, mode: path != here)
    for source in (main, repo.folder, f"git::{repo.url}"):
        assert run(function, source) == ["a"]
        assert run(function, source, config={"settings": [f"{repo.folder}/s.yaml"]}) == ["b"]
    assert run(function, repo.folder, config={"settings": ["s.yaml"]}) == ["b"]
    assert run(function, main, dependencies=f'app.path = "{repo.folder}"') == ["a"]
    for answer in (
        run(function, "../app"),
        run(function, "git::../app"),
        run(function, main, dependencies='a.path="."'),
    ):
        assert answer.endswith(": the path is relative, and the working directory is gone or cannot be entered")


def render(tmp_path, step, *flags):
    xr = {"apiVersion": "example.org/v1", "kind": "X", "metadata": {"name": "x"}}
    pipeline = [{"step": "kcl", "functionRef": {"name": "function-kcl"}, **step}]
    spec = {"compositeTypeRef": {"apiVersion": "example.org/v1", "kind": "X"}, "mode": "Pipeline", "pipeline": pipeline}
    composition = {"apiVersion": "apiextensions.crossplane.io/v1", "kind": "Composition", "spec": spec}
    write(tmp_path, {"xr.yaml": yamlio.dump([xr]), "composition.yaml": yamlio.dump([composition])})
    command = [FUNCTION_KCL, "render", tmp_path / "xr.yaml", tmp_path / "composition.yaml", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stderr or [document.value["metadata"]["name"] for document in yamlio.parse(done.stdout, "")[1:]]


def test_a_default_source_with_its_packages_baked_in_needs_no_input_and_no_network(tmp_path, monkeypatch):
    main = names("a.name", "b.name", imports="import a\nimport b")
    files = package("app", dependencies='a = "1.0.0"\nb = "1.0.0"', says=main, under="src/")
    files |= package("a", says='name = "vendored"', under="src/vendor/a_1.0.0/")
    write(tmp_path, files | package("b", says='name = "baked"', under="kcl_pkg_path/b_1.0.0/"))
    monkeypatch.setenv("FUNCTION_KCL_DEFAULT_SOURCE", str(tmp_path / "src"))
    assert render(tmp_path, {}) == ["baked", "vendored"]


def test_replace_on_the_command_line(tmp_path):
    write(
        tmp_path,
        package("app", dependencies='lib = "9.9.9"', says=names("lib.name", imports="import lib"), under="app/"),
    )
    write(tmp_path, package("lib", says='name = "unpublished"', under="lib/"))
    step = {
        "input": {
            "apiVersion": "krm.kcl.dev/v1alpha1",
            "kind": "KCLInput",
            "spec": {"source": "oci://localhost:1/app:1"},
        }
    }
    assert render(tmp_path, step, "--replace", "oci://localhost:1/app=../app", "--replace=lib=../lib") == [
        "unpublished"
    ]
    assert "is not NAME=DIR" in render(tmp_path, step, "--replace", "lib")
