"""The Dockerfile and deploy/, held against the code that they start."""

import re

import yaml

from function.cli.serve import serve
from function.engine.versions import choose, installed
from function.like.quirks import ENGINES, quirks_of
from tests.programs import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()
DEPLOYMENT = yaml.safe_load((ROOT / "deploy/runtime-config.yaml").read_text())["spec"]["deploymentTemplate"]
(CONTAINER,) = DEPLOYMENT["spec"]["template"]["spec"]["containers"]


def test_the_image_has_the_engine_of_every_release_that_like_knows():
    by_folder = dict(pair.split("=") for pair in re.search(r"for engine in (.*); do", DOCKERFILE)[1].split())
    assert re.findall(r"\$AT/([\d.]+)", DOCKERFILE) == list(by_folder)
    engines = [*installed([]), *by_folder.values()]
    assert set(ENGINES.values()) <= set(engines)
    assert [choose(wanted, engines) for wanted in ("0.12", "0.13")] == ["0.12.3", "0.13.2"]  # As in the first image.


def test_the_image_leaves_a_projects_variables_to_the_project():
    # Its build appends them, and a process reads the first of two.
    assert re.findall(r"^ENV (\w+)", DOCKERFILE, re.MULTILINE) == ["FUNCTION_KCL_ENGINES"]


def test_each_revision_names_its_own_deployment():
    assert "name" not in DEPLOYMENT["metadata"]


def test_the_pod_gives_our_own_answers_within_limits_that_follow_its_own():
    flags = serve.make_context("serve", list(CONTAINER["args"])).params
    assert "env" not in CONTAINER
    assert not any(flags[name] for name in ("like", "workers", "memory_limit", "parked_budget"))
    assert CONTAINER["resources"]["limits"].keys() == {"cpu", "memory"}


def test_the_swap_differs_only_in_answering_like_a_release():
    swap = yaml.safe_load((ROOT / "deploy/swap/runtime-config.yaml").read_text())
    (variable,) = swap["spec"]["deploymentTemplate"]["spec"]["template"]["spec"]["containers"][0].pop("env")
    assert variable["name"] == "FUNCTION_KCL_LIKE"
    assert quirks_of(variable["value"]).release
    assert swap["spec"] == yaml.safe_load((ROOT / "deploy/runtime-config.yaml").read_text())["spec"]


def test_the_swap_ties_its_runtime_config_to_our_image_before_it_rewrites():
    runtime, swap = (each["spec"] for each in yaml.safe_load_all((ROOT / "deploy/swap/image-config.yaml").read_text()))
    config = yaml.safe_load((ROOT / "deploy/swap/runtime-config.yaml").read_text())
    assert runtime["runtime"]["configRef"]["name"] == config["metadata"]["name"]
    assert swap["rewriteImage"]["prefix"].startswith(runtime["matchImages"][0]["prefix"])
