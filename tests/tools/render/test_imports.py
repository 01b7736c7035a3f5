"""Most of a plain render's time is imports, so it loads nothing that it does not use."""

import subprocess
import sys

from tests.programs import ROOT

LISTING = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from function.cli.main import main; main()"
UNUSED = (
    *("boto3", "botocore", "google.auth", "grpc", "httpx", "hypothesis", "jinja2", "kcl_lib", "kubernetes"),
    *("logging", "multiprocessing", "ssl", "structlog", "tarfile", "urllib3"),
)
OURS = (
    *("checking", "kube", "server", "reports.html", "engine.tracing", "explanation.explainer", "explanation.answers"),
    *("environment.providers", "schemas.cel.rules", "schemas.policies", "schemas.definitions", "tools.render.compare"),
    *("crossplane.builtin.environment_configs", "crossplane.builtin.extra_resources", "workspace.containers.runtime"),
    *("workspace.policy_specs", "workspace.projects.project_file", "workspace.snapshots"),
)


def test_what_the_example_does_not_load():
    files = (ROOT / "example" / f"{name}.yaml" for name in ("xr", "composition", "functions"))
    done = subprocess.run([sys.executable, "-c", LISTING, "render", *files], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "function.simulator.controller" in loaded
    assert loaded & {*UNUSED, *(f"function.{name}" for name in OURS)} == set()
