"""Crossplane's CLI, calling our server, prints what `function-kcl render` prints; and it builds our package."""

import json
import tarfile

import pytest
import yaml

from function.common import yamlio
from function.crossplane.builtin import BUILT_IN
from tests.programs import ROOT
from tests.real_crossplane.harness import renders
from tests.server.running import running

EXAMPLES = ROOT / "example"


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    with running("--timeout=100s") as kcl, renders.stand_in(BUILT_IN["auto-ready"]) as auto_ready:
        addresses = {"function-kcl": kcl.address, "function-auto-ready": auto_ready}
        yield renders.write_functions(tmp_path_factory.mktemp("functions") / "functions.yaml", addresses)


def examples(name):
    return pytest.mark.parametrize("folder", sorted(path.parent for path in EXAMPLES.rglob(name)), ids=lambda f: f.name)


def agreed(functions, files, *flags):
    expected = renders.documents(renders.theirs(*files, functions, *flags))
    assert renders.documents(renders.ours(*files, *flags)) == expected
    return expected


@examples("xr.yaml")
def test_an_example_before_and_after_its_resources_exist(folder, functions, tmp_path):
    files = [folder / "xr.yaml", folder / "composition.yaml"]
    optional = {"--xrd": folder / "xrd.yaml", "--required-resources": folder / "applications.yaml"}
    flags = [f"{flag}={path}" for flag, path in optional.items() if path.exists()]
    _xr, *composed = agreed(functions, files, *flags)

    observed = tmp_path / "observed.yaml"
    observed.write_text(yamlio.dump([each | {"status": renders.READY} for each in composed]))
    agreed(functions, files, *flags, "-xrc", f"--observed-resources={observed}")


@examples("operation.yaml")
def test_an_operation(folder, functions):
    arguments = [folder / "operation.yaml", f"--watched-resource={folder / 'watched.yaml'}", "-rc"]
    operation, *rest = renders.documents(renders.theirs(*arguments, functions, operation=True))
    # The differences that docs/render.md states.
    del operation["spec"], operation["metadata"]["resourceVersion"]
    for condition in operation["status"]["conditions"]:
        condition["lastTransitionTime"] = "2024-01-01T00:00:00Z"
    assert renders.documents(renders.ours(*arguments)) == [operation, *rest]
    assert rest[0]["kind"] == "Deployment"


def test_the_package_builds_and_holds_our_metadata_and_crd(tmp_path):
    package = tmp_path / "function.xpkg"
    built = renders.cli(
        "xpkg", "build", f"--package-root={ROOT / 'package'}", f"--package-file={package}", cwd=tmp_path
    )
    assert built.returncode == 0, built.stderr

    with tarfile.open(package) as image:
        (layer,) = json.load(image.extractfile("manifest.json"))[0]["Layers"]
        with tarfile.open(fileobj=image.extractfile(layer)) as files:
            metadata, crd = filter(None, yaml.safe_load_all(files.extractfile("package.yaml")))
    assert metadata == yaml.safe_load((ROOT / "package/crossplane.yaml").read_text())
    assert crd["spec"] == yaml.safe_load((ROOT / "package/input/krm.kcl.dev_kclinputs.yaml").read_text())["spec"]
