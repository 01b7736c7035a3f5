"""How much `check` tries in its default time, on one core and on all, and whether it stops on a large XR."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from bench.suite import EXAMPLE, cpu_seconds
from function.common import yamlio


def tried(subject: Path, *flags: str) -> dict[str, float]:
    cpu, printed = cpu_seconds("check", subject, "--output", "json", *flags)
    counts: dict[str, float] = json.loads(printed)["compositions"][0]["tried"]
    return counts | {"cpu": cpu}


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
    """Arguments go to `check`, such as `--seconds 5`."""
    print("| Composition | Cores | Cases | Cases a second | Reconciles a second | CPU s |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        subjects = {name: EXAMPLE.parent / name / "composition.yaml" for name in ("docs/buggy", "example/app")}
        for name, subject in (subjects | {"example/project": offline_project(Path(folder))}).items():
            for cores, flags in (("1", ["--workers", "1"]), ("all", [])):
                counts = tried(subject, *flags, *sys.argv[1:])
                rates = " | ".join(f"{counts[each] / counts['seconds']:.0f}" for each in ("cases", "rounds"))
                print(f"| {name} | {cores} | {counts['cases']:,} | {rates} | {counts['cpu']:.1f} |", flush=True)
        for least in (300, 3000):
            counts = tried(with_long_list(Path(folder), least), "--seconds", "5")
            print(f"minItems: {least}, --seconds 5: {counts['cases']} cases in {counts['seconds']:.1f} s")


if __name__ == "__main__":
    main()
