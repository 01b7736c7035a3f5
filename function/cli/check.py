"""`function-kcl check`: looks for a Composition's bugs, with no test written."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from function.checking.findings import FindingSelector
from function.cli.flags.engine import runtime_options
from function.cli.flags.pipeline import PATH, compositions_option, fixture_options, pipeline_options
from function.common.errors import FunctionError
from function.engine.processes.capacity import cpus
from function.fn import Function
from function.reports.junit import CaseResult, write_junit
from function.reports.terminal import Progress, say
from function.settings import Settings
from function.tools.check.saved import save
from function.tools.check.subjects import Candidate, candidates
from function.workspace.jobs import Inputs

if TYPE_CHECKING:
    from function.tools.check.search import Budget, SearchResult

_SECONDS = 20


def _selections(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[FindingSelector]:
    try:
        return list(map(FindingSelector.parse, values))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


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
@click.option(
    "--ignore",
    metavar="NAME[:RESOURCE]",
    multiple=True,
    callback=_selections,
    help="Leave out findings of this name, or only those of a key, a glob of keys or a kind. Repeatable.",
)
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
    ignore: list[FindingSelector],
    folder: Path | None,
    junit: Path | None,
    output: str,
    **given: Any,
) -> None:
    """Try a Composition on generated XRs and statuses, and report what goes wrong. In a project, try them all.

    Exits with 1 if there is a finding, and with 2 if it could not check.
    """
    from function.tools.check import report, search  # They load Hypothesis, which `--help` does not need.

    found = candidates(Inputs(None, **given), examples)
    share = (seconds or (0 if cases else _SECONDS)) / len(found)
    budget = search.Budget(seed, cases, share or None, settings.engine.workers or cpus())
    entries: list[dict[str, Any]] = []
    case_results = []
    for candidate in found:
        try:
            result, saved = _check(candidate, settings, budget, ignore, folder)
        except FunctionError as error:
            say(f"Error: {candidate.name}: {error}")
            entries.append({"name": candidate.name, "file": str(candidate.file), "error": str(error), "findings": []})
            case_results.append(CaseResult(candidate.file, candidate.name, "error", [str(error)]))
            continue
        if output == "text":
            click.echo(("\n" if case_results else "") + report.describe(result, saved))
        entries.append(report.as_json(result, saved))
        case_results += report.case_results(result)
    if output == "json":
        findings = [each | {"composition": entry["name"]} for entry in entries for each in entry.pop("findings")]
        click.echo(json.dumps({"seed": seed, "findings": findings, "compositions": entries}, indent=2))
    if junit:
        write_junit(junit, case_results)
    states = {each.state for each in case_results}
    sys.exit(2 if "error" in states else 1 if "failed" in states else 0)


def _check(
    candidate: Candidate, settings: Settings, budget: "Budget", ignore: list[FindingSelector], folder: Path | None
) -> tuple["SearchResult", dict[int, Path]]:
    from function.tools.check.search import search

    with Function(settings) as first:  # It is closed before the search forks, and keeps the models in the cache.
        subject = candidate.subject(first)
    with Function(settings) as function, Progress() as progress:

        def on_case(so_far: "SearchResult") -> None:
            progress.show(f"{candidate.name}: {so_far.coverage.counts['cases']} cases, {len(so_far.findings)} found")

        result = search(subject, function, budget, ignore, on_case)
        return result, {
            index: save(folder, subject, function, each.finding, each.xr, [played.events for played in each.history])
            for index, each in enumerate(result.findings)
            if folder
        }
