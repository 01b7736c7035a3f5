"""How much `check` tries in its default time, on one core and on all."""

import json
import subprocess
import sys
from pathlib import Path

from bench.suite import COMMAND, EXAMPLE

SUBJECTS = ("docs/buggy/composition.yaml", "example/app/composition.yaml", "example/project")


def tried(subject: Path, *flags: str) -> dict[str, float]:
    done = subprocess.run([COMMAND, "check", subject, "--output", "json", *flags], stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"could not check {subject}")
    counts: dict[str, float] = json.loads(done.stdout)["compositions"][0]["tried"]
    return counts


def main() -> None:
    """Arguments go to `check`, such as `--seconds 5`."""
    print("| Composition | Cores | Cases | Cases a second | Rounds a second |\n|---|---|---|---|---|")
    for name in SUBJECTS:
        for cores, flags in (("1", ["--workers", "1"]), ("all", [])):
            counts = tried(EXAMPLE.parent / name, *flags, *sys.argv[1:])
            cases, rounds = (counts[each] / counts["seconds"] for each in ("cases", "rounds"))
            print(f"| {name} | {cores} | {counts['cases']:,} | {cases:.0f} | {rounds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
