"""Looks for each planted bug on ten seeds, and checks each fixed twin and every example. `make check-long` runs it.

A trial is bounded by cases, so that its result does not depend on the machine. It ends at its first finding.
"""

import argparse
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from function.checking.findings import key_of, sentence
from function.fn import Function
from function.settings import Settings
from function.tools.check.saved import save
from function.tools.check.search import Budget, search
from function.tools.check.subjects import candidates
from function.tools.test.suite import run_tests
from function.workspace.inputs import Inputs
from tests.tools.check.bugs import BUGS, CRD

CASES = 400  # Fewer than the default 20 seconds allow for these programs on two cores (docs/evidence.md).
EXAMPLE = Path(__file__).parents[3] / "example"


class _FoundError(Exception):
    pass


def trial(subject, function, seed, cases=CASES):
    """Return the result as it is after the first case with a finding."""
    results = []

    def stop_if_found(result):
        results[:] = [result]
        if result.findings:
            raise _FoundError

    with suppress(_FoundError):
        search(subject, function, Budget(seed, cases), [], stop_if_found)
    return results[0]


def subject_of(bug, folder, function, *, fixed=False):
    bug.write(folder, fixed=fixed)
    inputs = Inputs(
        None,
        folder / "composition.yaml",
        xrd=folder / "xrd.yaml",
        like=bug.like or None,
        schemas=[CRD] * bug.schemas,
        required=[folder / "required.yaml"] if bug.required else [],
    )
    return candidates(inputs, [])[0].subject(function)


def faults(bug, result):
    """Return how a result differs from the bug."""
    found = [each.finding[0] for each in result.findings]
    if [each.code for each in found] != [bug.kind]:
        return [f"found {[(each.code, sentence(each)) for each in found]}"]
    key, excerpt = key_of(found[0]), "\n".join(found[0].excerpt)
    wrong_key = [f"names the resource {key!r}"] if bug.resource not in ("", key) else []
    return wrong_key + ([f"names the line {excerpt!r}"] if bug.line not in excerpt else [])


def saved_states(folder, subject, function, results):
    """Save each finding, and return what runs those tests and gives their states."""
    for found in (each for result in results for each in result.findings):
        save(folder, subject, function, found)
    return lambda: {each.state for each in run_tests([folder], function)}


def examples():
    """Yield each Composition of example/, with its XRs."""
    for file in sorted(EXAMPLE.glob("**/composition.yaml")):
        xrs = list(file.parent.glob("xr.yaml"))
        yield from candidates(Inputs(None, file), xrs)


def _alarms(name, result):
    messages = [sentence(each.finding[0]) for each in result.findings]
    print(f"{name}: {result.coverage.counts['cases']} cases, {messages or 'nothing found'}", flush=True)
    return len(messages)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match", nargs="*", default=[""], help="only names with one of these in them")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--clean-cases", type=int, default=CASES, help="for each twin and example")
    options = parser.parse_args()
    wrong, worst = 0, 0
    for name, bug in BUGS.items():
        if not any(each in name for each in options.match):
            continue
        with tempfile.TemporaryDirectory() as folder, Function(Settings()) as function:
            subject = subject_of(bug, Path(folder), function)
            results = [trial(subject, function, seed) for seed in range(options.seeds)]
            needed = [each.coverage.counts["cases"] for each in results]
            missed = [f"seed {seed}: {fault}" for seed, each in enumerate(results) for fault in faults(bug, each)]
            states = saved_states(Path(folder), subject, function, results)
            missed += ["a saved test does not fail"] if not missed and states() != {"failed"} else []
            twin = subject_of(bug, Path(folder), function, fixed=True)
            missed += ["a saved test fails for the twin"] if not missed and states() != {"passed"} else []
            print(f"{name}: found in case {' '.join(map(str, needed))}", *missed, sep="\n  ", flush=True)
            wrong, worst = wrong + len(missed), max([worst, *needed])
            if options.clean_cases:
                wrong += _alarms("  its twin", trial(twin, function, 0, options.clean_cases))
    for candidate in examples() if options.clean_cases else ():
        if any(each in (name := str(candidate.file.relative_to(EXAMPLE.parent))) for each in options.match):
            with Function(Settings()) as function:
                wrong += _alarms(name, trial(candidate.subject(function), function, 0, options.clean_cases))
    print(f"{wrong} wrong; the slowest trial took {worst} of {CASES} cases")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
