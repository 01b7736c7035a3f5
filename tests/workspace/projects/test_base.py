"""A project's tests pass only on what the image under its functions can do."""

import pytest
from click.testing import CliRunner

from function.cli.main import cli
from tests.files import write

MAP = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "team"}}
REQUIRED = f"items = [{MAP}] if option('params').requiredResources else []"
INSTRUCTION = (
    f"items = [{MAP}, {{apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = 'RequiredResources', requirements = {{}}}}]"
)
ANNOTATED = f"items = [{MAP} | {{metadata.annotations = {{'krm.kcl.dev/keep' = 'data'}}}}]"
USUAL = "xpkg.crossplane.io/crossplane-contrib/function-kcl"


def built_on(base):
    return {"metadata": {"annotations": {"krm.kcl.dev/base": base}}}


def rewritten(prefix):
    rule = {"matchImages": [{"prefix": USUAL}], "rewriteImage": {"prefix": prefix}}
    return {"spec": {"repository": "registry.example/shop", "imageConfigs": [{"spec": rule}]}}


@pytest.mark.parametrize(
    ("program", "project", "said"),
    [
        (REQUIRED, {}, "function-kcl 0.12.1, which lacks params.requiredResources"),
        (REQUIRED, rewritten("mirror.example/function-kcl"), "lacks params.requiredResources"),
        (REQUIRED, built_on("function-kcl:v0.12.2"), "1 passed"),
        (REQUIRED, rewritten("registry.example/function-kcl-py"), "1 passed"),
        (INSTRUCTION, {}, "lacks the instruction RequiredResources"),
        (ANNOTATED, built_on("function-kcl:v0.12.2"), "lacks the annotation krm.kcl.dev/keep"),
        (ANNOTATED, built_on("function-kcl-py"), "1 passed"),
        (ANNOTATED, built_on("other"), "krm.kcl.dev/base must be function-kcl-py or function-kcl:vX.Y.Z"),
    ],
)
def test_what_the_base_lacks(here, program, project, said):
    write("crossplane-project.yaml", {"kind": "Project", "spec": {"repository": "registry.example/shop"}, **project})
    write("functions/f/kcl.mod").write_text("")
    write("functions/f/main.k").write_text(program)
    wanted = {"requirementName": "a", "apiVersion": "v1", "kind": "ConfigMap", **MAP["metadata"]}
    step = {"step": "f", "functionRef": {"name": "shopf"}, "requirements": {"requiredResources": [wanted]}}
    of = {"apiVersion": "example.org/v1", "kind": "App"}
    composition = {"apiVersion": "apiextensions.crossplane.io/v1", "kind": "Composition", "metadata": {"name": "a"}}
    spec = {
        "composition": composition | {"spec": {"compositeTypeRef": of, "mode": "Pipeline", "pipeline": [step]}},
        "xr": of | {"metadata": MAP["metadata"]},
        "extraResources": [MAP],
        "assertResources": [MAP],
    }
    write("tests/t/test.yaml", {"apiVersion": "meta.dev.upbound.io/v1alpha1", "kind": "CompositionTest", "spec": spec})
    done = CliRunner().invoke(cli, ["test"])
    assert said in done.output
    assert (done.exit_code == 0) == (said == "1 passed")
