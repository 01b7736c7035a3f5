"""How fast `check` is on one core and on all, and whether it stops in time on a large XR."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from bench import commits
from bench.suite import EXAMPLE, cpu_seconds, ratios
from function.common import yamlio


def tried(subject: Path, *flags: str) -> dict[str, float]:
    printed = cpu_seconds("check", subject, "--output", "json", *flags)[1]
    counts: dict[str, float] = json.loads(printed)["compositions"][0]["tried"]
    return counts


def offline_project(folder: Path) -> Path:
    """Copy the example project without its provider, whose registry does not exist."""
    project = Path(shutil.copytree(EXAMPLE / "project", folder / "project", symlinks=True))
    (project / "upbound.yaml").write_text((project / "upbound.yaml").read_text().partition("  dependsOn:")[0])
    return project


def with_long_list(folder: Path, least: int) -> Path:
    """Copy the example app, with an XRD that demands a list of so many objects."""
    app = Path(shutil.copytree(EXAMPLE / "app", folder / f"app-{least}"))
    (xrd,) = (each.value for each in yamlio.read(app / "xrd.yaml"))
    spec = xrd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    entry = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}
    spec["properties"]["hosts"] = {"type": "array", "minItems": least, "items": entry}
    spec["required"].append("hosts")
    (app / "xrd.yaml").write_text(yamlio.dump([xrd]))
    return app / "composition.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="100", help="of each Composition")
    commits.add_flag(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subjects = {name: EXAMPLE.parent / name / "composition.yaml" for name in ("docs/buggy", "example/app")}
        for name, subject in (subjects | {"example/project": offline_project(Path(folder))}).items():
            for cores, workers in (("one core", ["--workers", "1"]), ("all cores", [])):
                counts = tried(subject, *(flags := ["--cases", arguments.cases, *workers]))
                cases, reconciles = (counts[each] / counts["seconds"] for each in ("cases", "rounds"))
                compared = ratios(arguments.against, "check", subject, *flags, runs=7) if workers else ""
                print(
                    f"{name}, {cores}: {cases:.0f} cases and {reconciles:.0f} reconciles a second{compared}", flush=True
                )
        for least in (300, 3000):
            counts = tried(with_long_list(Path(folder), least), "--seconds", "5")
            print(f"minItems: {least}, --seconds 5: {counts['cases']} cases in {counts['seconds']:.1f} s")


if __name__ == "__main__":
    main()
