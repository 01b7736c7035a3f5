"""As a project's base image: its build copies a function to /src, with links followed, and sets two variables."""

import shutil

import yaml
from click.testing import CliRunner

from function.cli.main import cli
from function.objects.structs import to_dict
from tests.cli.test_flags import settings_from
from tests.programs import ROOT
from tests.server.running import request, running

POLICY = '{apiVersion = "v1", kind = "ConfigMap", metadata.name = "policy", zone = "a\\nb\\n"}\n'


def test_a_projects_function_answers_as_it_did_in_the_projects_tests(tmp_path):
    project, src = tmp_path / "project", tmp_path / "src"
    shutil.copytree(ROOT / "example/project", project, symlinks=True)
    (project / "upbound.yaml").write_text((project / "upbound.yaml").read_text().partition("  dependsOn:")[0])
    program = project / "functions/storage/main.k"
    program.write_text(program.read_text().replace("items = [\n", f"items = [\n{POLICY}"))

    def command(*arguments):
        arguments = [*map(str, arguments), "--schemas", str(project / "apis/provider")]
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    command("models", project)
    rendered = command("render", project / "examples/storage.yaml", project / "apis/storage/composition.yaml")
    _, bucket, policy = yaml.safe_load_all(rendered)
    shutil.copytree(project / "functions/storage", src)
    files = sorted(src.rglob("*"))

    xr = yaml.safe_load((project / "examples/storage.yaml").read_text())
    req = request("", observed={"composite": {"resource": xr}})
    req.ClearField("input")
    with running("--like=0.12.2", env={"FUNCTION_KCL_DEFAULT_SOURCE": src, "KCL_PKG_PATH": src}, cwd="/") as server:
        rsp = server.run(req)
    assert (list(rsp.results), sorted(src.rglob("*"))) == ([], files)
    resources = {each["kind"]: each for each in (to_dict(it.resource) for it in rsp.desired.resources.values())}
    assert resources["Bucket"]["spec"] == bucket["spec"]
    assert resources["ConfigMap"]["zone"] == policy["zone"] == "a\nb"  # function-kcl drops this newline.


def test_a_projects_variables_do_not_imply_like():
    assert settings_from(FUNCTION_KCL_DEFAULT_SOURCE="/src", KCL_PKG_PATH="/src").like == ""
