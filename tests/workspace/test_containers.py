"""What is decided before any container starts. tests/containers runs them."""

import pytest

from function.common.errors import FunctionError
from function.settings.sources import SourceSettings
from function.workspace.containers.client import VARIABLE, Client, find_client
from function.workspace.containers.images import image_of
from function.workspace.containers.spec import container_spec
from function.workspace.definitions import functions_in
from function.workspace.projects.layout import find_project
from tests.files import write
from tests.rendering import function, here, render  # noqa: F401

DOCKER = "render.crossplane.io/runtime-docker-"
STEP = {"step": "old", "functionRef": {"name": "old"}}


def installed(package, **more):
    header = {"apiVersion": "pkg.crossplane.io/v1", "kind": "Function", "metadata": {"name": "old"}}
    return header | {"spec": {"package": package}, **more}


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Returns the only folder on PATH."""
    monkeypatch.delenv(VARIABLE)
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def test_with_neither_program_the_error_offers_the_other_ways(render, programs):  # noqa: F811
    with pytest.raises(FunctionError, match="neither Docker nor podman is installed") as caught:
        render(STEP, functions=[installed("127.0.0.1:1/no-program:v1")])
    assert all(way in str(caught.value) for way in ("--skip-step", "`steps:`", "runtime: Development"))


def test_a_docker_without_its_daemon_gives_way_to_podman(programs):
    def program(name, script):
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)

    program("docker", "echo Cannot connect to the Docker daemon. >&2; exit 1")
    with pytest.raises(FunctionError, match=r"`docker version` failed: Cannot connect to the Docker daemon$"):
        find_client()
    program("podman", "echo podman version 5")
    assert find_client() == Client(str(programs / "podman"), is_podman=True)


@pytest.mark.parametrize(("value", "said"), [("none", "is none"), ("rkt", "must be"), ("podman", "is not installed")])
def test_the_variable_chooses(programs, monkeypatch, value, said):
    monkeypatch.setenv(VARIABLE, value)
    with pytest.raises(FunctionError, match=said):
        find_client()


REFUSED = [
    ("env", "A=1,TOKEN"),
    ("env", "AWS_*"),
    ("env", "=1"),
    ("name", "--privileged"),
    ("network", "host"),
    ("network", "container:other"),
    ("cleanup", "remove"),
    ("pull-policy", "Sometimes"),
    ("publish-address", "127.0.0.1:80"),
    ("target", "unix:///a"),
]


@pytest.mark.parametrize(("name", "value"), REFUSED)
def test_a_wrong_annotation_is_named(name, value):
    with pytest.raises(FunctionError, match=f"^{DOCKER}{name}: "):
        container_spec("image", {DOCKER + name: value})


@pytest.mark.parametrize("image", ["--volume=/:/host", "a b", "a\n"])
def test_an_image_cannot_be_a_flag(image):
    with pytest.raises(FunctionError, match="is not the name of an image"):
        container_spec(image, {})


@pytest.mark.parametrize(("identifier", "image"), [("a.example/f:v1", "b.example/f:v1"), ("older", "a.example/f:v1")])
def test_a_clusters_mirror_counts_unless_the_package_has_been_edited(identifier, image):
    live = installed("a.example/f:v1", status={"currentIdentifier": identifier, "resolvedPackage": "b.example/f:v1"})
    assert image_of("old", functions_in([live])["old"], None, SourceSettings()) == image


def test_a_projects_mirror_counts_for_a_function_from_a_file(here):  # noqa: F811
    mirror = {"matchImages": [{"prefix": "a.example"}], "rewriteImage": {"prefix": "b.example/mirror"}}
    project = find_project(write("upbound.yaml", {"kind": "Project", "spec": {"imageConfig": [mirror]}}))
    given = functions_in([installed("a.example/f:v1")])["old"]
    assert image_of("old", given, project, SourceSettings()) == "b.example/mirror/f:v1"
