"""The long comparison of `plan` with the real Crossplane: `make plan-long`. Run it again to go on where it stopped."""

import argparse
import json
import os
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.real_crossplane.generated import trials
from tests.real_crossplane.harness import control_plane, network
from tests.real_crossplane.harness.function import serving


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the results, and the files of each disagreement")
    parser.add_argument("--seed", type=int, default=0, help="of the first platform")
    parser.add_argument("--edits", type=int, default=500, help="at least so many in all")
    parser.add_argument("--platforms", type=int, default=25, help="side by side")
    parser.add_argument("--each", type=int, default=12, help="edits of a platform")
    options = parser.parse_args()
    os.environ["FUNCTION_KCL_CONTAINERS"] = "none"  # An edit may name any function.
    options.folder.mkdir(parents=True, exist_ok=True)
    results = options.folder / "trials.jsonl"
    done = [json.loads(line) for line in results.read_text().splitlines()] if results.exists() else []
    with ExitStack() as stack:
        plane = _plane(stack)
        server = stack.enter_context(serving(plane))
        while len(done) < options.edits:
            first, started = max((each["seed"] + 1 for each in done), default=options.seed), time.monotonic()
            seeds = range(first, first + options.platforms)
            for trial in trials.run(plane, server.name, seeds, options.each, options.folder):
                done.append(vars(trial))
                with results.open("a") as file:
                    print(json.dumps(done[-1]), file=file)
                if len(done) >= options.edits:
                    break
            print(f"Seeds {first} to {seeds[-1]} took {time.monotonic() - started:.0f} s", flush=True)
    raise SystemExit(_report(done))


def _plane(stack):
    if running := os.environ.get("CROSSPLANE_PLANE"):
        network.join(Path(running, "pid").read_text())
        return control_plane.ControlPlane(Path(running))
    os.environ.setdefault("GOGC", "400")  # The API server spends less time collecting garbage.
    network.isolate()
    return stack.enter_context(control_plane.running(Path(stack.enter_context(tempfile.TemporaryDirectory()))))


def _report(done):
    """Return whether the target is missed."""
    for each in (each for each in done if each["verdict"] != "agreed"):
        print(f"{each['verdict']} {each['seed']}-{each['number']}: {each['description']}")
        print(f"    {each['details']}"[:300])
    verdicts = Counter(each["verdict"] for each in done)
    print("Edited:", dict(Counter(each["description"].split()[0] for each in done)))
    print("Happened:", dict(Counter(name for each in done for name in each["happened"]["news"] or ["nothing"])))
    print(f"{len(done)} edits:", dict(verdicts))
    return bool(verdicts["missed"]) or verdicts["false alarm"] * 100 > len(done)


if __name__ == "__main__":
    main()
