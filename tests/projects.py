"""Copies of the example project, to change and to break."""

import shutil
from pathlib import Path

from function.common import yamlio
from tests.programs import ROOT

PROVIDER_CRD = (ROOT / "example/project/apis/provider/buckets.yaml").read_text()


def copy_project(folder, *, registry=None):
    """With a registry's HOST/PATH, the provider's CRD is left out, and its package is pulled from there."""
    shutil.copytree(ROOT / "example/project", folder, symlinks=True, ignore=shutil.ignore_patterns(".up"))
    if registry:
        shutil.rmtree(Path(folder, "apis/provider"))
        rule = {"matchImages": [{"prefix": "registry.example/acme"}], "rewriteImage": {"prefix": registry}}
        set_spec(folder, imageConfig=[rule])
    return Path(folder)


def set_spec(folder, **fields):
    file = Path(folder, "upbound.yaml")
    (document,) = yamlio.read(file)
    file.write_text(yamlio.dump([document.value | {"spec": document.value["spec"] | fields}]))


def change(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def package(*documents, needs=()):
    """Return the package.yaml of a provider."""
    spec = {"dependsOn": [{"provider": name, "version": version} for name, version in needs]}
    meta = {"apiVersion": "meta.pkg.crossplane.io/v1", "kind": "Provider", "metadata": {"name": "any"}, "spec": spec}
    return "\n---\n".join([yamlio.dump([meta]), *documents])


def listing(folder):
    return sorted(Path(folder).rglob("*"))
