"""The experiments at length: on generated programs, and on real Compositions that a file lists."""

import argparse
import contextlib
import json
import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.subject import open_workspace, subject_options
from function.environment.providers import make_ready
from function.environment.scenario import ControlPlane, Scenario
from function.explanation.explainer import Explainer
from function.fn import Function
from function.objects.fieldpath import leaves
from tests.engine.calls import function, run, send
from tests.engine.generated import copies, handoffs, operations, scopes
from tests.explanation.experiments import Experiments
from tests.explanation.programs import Program, spec
from tests.server.running import request


def generated(runner, seed, folder, inputs=30, lines=6):
    rng = random.Random(seed)
    program = Program(rng)
    execution = run(runner, program.source, spec(rng), spec={"files": program.files}).outcome.execution
    if not execution.output:
        return Counter(["programs that fail"]), []
    return _tried(execution, rng, folder, inputs, lines)


def contrived(runner, seed, folder, inputs=30, lines=6):
    """These programs were made to trip the analysis of what a program reads, and know nothing of the trace."""
    rng = random.Random(seed)
    draft = rng.choice([operations, scopes, handoffs, copies]).program(rng)
    requests = (request(draft.source, spec=draft.spec | {"files": draft.files}, **draft.state()) for _ in range(4))
    executions = (send(runner, each).outcome.execution for each in requests)
    if not (execution := next((each for each in executions if each.output), None)):
        return Counter(["programs that fail"]), []
    return _tried(execution, rng, folder, inputs, lines)


def _tried(execution, rng, folder, inputs, lines):
    experiments = Experiments(execution, rng)
    experiments.change_inputs(inputs)
    experiments.edit_lines(lines, folder)
    return experiments.counts, experiments.wrong


@click.command()
@subject_options
@runtime_options
@click.pass_obj
def _real(limits, settings, **given):
    """Settle the XR, count the fields that have a line, and try the claims about each step's last call."""
    counts, wrong = Counter(), []
    with Function(settings) as runner, tempfile.TemporaryDirectory() as folder:
        workspace = open_workspace(runner, **given)
        scenario = Scenario(ControlPlane(workspace, runner, validate=False), workspace.job(workspace.subjects()[0]))
        scenario.settle(make_ready)
        explained = Explainer(scenario.simulation).of(scenario.latest[()])
        for key, resource in explained.reconcile.rendered.asked.items() if explained.reconcile.rendered else ():
            for path, _ in leaves(resource):
                by_steps = [each for each in explained.field(key, path).writes if each.step]
                counts.update(["fields", *["fields with a line"] * bool(by_steps and by_steps[-1].line)])
        for step in (each for each in explained.steps if each.has_program):
            more, faults = _tried(step.call.outcome.execution, random.Random(0), Path(folder), *limits)
            counts, wrong = counts + more, wrong + faults
    return counts + Counter(Compositions=bool(counts["fields"])), wrong


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.explanation.long_run", description=__doc__)
    parser.add_argument("--programs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1000, help="the first")
    parser.add_argument("--public", type=Path, help='JSON: [{"root": FOLDER, "render": [ARGUMENT, ...]}, ...]')
    parser.add_argument("--inputs", type=int, default=30, help="how many to change in each program")
    parser.add_argument("--lines", type=int, default=6, help="how many to edit in each program")
    arguments, total = parser.parse_args(), Counter()
    limits = arguments.inputs, arguments.lines
    os.environ |= {"KPM_REG": "127.0.0.1:1", "FUNCTION_KCL_CONTAINERS": "none"}

    def note(name, counts, wrong):
        total.update(counts + Counter(wrong=len(wrong)))
        lacking = counts["fields"] - counts["fields with a line"]
        for line in [
            *wrong[:3],
            *["cannot tell"] * counts["cannot tell"],
            *[f"{lacking} with no line"] * bool(lacking),
        ]:
            print(f"{name}: {line}", flush=True)

    for entry in json.loads(arguments.public.read_text()) if arguments.public else ():
        with contextlib.chdir(entry["root"]):
            note(" ".join(entry["render"][:2]), *_real.main(entry["render"], obj=limits, standalone_mode=False))
    with function() as runner, tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.seed, arguments.seed + arguments.programs):
            note(f"--seed {seed}", *(contrived if seed % 2 else generated)(runner, seed, Path(folder), *limits))
    print(", ".join(f"{count:,} {name}" for name, count in sorted(total.items())))
    sys.exit(bool(total["wrong"]))


if __name__ == "__main__":
    main()
