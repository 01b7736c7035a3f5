"""`function-kcl explain`: why this value, why is it missing, why is it not ready."""

import json
import sys
from typing import Any

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.subject import open_workspace, subject_options
from function.common.wording import printable
from function.fn import Function
from function.reports.terminal import say
from function.settings import Settings
from function.tools.explain.answering import Question, answer


@click.command()
@click.option(
    "--resource", metavar="KEY", help="A composed resource. In a nested XR: its key, a /, and the resource's."
)
@click.option("--field", metavar="PATH", help="A field of that resource, or else of the XR: spec.forProvider.region.")
@click.option("--output", type=click.Choice(["text", "json"]), default="text", show_default=True)
@subject_options
@click.option("--settle", is_flag=True, help="First make everything ready, as render --settle does.")
@click.option(
    "-r",
    "-c",
    "-x",
    "--include-function-results",
    "--include-context",
    "--include-full-xr",
    "--include-full-operation",
    "--include-connection-secret",
    "printing",
    is_flag=True,
    hidden=True,
    expose_value=False,
)
@runtime_options
def explain(
    settings: Settings, resource: str | None, field: str | None, output: str, settle: bool, **given: Any
) -> None:
    """Say where a field's value comes from, why a resource is absent, or why an XR is not ready.

    With neither --resource nor --field, print the tree of the XR's resources, after the root cause of a wait.

    Exits with 1 if it cannot tell, and with 2 if it could not run.
    """
    with Function(settings) as function:
        found = answer(open_workspace(function, **given), function, Question(resource, field, settle))
    for warning in found.warnings:
        say(f"Warning: {warning}")
    text = json.dumps(found.data, indent=2) if output == "json" else printable("\n".join(found.lines))
    click.echo(text.encode(errors="backslashreplace"))  # UTF-8, whatever the locale.
    sys.exit(0 if found.is_told else 1)
