from pathlib import Path

import pytest

from function.common.errors import FunctionError
from function.workspace.projects.layout import dns_label, find_project
from tests.files import write


def project(name="upbound.yaml", **spec):
    write(name, {"apiVersion": "any/v1", "kind": "Project", "spec": spec})
    return find_project(Path(name))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("upbound/configuration-aws-network_network", "upbound-configuration-aws-networknetwork"),
        ("a.b/C_my_Fn-", "a-b-myn"),
        ("x" * 60 + "_abcdef", "x" * 60 + "ab"),
    ],
)
def test_names_are_sanitised_as_crossplane_does(text, label):
    assert dns_label(text) == label


def test_the_nearest_project_is_found_from_anywhere_inside(here, monkeypatch):
    project(repository="outer")
    project("inner/crossplane-project.yaml", repository="inner")
    write("inner/apis/upbound.yaml", {"apiVersion": "pkg.crossplane.io/v1", "kind": "Provider"})
    assert find_project(Path("inner/apis/c.yaml")).file == Path("inner/crossplane-project.yaml")
    assert find_project(Path("inner/../other.yaml")).spec.repository == "outer"
    monkeypatch.chdir("inner/apis")
    assert find_project(Path("c.yaml")).spec.repository == "inner"


def test_paths_and_functions(here):
    for file in ("code/a/kcl.mod", "code/b_c/go.mod", "code/.hidden/kcl.mod"):
        write(file)
    found = project(repository="localhost:5000/acme/db", paths={"functions": "code"})
    assert found.models == Path(".up/kcl/models")
    assert found.functions == {"acme-dba": (Path("code/a"), "KCL"), "acme-dbbc": (Path("code/b_c"), "Go")}


def test_crossplanes_own_layout(here):
    for file in ("functions/a/kcl.mod", "functions/unlisted/kcl.mod"):
        write(file)
    rules = {"a.io": "short", "a.io/acme": "long"}
    found = project(
        "crossplane-project.yaml",
        repository="a.io/db",
        paths={"schemas": "gen"},
        functions=[{"source": "Directory", "directory": {"name": "a"}}],
        dependencies=[{"type": "xpkg", "xpkg": {"package": "a.io/acme/p", "version": "v1"}}],
        imageConfigs=[
            {"spec": {"matchImages": [{"prefix": a}], "rewriteImage": {"prefix": b}}} for a, b in rules.items()
        ],
    )
    assert (found.models, list(found.functions)) == (Path("gen/kcl"), ["dba"])
    assert [found.rewritten(each.xpkg.repository) for each in found.dependencies()] == ["long/p"]
    assert found.rewritten("b.io/p") == "b.io/p"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"dependsOn": [{"version": "v1"}]}, r"spec.dependsOn\[0\]: it names no package"),
        ({"dependsOn": "x"}, "spec.dependsOn must be a list"),
        ({"apiDependencies": [{"type": "crd"}]}, r"spec.apiDependencies\[0\]: it has none of"),
        ({"paths": {"apis": "../x"}}, "spec.paths.apis: it must be inside the project"),
    ],
)
def test_a_bad_project_file_is_named(here, spec, message):
    with pytest.raises(FunctionError, match=f"^upbound.yaml: {message}"):
        project(**spec).folder("apis")
