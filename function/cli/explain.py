"""`function-kcl explain`: why this value, why is it missing, why is it not ready."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.pipeline import PATH
from function.cli.flags.subject import run_on_subject, subject_options
from function.common.errors import FunctionError
from function.common.wording import printable
from function.fn import Function
from function.reports.explanation_json import as_data
from function.reports.terminal import say
from function.settings import Settings
from function.tools.explain.answering import Explanation, answer
from function.workspace.jobs import Workspace


@click.command()
@click.option(
    "--resource", metavar="KEY", help="A composed resource. In a nested XR: its key, a /, and the resource's."
)
@click.option("--field", metavar="PATH", help="A field of that resource, or else of the XR: spec.forProvider.region.")
@click.option("--output", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option(
    "--recording", type=PATH, help="In place of an XR, a call that `serve --record` kept: why it dropped what."
)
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
@click.option("--watch", "watching", is_flag=True, help="Explain again whenever a file changes.")
@runtime_options
def explain(
    settings: Settings,
    resource: str | None,
    field: str | None,
    output: str,
    recording: Path | None,
    settle: bool,
    **given: Any,
) -> None:
    """Say where a field's value comes from, why a resource is absent, or why an XR is not ready.

    With neither --resource nor --field, print the tree of the XR's resources, after the root cause of a wait.

    Exits with 1 if it cannot tell, and with 2 if it could not run.
    """
    if recording and (field or given["subject"] or given["xr"]):
        raise FunctionError("--recording takes the place of an XR, and explains what is absent, not a --field")
    if recording:
        sys.exit(_print(_of_recording(recording, resource, settings), output))

    def action(workspace: Workspace, function: Function) -> int:
        return _print(answer(workspace, function, resource, field, settle=settle), output)

    run_on_subject(action, settings, **given)


def _print(found: Explanation, output: str) -> int:
    for warning in found.warnings:
        say(f"Warning: {warning}")
    text = json.dumps(found.data, indent=2) if output == "json" else printable("\n".join(found.lines))
    click.echo(text.encode(errors="backslashreplace"))  # UTF-8, whatever the locale.
    return 0 if found.is_complete else 1


def _of_recording(file: Path, key: str | None, settings: Settings) -> Explanation:
    from function.tools.replay.dropped import explain_recording, reasons

    absences = explain_recording(file, key, settings)
    data = {"dropped": {name: as_data(each) for name, each in absences.items()}}
    return Explanation(list(reasons(absences)), data, [], all(each.reason != "unknown" for each in absences.values()))
