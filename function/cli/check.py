"""`function-kcl check`: looks for a Composition's bugs, with no test written."""

import sys
from pathlib import Path
from typing import Any

import click

from function.checking.findings import FindingSelector
from function.checking.results import SearchResult
from function.cli.flags.engine import runtime_options
from function.cli.flags.findings import baseline_option, ignore_option
from function.cli.flags.pipeline import PATH, compositions_option, fixture_options, pipeline_options
from function.common.errors import FunctionError
from function.engine.processes.capacity import cpus
from function.reports import check as report
from function.reports.junit import CaseResult, exit_code, write_junit
from function.reports.terminal import say
from function.settings import Settings
from function.tools.check import baseline as baselines
from function.tools.check.running import check_one
from function.tools.check.search import Budget
from function.tools.check.subjects import candidates
from function.workspace.inputs import Inputs

_SECONDS = 20
_BASELINE_CASES = 60  # No clock decides what is accepted, and the gate, which tries fewer, finds nothing else.


@click.command()
@click.argument("composition", type=PATH, required=False)
@click.argument("functions", type=PATH, required=False)
@click.option("--example", "examples", metavar="XR", type=PATH, multiple=True, help="Real XRs to vary. Repeatable.")
@pipeline_options
@fixture_options
@compositions_option
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Another gives other cases.")
@click.option("--cases", type=click.IntRange(1, 10**6), help="Stop after this many cases of each Composition.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 10**6, min_open=True),
    help=f"Stop after this long.  [default: {_SECONDS}, unless --cases is given]",
)
@ignore_option
@baseline_option
@click.option("--update-baseline", is_flag=True, help="Accept all that is found, by writing it to the baseline.")
@click.option("--save", "folder", metavar="DIR", type=PATH, help="Write each finding there as a test that fails.")
@click.option("--junit", metavar="FILE", type=PATH, help="Also write the results as JUnit XML.")
@click.option("--output", type=click.Choice(["text", "json"]), default="text", show_default=True)
@runtime_options
def check(
    settings: Settings,
    examples: tuple[Path, ...],
    seed: int,
    cases: int | None,
    seconds: float | None,
    ignore: tuple[FindingSelector, ...],
    baseline: Path,
    update_baseline: bool,
    folder: Path | None,
    junit: Path | None,
    output: str,
    **given: Any,
) -> None:
    """Try a Composition on generated XRs and statuses, and report what goes wrong. In a project or a folder, try all.

    Exits with 1 if there is a finding, and with 2 if it could not check.
    """
    accepted = baselines.read(baseline)
    cases = cases or (_BASELINE_CASES if update_baseline and not seconds else None)
    found = candidates(Inputs(None, **given), examples)
    share = (seconds or (0 if cases else _SECONDS)) / len(found)
    budget = Budget(seed, cases, share or None, settings.engine.workers or cpus())
    results: list[SearchResult | CaseResult] = []
    case_results = []
    for candidate in found:
        try:
            result = check_one(candidate, settings, budget, ignore, set() if update_baseline else accepted, folder)
        except FunctionError as error:
            say(f"Error: {candidate.name}: {error}")
            results.append(failure := CaseResult(candidate.file, candidate.name, "error", [str(error)]))
            case_results.append(failure)
            continue
        if output == "text":
            click.echo(("\n" if results else "") + report.describe(result))
        results.append(result)
        case_results += report.case_results(result)
    if output == "json":
        click.echo(report.as_json(seed, results))
    if junit:
        write_junit(junit, case_results)
    if update_baseline:
        baselines.update(baseline, accepted, [each for each in results if isinstance(each, SearchResult)])
        say(f"Wrote {baseline}")
    sys.exit(exit_code(each.state for each in case_results if each.state == "error" or not update_baseline))
