"""`function-kcl gate`: test, check and plan in one, for a pull request."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from function.checking.findings import FindingSelector
from function.cli import settings_file
from function.cli.flags.against import as_settled_in
from function.cli.flags.engine import runtime_options
from function.cli.flags.findings import baseline_option, ignore_option
from function.cli.flags.pipeline import PATH, fixture_options, use_engine
from function.common.errors import FunctionError
from function.engine.processes.capacity import cpus
from function.gate.pull_requests import TOKEN_VARIABLE, PullRequest, comment, pull_request
from function.reports import pull_request as report
from function.reports.junit import exit_code
from function.reports.terminal import say
from function.settings import Settings
from function.tools.plan.running import PlanOptions, SideOptions
from function.workspace import git


@click.command()
@click.option("--against", metavar="REF", help="The revision to compare with.  [default: the pull request's base]")
@click.option("--snapshot", type=PATH, help="Plan these live XRs, and not the repository's own and generated ones.")
@click.option(
    "--fail-on",
    type=click.Choice(["change", "delete"]),
    default="delete",
    show_default=True,
    help="With delete, the plan fails only for what is deleted, replaced, refused, failing or unknown.",
)
@click.option("--cases", type=click.IntRange(1, 10**6), default=30, show_default=True, help="As for check.")
@click.option("--generate", metavar="N", type=click.IntRange(0, 10_000), help="As for plan.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Another gives other cases and XRs.")
@ignore_option
@baseline_option
@click.option("--markdown", metavar="FILE", type=PATH, help="Also write the comment there.")
@click.option("--sarif", metavar="FILE", type=PATH, help="Also write the findings there, as SARIF.")
@fixture_options
@use_engine
@runtime_options
def gate(
    settings: Settings,
    against: str | None,
    fail_on: str,
    cases: int,
    ignore: list[FindingSelector],
    baseline: Path,
    markdown: Path | None,
    sarif: Path | None,
    default_engine: str,
    **given: Any,
) -> None:
    """Run the tests, check the Compositions that a change touches, and plan it. In CI, also comment on it.

    The comment needs a token in FUNCTION_KCL_COMMENT_TOKEN. Exits with 1 if something is wrong, and 2 for an error.
    """
    from function.gate.sections import Gate, failure  # They load Hypothesis, which `--help` does not need.
    from function.tools.check.search import Budget

    token, request, top = os.environ.pop(TOKEN_VARIABLE, ""), pull_request(os.environ), git.top_of(Path())
    with _commands_stopped():
        try:
            settings_file.defaults()
            against = against or _base(request)
            new, options = SideOptions((), settings, default_engine), PlanOptions(against=against, **given)
            defaults = settings_file.folder() / settings_file.NAME
            shared = [defaults, *options.schemas, *options.policies, *options.required]
            budget = Budget(options.seed, cases, None, settings.engine.workers or cpus())
            old, check_all = as_settled_in(against, new), git.differs(against, shared)
            sections = Gate(old, new, options, fail_on, budget, ignore, baseline, check_all).run()
        except FunctionError as error:  # An earlier run's comment must not go on saying that all is well.
            sections = [failure("gate", error)]
        click.echo(report.as_text(sections))
    text = report.as_markdown(sections)
    if _is_github():
        for line in report.as_workflow_commands(sections, top):
            click.echo(line)
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(text)
    for path, content in ((markdown, text), (sarif, report.as_sarif(sections, top))):
        if path:
            path.write_text(content, "utf-8")
    if request and request.comments:
        _comment(request, token, text)
    sys.exit(exit_code(each.state for each in sections))


def _base(request: PullRequest | None) -> str:
    if not request:
        raise FunctionError("this is no job of a pull request, so give the revision to compare with: --against REF")
    return git.base_of(request.target, request.head)


def _comment(request: PullRequest, token: str, text: str) -> None:
    """Write the comment, or warn: the verdict stands without it."""
    try:
        if not token:
            raise FunctionError(f"{TOKEN_VARIABLE} is empty")
        comment(request, token, text)
    except FunctionError as error:
        say(f"Warning: wrote no comment: {error}")


def _is_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


@contextmanager
def _commands_stopped() -> Iterator[None]:
    """Keep GitHub's runner from obeying the lines of the log, in which a program's text may look like commands."""
    if not _is_github():
        yield
        return
    word = secrets.token_hex(16)
    click.echo(f"::stop-commands::{word}")
    try:
        yield
    finally:
        click.echo(f"::{word}::")
