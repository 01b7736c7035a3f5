"""Crossplane's CLI, calling our server, prints what `function-kcl render` prints; and it builds our package."""

import json
import tarfile

import pytest
import yaml

from function.common import yamlio
from function.crossplane.builtin import BUILT_IN
from function.objects.diff import diff
from function.objects.kubernetes import KEY_ANNOTATION
from function.objects.values import merged
from function.reports.differences import format_changes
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
    expected = [each for each in expected if each.get("reason") != "Dropped"]  # Only a server gives that event.
    changes = diff(expected, renders.documents(renders.ours(*files, *flags)))
    assert not changes, "\n".join(format_changes(changes))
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


ECHO = """
_p = option("params")
_timeless = [{k: v for k, v in each if k != "lastTransitionTime"} for each in _p.oxr.status.conditions]
_oxr = _p.oxr | {status.conditions = _timeless}
_ask = {apiVersion = "v1", kind = "ConfigMap", namespace = "shop"}
items = [
    {apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "RequiredResources", requirements = {
        named = _ask | {name = "b"}, labelled = _ask | {matchLabels.team = "shop"}, none = _ask | {name = "z"}
    }}
    {apiVersion = "example.org/v1", kind = "Thing", metadata.name = "echo", spec = {
        oxr = _oxr, ocds = _p.ocds, ctx = _p.ctx, required = _p.requiredResources, credentials = _p.credentials
    }}
    {**_p.dxr, status.fresh = 1}
]
"""
IN_A_CLUSTER = {
    "metadata": {"uid": "8d2c7a52-0000-4000-8000-000000000001", "generation": 3},
    "spec": {"crossplane": {"compositionRef": {"name": "echo"}, "compositionRevisionRef": {"name": "echo-1"}}},
    "status": {"stale": 1, "conditions": [{"type": "Own", "status": "True", "reason": "Said"}]},
}
XRS = {
    "new": {},
    "namespaced": {"metadata": {"namespace": "shop"}},
    "of a claim": {"metadata": {"labels": {"crossplane.io/claim-name": "c", "crossplane.io/claim-namespace": "shop"}}},
    "from a cluster": IN_A_CLUSTER,
}


@pytest.mark.parametrize("xr", XRS)
def test_a_program_is_given_the_same(xr, functions, tmp_path):
    def file(name, *objects):
        (tmp_path / name).write_text(yamlio.dump(list(objects)))
        return tmp_path / name

    def core(kind, name, **fields):
        metadata = {"name": name, "namespace": "shop", "labels": {"team": "shop"}}
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}

    of_type = {"apiVersion": "example.org/v1", "kind": "XEcho"}
    step = {
        "step": "echo",
        "functionRef": {"name": "function-kcl"},
        "input": {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": ECHO}},
        "credentials": [{"name": "api", "source": "Secret", "secretRef": {"name": "api", "namespace": "shop"}}],
    }
    composition = {
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "echo"},
        "spec": {"compositeTypeRef": of_type, "mode": "Pipeline", "pipeline": [step]},
    }
    old = merged(core("ConfigMap", "old"), {"metadata": {"annotations": {KEY_ANNOTATION: "old"}}})
    xr = merged(of_type | {"metadata": {"name": "x"}, "spec": {"size": 1}}, XRS[xr])
    flags = {
        "--required-resources": file("required.yaml", core("ConfigMap", "b"), core("ConfigMap", "a")),
        "--function-credentials": file("secrets.yaml", core("Secret", "api", data={"token": "dG9rZW4="})),
        "--observed-resources": file("observed.yaml", old),
        "--context-values": 'region={"name": "eu"}',
    }
    files = [file("xr.yaml", xr), file("composition.yaml", composition)]
    agreed(functions, files, "-xrc", *(f"{flag}={value}" for flag, value in flags.items()))


@examples("operation.yaml")
def test_an_operation(folder, functions):
    arguments = [folder / "operation.yaml", f"--watched-resource={folder / 'watched.yaml'}", "-rc"]
    operation, *rest = renders.documents(renders.theirs(*arguments, functions, operation=True))
    # The differences that docs/reference/tools.md states.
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
