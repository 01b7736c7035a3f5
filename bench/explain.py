"""What tracing costs: `explain` against `render`, and `test --coverage` against `test`. Whole commands, in turns."""

import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench.suite import COMMAND, EXAMPLE, write_suite

Arguments = tuple[str | Path, ...]


def cost(arguments: Arguments) -> tuple[float, float]:
    """Return the wall time and the CPU time of a command, which must succeed."""

    def now() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    before = now()
    subprocess.run([COMMAND, *arguments], check=True, stdout=subprocess.DEVNULL)
    return (after := now())[0] - before[0], after[1] - before[1]


def compare(name: str, plain: Arguments, traced: Arguments, target: float, runs: int) -> None:
    pairs = [(cost(plain), cost(traced)) for _ in range(runs)]
    wall, cpu = (statistics.median(new[part] / old[part] for old, new in pairs) for part in (0, 1))
    print(f"{name}: {wall:.2f} times as long, and {cpu:.2f} times the CPU (target: {target})")


def main() -> None:
    files = (EXAMPLE / "app/xr.yaml", EXAMPLE / "app/composition.yaml", "--xrd", EXAMPLE / "app/xrd.yaml")
    for name, flags in (
        ("every field", ("--resource", "db")),
        ("an absence", ("--resource", "none")),
        ("the tree", ()),
    ):
        compare(f"explain, {name}", ("render", *files), ("explain", *files, *flags), 2, runs=5)
    with tempfile.TemporaryDirectory() as folder:
        write_suite(Path(folder))
        compare("test --coverage", ("test", folder), ("test", folder, "--coverage", f"{folder}/lcov"), 1.5, runs=3)


if __name__ == "__main__":
    main()
