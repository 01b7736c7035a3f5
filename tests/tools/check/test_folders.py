"""`check FOLDER`, and the baseline."""

import shutil
from pathlib import Path

from click.testing import CliRunner

from function.cli.main import cli

BUGGY = Path(__file__).parents[3] / "docs/buggy"


def check(*flags):
    return CliRunner().invoke(cli, ["check", ".", "--cases", "2", "--workers", "1", *flags], catch_exceptions=False)


def test_only_a_new_finding_fails_wherever_the_files_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, folder in (("composition.yaml", "apis/db/aws"), ("xrd.yaml", "definitions")):
        Path(folder).mkdir(parents=True)
        shutil.copy(BUGGY / name, folder)
    Path("chart/templates").mkdir(parents=True)
    Path("chart/Chart.yaml").write_text("name: chart\n")
    Path("chart/templates/composition.yaml").write_text("{{ if .Values.on }}\nkind: Composition\n")
    accepted = check("--update-baseline")
    assert (accepted.exit_code, "deletion:" in accepted.stdout) == (0, True), accepted.output

    file, start = Path("apis/db/aws/composition.yaml"), "          items = ["
    crash = '          _size = 1 // (0 if oxr.spec.region == "us-east-1" and "db" in ocds else 1)\n'
    text = file.read_text()
    file.write_text(text.replace(start, f"\n\n{start}"))
    assert check().exit_code == 0
    file.write_text(text.replace(start, crash + start))
    result = check()
    assert (result.exit_code, "crash:" in result.stdout, "deletion:" in result.stdout) == (1, True, False)
