"""Promise 2: a snapshot of format 1, which 6b12847 took of a real control plane. Never edit `snapshot.yaml`."""

import json
from pathlib import Path

from click.testing import CliRunner

from function.cli.main import cli
from function.workspace.snapshots import read_snapshot

SNAPSHOT = Path(__file__).with_name("snapshot.yaml")


def test_it_opens_and_plans(tmp_path):
    (main,) = (each for each in read_snapshot(SNAPSHOT).compositions if each["metadata"]["name"].endswith("-main"))

    def plan(text):
        (edited := tmp_path / "edited.json").write_text(text)
        result = CliRunner().invoke(cli, ["plan", str(edited), "--snapshot", str(SNAPSHOT)], catch_exceptions=False)
        return result.exit_code, result.stdout.splitlines()[-1]

    text = json.dumps(main | {"metadata": {key: main["metadata"][key] for key in ("name", "labels")}})
    assert plan(text) == (0, "No change in 1 XR.")  # The other one is pinned to its revision.
    assert plan(text.replace(": 7}", ": 8}")) == (1, "1 of 1 XR would change: 1 to update.")
