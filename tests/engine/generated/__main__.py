"""Compares the shortcuts with the plain run on generated programs, until so many cases have run."""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from function.engine import versions
from function.engine.programs import analysis
from tests.engine.calls import function
from tests.engine.generated import cases
from tests.programs import ROOT


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.engine.generated", description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1000, help="the first")
    parser.add_argument("--calls", type=int, default=20, help="for each program")
    parser.add_argument("--family", action="append", choices=cases.FAMILIES)
    parser.add_argument("--engine", action="append", help="by default the installed ones take turns")
    parser.add_argument("--stop", action="store_true", help="at the first disagreement, and show it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {
            "FUNCTION_KCL_CACHE_DIR": f"{scratch}/cache",
            "XDG_CACHE_HOME": scratch,
            "KPM_REG": "127.0.0.1:1",
        }
        sys.exit(_run(arguments, Path(scratch, "program")) > 0)


def _run(arguments, scratch):
    folders = tuple(sorted(ROOT.glob(".engines/*")))
    engines, families = arguments.engine or list(versions.installed(folders)), arguments.family or list(cases.FAMILIES)
    counts, started = Counter(), time.monotonic()
    with (
        function(engines=folders, parked_budget=64 * 2**20) as fast,
        function(engines=folders, plain=True) as plain,
    ):
        for seed, family in ((seed, family) for seed in itertools.count(arguments.seed) for family in families):
            engine, folder = engines[seed % len(engines)], scratch / f"{family}{seed}"
            analysis.SMALL = 2**20 * (seed // len(engines) % 2)  # Programs of any size are run both ways.
            try:
                counts += cases.run(fast, plain, family, seed, engine, folder, arguments.calls)
            except cases.DisagreementError as error:
                counts["disagreements"] += 1
                print(
                    f"DISAGREEMENT: --family {family} --seed {seed} --calls {arguments.calls} --engine {engine} --stop",
                    flush=True,
                )
                if arguments.stop:
                    print(error)
            shutil.rmtree(folder, ignore_errors=True)
            counts["programs"] += 1
            is_done = counts["cases"] >= arguments.cases or (arguments.stop and counts["disagreements"])
            if is_done or not counts["programs"] % 250:
                figures = ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))
                print(f"{(time.monotonic() - started) / 60:.1f} minutes, to seed {seed}: {figures}", flush=True)
            if is_done:
                break
    return counts["disagreements"]


if __name__ == "__main__":
    main()
