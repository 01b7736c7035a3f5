"""How long people wait for `render` and `test`: whole commands, start-up included."""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import commits
from function.common import yamlio
from function.objects.kubernetes import with_metadata

EXAMPLE = Path(__file__).resolve().parent.parent / "example"
COMMAND = Path(sys.executable).with_name("function-kcl")
FILES = 10
TESTS_IN_EACH = 10


def seconds(*arguments: str | Path, runs: int) -> float:
    """Return the median wall time of a command, which must succeed."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        subprocess.run([COMMAND, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def cpu_seconds(*arguments: str | Path, command: Path = COMMAND) -> tuple[float, str]:
    """Return the CPU time of a command and the processes that it waited for, and what it printed."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([command, *arguments], stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"could not run function-kcl {' '.join(map(str, arguments))}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def ratios(earlier: Path | None, *arguments: str | Path, runs: int) -> str:
    """Say how a command's time compares with an earlier commit's. The two take turns."""
    if not earlier:
        return ""

    def timed(command: Path) -> tuple[float, float]:
        started = time.perf_counter()
        return cpu_seconds(*arguments, command=command)[0], time.perf_counter() - started

    turns = [(timed(COMMAND), timed(earlier)) for _ in range(runs)]
    cpu, wall = (statistics.median(now[each] / then[each] for now, then in turns) for each in (0, 1))
    return f"; ÷ earlier: {wall:.2f}, and in CPU {cpu:.2f}"


def render_observed(folder: Path, count: int) -> float:
    """Return the CPU time of rendering many XRs with their own earlier output as the observed resources."""
    (xr,) = (each.value for each in yamlio.read(EXAMPLE / "xr.yaml"))
    xrs, observed = folder / "xrs.yaml", folder / "observed.yaml"
    xrs.write_text(yamlio.dump(with_metadata(xr, name=f"shop-{number}") for number in range(count)))
    observed.write_text(cpu_seconds("render", xrs, EXAMPLE / "composition.yaml")[1])
    return cpu_seconds("render", xrs, EXAMPLE / "composition.yaml", "-o", observed)[0]


def write_suite(folder: Path) -> None:
    """Each file has a program of its own and each test an XR of its own, so that no result comes from the cache."""
    composition = (EXAMPLE / "composition.yaml").read_text()
    for file in range(FILES):
        (folder / f"{file}.yaml").write_text(composition.replace("${key}", f"${{key}}-{file}"))
        tests = [
            {
                "name": f"network {number}",
                "patch": {"spec": {"cidrPrefix": f"10.{number}"}},
                "expect": {
                    "resources": {"vpc": {"spec": {"forProvider": {"cidrBlock": f"10.{number}.0.0/16"}}}},
                    "assert": [f"resources.vpc.spec.forProvider.tags.Name == 'shop-vpc-{file}'"],
                    "ready": False,
                },
            }
            for number in range(TESTS_IN_EACH)
        ]
        suite = {"version": 1, "xr": str(EXAMPLE / "xr.yaml"), "composition": f"{file}.yaml", "tests": tests}
        (folder / f"{file}.test.yaml").write_text(yamlio.dump([suite]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commits.add_flag(parser)
    earlier = parser.parse_args().against
    render = ["render", *(EXAMPLE / f"{name}.yaml" for name in ("xr", "composition", "functions"))]
    took, compared = seconds(*render, runs=7), ratios(earlier, *render, runs=11)
    print(f"render of the example: {took:.2f} s (target: under 1 s){compared}")
    with tempfile.TemporaryDirectory() as folder:
        write_suite(Path(folder))
        took, compared = seconds("test", folder, runs=3), ratios(earlier, "test", folder, runs=3)
        print(f"{FILES * TESTS_IN_EACH} tests: {took:.2f} s (target: under 5 s){compared}")
        for count in (30, 300):
            print(f"render -o of {count} XRs: {render_observed(Path(folder), count):.1f} CPU s")


if __name__ == "__main__":
    main()
