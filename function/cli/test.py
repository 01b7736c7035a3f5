"""`function-kcl test`: runs the test files of Compositions."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.pipeline import PATH, annotations_option, policy_option, use_engine, validate_option
from function.explanation.coverage import Coverage, Meter
from function.fn import Function
from function.reports import coverage
from function.reports import tests as report
from function.reports.junit import write_junit
from function.settings import Settings
from function.tools.test.suite import run_tests


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH)
@click.option("-k", "match", metavar="TEXT", default="", help="Run only tests with this text in their name or path.")
@click.option("--update", is_flag=True, help="Write the golden files instead of comparing with them.")
@click.option("--junit", metavar="FILE", type=PATH, help="Also write the results as JUnit XML.")
@click.option("--coverage", "lcov", metavar="FILE", type=PATH, help="Write the lines and branches that ran, as LCOV.")
@click.option(
    "--fail-under",
    metavar="PERCENT",
    type=click.FloatRange(0, 100),
    help="Exit with 1 if less than this of the lines and branches ran.",
)
@validate_option
@click.option(
    "--schemas",
    metavar="PATH",
    type=PATH,
    multiple=True,
    help="CRDs, XRDs or OpenAPI, in a file or folder. Repeatable.",
)
@click.option(
    "--skip-step",
    "skipped",
    metavar="NAME",
    multiple=True,
    help="Leave this step out of the pipelines that have it. Repeatable.",
)
@click.option(
    "-Y",
    "--setting",
    "settings_files",
    metavar="FILE",
    type=PATH,
    multiple=True,
    help="The kcl_options of unit tests, in place of kcl.yaml's. Looked for beside each test first. Repeatable.",
)
@policy_option
@annotations_option
@use_engine
@runtime_options
def test(
    settings: Settings,
    paths: tuple[Path, ...],
    junit: Path | None,
    lcov: Path | None,
    fail_under: float | None,
    default_engine: str,
    **flags: Any,
) -> None:
    """Run the given tests, and those in or below the given folders: *.test.yaml, a project's tests/*/, and *_test.k.

    Exits with 1 if a test fails or the coverage is too low, and with 2 if one could not run or none ran.
    """
    results = []
    measured = Coverage() if lcov or fail_under is not None else None
    if measured:
        flags["on_execution"] = partial(Meter().measure, into=measured)
    with Function(settings) as function:
        for result in run_tests(paths, function, engine=default_engine, **flags):
            click.echo(report.describe(result))
            results.append(result)
    click.echo(f"\n{report.summary(results)}")
    if junit:
        write_junit(junit, results)
    is_covered = not measured or coverage.report(measured, lcov, fail_under or 0)
    sys.exit(report.exit_code(results) or int(not is_covered))
