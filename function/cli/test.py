"""`function-kcl test`: runs the test files of Compositions."""

import sys
from pathlib import Path
from typing import Any

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.pipeline import PATH, annotations_option, use_engine, validate_option
from function.fn import Function
from function.reports.junit import write_junit
from function.settings import Settings
from function.tools.test import report
from function.tools.test.suite import run_tests


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH)
@click.option("-k", "match", metavar="TEXT", default="", help="Run only tests with this text in their name or path.")
@click.option("--update", is_flag=True, help="Write the golden files instead of comparing with them.")
@click.option("--junit", metavar="FILE", type=PATH, help="Also write the results as JUnit XML.")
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
@annotations_option
@use_engine
@runtime_options
def test(settings: Settings, paths: tuple[Path, ...], junit: Path | None, default_engine: str, **flags: Any) -> None:
    """Run the given tests, and those in or below the given folders: *.test.yaml, a project's tests/*/, and *_test.k.

    Exits with 1 if a test fails, and with 2 if one could not run or none ran.
    """
    results = []
    with Function(settings) as function:
        for result in run_tests(paths, function, engine=default_engine, **flags):
            click.echo(report.describe(result))
            results.append(result)
    click.echo(f"\n{report.summary(results)}")
    if junit:
        write_junit(junit, results)
    sys.exit(report.exit_code(results))
