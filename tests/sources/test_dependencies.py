import json
import os
import time
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from function.common.errors import FunctionError, TransientError
from tests.sources.packages import Repo, failure, imports, kcl_input, load, mod, package, says, tar, write
from tests.sources.servers import Reply, eventually


@pytest.fixture(scope="module")
def published(registry):
    for version in ("1.0.0", "2.0.0"):
        registry.push(f"deps/lib:{version}", package("lib", version))
    registry.push("deps/mid:1.0.0", package("mid", dependencies='lib = "1.0.0"'))
    registry.push("deps/loop:1.0.0", package("loop", dependencies='loop = "1.0.0"'))
    registry.push("deps/liar:1.0.0", package("liar", "0.1.0"))
    registry.push("deps/bare:1.0.0", {"main.k": ""})


@pytest.fixture(autouse=True)
def _default_registry(front, published, monkeypatch):
    monkeypatch.setenv("KPM_REG", front.host)
    monkeypatch.setenv("KPM_REPO", "deps")


@pytest.mark.parametrize(
    ("dependencies", "expected"),
    [
        ('lib = "1.0.0"', {"lib": "lib 1.0.0"}),
        ('lib = { version = "1.0.0", note = "ignored" }', {"lib": "lib 1.0.0"}),
        ('my-lib = { package = "lib", version = "1.0.0" }', {"my_lib": "lib 1.0.0"}),
        ('x = {\n  package = "lib",\n  version = "1.0.0",\n}', {"x": "lib 1.0.0"}),
        ('x = { package = "lib" }', {"x": "lib 2.0.0"}),
        ('x = { oci = "oci://HOST/deps/lib", tag = "1.0.0" }', {"x": "lib 1.0.0"}),
        ('x = { oci = "oci://HOST/deps/lib?tag=1.0.0" }', {"x": "lib 1.0.0"}),
        ('x = { oci = "oci://HOST/deps/lib?tag=2.0.0", tag = "1.0.0" }', {"x": "lib 1.0.0"}),
        ('x = { oci = "oci://HOST/deps/lib" }', {"x": "lib 2.0.0"}),
        ('x = { repo = "deps/lib", tag = "1.0.0" }', {"x": "lib 1.0.0"}),
        ('x = { reg = "HOST", repo = "deps/lib", tag = "1.0.0" }', {"x": "lib 1.0.0"}),
        ('x = { path = "near", oci = "oci://HOST/deps/lib" }', {"x": "near 1.0.0"}),
        ('x = { path = "near.tgz" }', {"x": "near 1.0.0"}),
        ('[dependencies]\nlib = "1.0.0"', {"lib": "lib 1.0.0"}),
        ('mid = "1.0.0"', {"mid": "mid 1.0.0", "lib": "lib 1.0.0"}),
        # Key order decides, not the order in the file, and the last one visited wins.
        ('mid = "1.0.0"\nlib = "2.0.0"', {"mid": "mid 1.0.0", "lib": "lib 1.0.0"}),
        ('a = { package = "mid" }\nlib = "2.0.0"', {"a": "mid 1.0.0", "lib": "lib 2.0.0"}),
    ],
)
def test_every_form(sources, registry, dependencies, expected):
    write(Path.cwd(), package("near", under="near/") | {"near.tgz": tar(package("near"), "gz")})
    assert imports(load(sources, dependencies=dependencies.replace("HOST", registry.host))) == expected


@pytest.mark.parametrize(
    ("dependencies", "problem"),
    [
        ("lib = 1.31", 'spec.dependencies: dependency lib: expected a version in quotes, such as "1.31", or a table'),
        ('lib: "1"', "spec.dependencies: line 1, column 4: invalid TOML: Expected '=' after a key"),
        ('lib = { pth = "." }', "spec.dependencies: dependency lib: it has none of path, git, oci, repo and version"),
        ('lib = ">=1"', 'spec.dependencies: dependency lib: ">=1" is not a tag; a version must be exact'),
        ('x = { git = "/r", tag = "a", branch = "b" }', "give at most one of tag, commit and branch"),
        ('x = { git = "/r", tag = "--upload-pack=id" }', '"--upload-pack=id" is not a branch, tag or commit'),
        ("a." * 60_000 + "a = 1", "invalid TOML: a value is too deep or too long"),
        ("#" * 2**18, "spec.dependencies: larger than 128 KiB"),
        ('lib = "3"', "dependency lib (oci://HOST/deps/lib:3): the tag 3 was not found"),
        ('liar = "1.0.0"', 'the package "liar" has no version "1.0.0", only "0.1.0"'),
        ('x = { repo = "deps/lib", package = "other" }', 'no kcl.mod there names a package "other", only "lib"'),
        ('x = { repo = "deps/bare" }', "dependency x (oci://HOST/deps/bare): it has no kcl.mod"),
        ('x = { path = "gone" }', "dependency x (gone): no such file or folder"),
        ('loop = "1.0.0"', "the dependencies form a cycle: loop -> loop"),
        ('a-b.package = "lib"\na_b.package = "lib"', "the dependencies a-b and a_b would both be imported as a_b"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_dependency_is_named(sources, front, dependencies, problem):
    assert problem.replace("HOST", front.host) in failure(sources, dependencies=dependencies)


def test_a_cycle_through_the_source_is_caught(sources):
    write(Path.cwd(), package("a", dependencies='b.path = "../b"', under="a/"))
    write(Path.cwd(), package("b", dependencies='a.path = "../a"', under="b/"))
    assert failure(sources, "./a") == (
        "source ./a: dependency b (../b): dependency a (../a): the dependencies form a cycle: the source -> b -> a"
    )


def test_shared_dependencies_are_walked_once(sources):
    for level in range(40):
        below = "".join(f'{side}{level}.path = "../{level + 1}"\n' for side in "ab") if level < 39 else ""
        write(Path.cwd(), package("p", dependencies=below, under=f"{level}/"))
    assert len(load(sources, "./0").packages) == 78


def test_an_edit_to_a_dependencys_kcl_mod_takes_effect(sources):
    write(Path.cwd(), package("near", dependencies='lib = "1.0.0"', under="near/"))
    time.sleep(0.06)
    input = kcl_input(dependencies='near.path = "near"')
    assert imports(sources.program(input, None))["lib"] == "lib 1.0.0"
    write(Path.cwd(), package("near", dependencies='lib = "2.0.0"', under="near/"))
    assert imports(sources.program(input, None))["lib"] == "lib 2.0.0"


def test_the_package_wins_over_the_input_and_that_over_the_file(start, tmp_path):
    common = write(tmp_path / "etc", {"deps": 'lib = "1.0.0"\nnear.path = "near"'} | package("near", under="near/"))
    app = write(tmp_path / "app", package("app", dependencies='lib = "1.0.0"'))
    sources = start(dependencies_file=common / "deps")
    assert imports(load(sources)) == {"lib": "lib 1.0.0", "near": "near 1.0.0"}
    assert imports(load(sources, dependencies='lib = "2.0.0"'))["lib"] == "lib 2.0.0"
    assert imports(load(sources, app, dependencies='lib = "2.0.0"'))["lib"] == "lib 1.0.0"


def test_kpms_settings_file_is_read(start, front, monkeypatch):
    saved = json.dumps({"DefaultOciRegistry": front.host, "DefaultOciRepo": "deps"})
    write(Path(os.environ["KCL_PKG_PATH"]), {".kpm/config/kpm.json": saved})
    monkeypatch.delenv("KPM_REG")
    monkeypatch.delenv("KPM_REPO")
    sources = start()
    assert sources._shared.kpm.registry == front.host  # Checked first, so that the real default is never asked.
    assert imports(load(sources, dependencies='lib = "1.0.0"')) == {"lib": "lib 1.0.0"}


def test_a_vendor_folder_needs_no_network(sources, front, tmp_path):
    dependencies = f'mid = "1.0.0"\nx = {{ git = "{front.url}/tool.git", tag = "v1" }}'
    files = package("app", dependencies=dependencies) | package("tool", says="vendored", under="vendor/x_v1/")
    files |= package("mid", dependencies='lib = "1.0.0"', says="vendored", under="vendor/mid_1.0.0/")
    files |= package("lib", says="vendored", under="vendor/lib_1.0.0/")
    assert imports(load(sources, write(tmp_path / "app", files))) == dict.fromkeys(["lib", "mid", "x"], "vendored")
    assert front.requests == []


def test_a_vendored_branch_is_used_when_asked_for_or_out_of_reach(sources, tmp_path):
    repo = Repo(tmp_path / "tool", package("tool", says="fresh"))
    vendored = package("tool", says="vendored", under="vendor/tool_main/")
    app = write(
        tmp_path / "app", package("app", dependencies=f'tool = {{ git = "{repo.url}", branch = "main" }}') | vendored
    )
    assert imports(load(sources, app)) == {"tool": "fresh"}
    assert imports(load(sources, app, config={"vendor": True})) == {"tool": "vendored"}
    write(app, {"kcl.mod": mod("app", dependencies=f'tool = {{ git = "{repo.url}-gone", branch = "main" }}')})
    assert imports(load(sources, app)) == {"tool": "vendored"}


def test_kcl_pkg_path_serves_the_default_registry_with_no_network(sources, front):
    write(Path(os.environ["KCL_PKG_PATH"]), package("lib", says="baked", under="lib_1.0.0/"))
    assert imports(load(sources, dependencies='lib = "1.0.0"')) == {"lib": "baked"}
    assert front.requests == []


def test_kcl_pkg_path_stands_in_for_another_registry_only_while_that_is_down(start, serve, registry):
    write(Path(os.environ["KCL_PKG_PATH"]), package("lib", says="baked", under="lib_1.0.0/"))
    other, sources = serve(lambda request: Reply(503)), start(refresh_interval=0.05)
    input = kcl_input(dependencies=f'x = {{ oci = "oci://{other.host}/deps/lib", tag = "1.0.0" }}')
    assert imports(sources.program(input, None)) == {"x": "baked"}
    assert "answered 503" in failure(sources, f"oci://{other.host}/deps/lib:1.0.0", kind=TransientError)
    other.answer = registry.forward
    eventually(lambda: imports(sources.program(input, None)) == {"x": "lib 1.0.0"})


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("oci://localhost:1/acme/app", "oci://localhost:1/acme/app:9", "top"),
        ("oci://localhost:1/acme/app", "oci://localhost:1/acme/app?tag=9&mod=sub:9.0", "inner"),
        ("git::http://localhost:1/r", "git::http://u:p@localhost:1/r.git//sub?ref=v9", "inner"),
        ("git::http://localhost:1/r//sub", "git::http://localhost:1/r//sub?ref=v9", "top"),
        ("http://localhost:1/a.tgz", "http://localhost:1/a.tgz?checksum=00", "top"),
        ("/src", "/src/", "top"),
    ],
)
def test_a_folder_replaces_a_source(start, tmp_path, name, source, expected):
    folder = write(tmp_path / "work", package("app", says="top") | package("sub", says="inner", under="sub/"))
    program = load(start(replacements=((name, folder),)), source)
    assert (says(program), program.fixed) == (expected, ())


@pytest.mark.parametrize("name", ["lib", "oci:///deps/lib"])
def test_a_folder_replaces_a_dependency_at_any_depth(start, front, tmp_path, name):
    folder = write(tmp_path / "work", package("fork", "0.0.1"))
    program = load(start(replacements=((name, folder),)), dependencies='mid = "1.0.0"')
    assert (imports(program), front.count("/lib/")) == ({"lib": "fork 0.0.1", "mid": "mid 1.0.0"}, 0)


def test_a_replacement_that_matches_nothing_is_reported(start, tmp_path):
    with pytest.raises(FunctionError, match=r"--replace oci://h/a:1: name the source without its tag"):
        start(replacements=(("oci://h/a:1", tmp_path),))
    sources = start(replacements=(("lbi", tmp_path),))
    load(sources)
    with capture_logs() as logs:
        sources.close()
    assert [(log["log_level"], log["name"]) for log in logs] == [("warning", "lbi")]
