"""Runs generated programs, and holds their answers against the generator's. As a command, it is the long run."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.engine.calls import function, run, write
from tests.engine.corrections.programs import PLACEMENTS, generate
from tests.programs import ROOT


def judge(runner, seed, placement, engine, folder):
    """Return `right`, `refused` (which only a schema may be), or what is wrong."""
    program = generate(seed, placement)
    source = write(folder, program.files) if placement == "files" else program.files.pop("main.k")
    files = {} if placement == "files" else program.files
    answer = run(runner, source, program.flags, spec={"engine": engine, "files": files})
    if answer.response.results:
        return "refused" if placement == "schema" and "is read here before line" in answer.fatal else answer.fatal
    if (answer.value, answer.printed) == (program.value, program.printed):
        return "right"
    return f"{answer.value} and {answer.printed!r}, not {program.value} and {program.printed!r}"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.engine.corrections.judging", description=__doc__)
    parser.add_argument("--programs", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1000, help="the first")
    parser.add_argument("--placement", action="append", choices=PLACEMENTS)
    parser.add_argument("--engine", action="append", help="by default 0.12.3, 0.12.5 and 0.13.2 take turns")
    parser.add_argument("--like", default="", help="to count what the engines get wrong without the corrections")
    arguments, counts = parser.parse_args(), Counter()
    engines, placements = arguments.engine or ["0.12.3", "0.12.5", "0.13.2"], arguments.placement or PLACEMENTS
    folders = (*ROOT.glob(".engines/*"), *ROOT.glob(".engines-like/*"))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"FUNCTION_KCL_CACHE_DIR": f"{scratch}/c", "XDG_CACHE_HOME": scratch, "KPM_REG": "127.0.0.1:1"}
        with function(like=arguments.like, engines=folders, plain=True) as runner:
            for seed in range(arguments.seed, arguments.seed + arguments.programs):
                engine, placement = engines[seed % len(engines)], placements[seed // len(engines) % len(placements)]
                verdict = judge(runner, seed, placement, engine, Path(scratch, str(seed)))
                counts[placement, verdict if verdict in ("right", "refused") else "WRONG"] += 1
                if verdict not in ("right", "refused") and not arguments.like:
                    print(f"--seed {seed} --placement {placement} --engine {engine}: {verdict}", flush=True)
    print(", ".join(f"{placement}: {count} {verdict}" for (placement, verdict), count in sorted(counts.items())))
    sys.exit(any(verdict == "WRONG" for _, verdict in counts))


if __name__ == "__main__":
    main()
