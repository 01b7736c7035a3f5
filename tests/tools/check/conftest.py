import json

import pytest
from click.testing import CliRunner

from function.cli.main import cli
from tests.rendering import function, here  # noqa: F401


@pytest.fixture
def run(here):  # noqa: F811
    """Run a command in this process, where Hypothesis and the schemas are loaded already."""

    def invoke(*arguments):
        return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)

    return invoke


@pytest.fixture
def report(run):
    """Run `check`, and return its JSON with the exit status."""

    def check(*arguments, cases=4):
        done = run("check", *arguments, "--cases", cases, "--workers", 1, "--output", "json")
        return json.loads(done.stdout) | {"status": done.exit_code, "stderr": done.stderr}

    return check
