"""Promise 2: version 1 of the settings file and of the baseline. Never edit `repository/`: add to it."""

import shutil
from pathlib import Path

from click.testing import CliRunner

from function.cli.main import cli


def test_a_settings_file_with_every_key_and_its_baseline(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("repository"), tmp_path / "repository"))
    result = CliRunner().invoke(cli, ["check", ".", "--cases", "2", "--workers", "1"], catch_exceptions=False)
    assert (result.exit_code, "nothing found (1 in the baseline)" in result.stdout) == (0, True), result.output
