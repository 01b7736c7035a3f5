"""The Dockerfile and deploy/, held against the code that they start."""

import re

import yaml

from function.cli.serve import serve
from function.common.units import parse_size
from function.engine.versions import choose, installed
from function.settings.releases import _ENGINES, release
from tests.programs import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()
DEPLOYMENT = yaml.safe_load((ROOT / "deploy/runtime-config.yaml").read_text())["spec"]["deploymentTemplate"]
(CONTAINER,) = DEPLOYMENT["spec"]["template"]["spec"]["containers"]


def test_the_image_has_the_engine_of_every_release_that_like_knows():
    by_folder = dict(pair.split("=") for pair in re.search(r"for engine in (.*); do", DOCKERFILE)[1].split())
    assert re.findall(r"\$AT/([\d.]+)", DOCKERFILE) == list(by_folder)
    engines = [*installed([]), *by_folder.values()]
    assert set(_ENGINES.values()) <= set(engines)
    assert [choose(wanted, engines) for wanted in ("0.12", "0.13")] == ["0.12.3", "0.13.2"]  # As in the first image.


def test_the_image_leaves_a_projects_variables_to_the_project():
    # Its build appends them, and a process reads the first of two.
    assert re.findall(r"^ENV (\w+)", DOCKERFILE, re.MULTILINE) == ["FUNCTION_KCL_ENGINES"]


def test_each_revision_names_its_own_deployment():
    assert "name" not in DEPLOYMENT["metadata"]


def test_the_pod_answers_like_a_release_and_has_room_for_twice_its_workers():
    assert release({each["name"]: each["value"] for each in CONTAINER["env"]}["FUNCTION_KCL_LIKE"])
    flags, limits = serve.make_context("serve", list(CONTAINER["args"])).params, CONTAINER["resources"]["limits"]
    needed = parse_size("200Mi") + flags["parked_budget"] + 2 * int(limits["cpu"]) * flags["memory_limit"]
    assert needed <= parse_size(limits["memory"])
