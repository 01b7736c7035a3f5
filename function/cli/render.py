"""`function-kcl render`: what `crossplane render` prints, with no Docker."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.subject import run_on_subject, subject_options
from function.common.errors import FunctionError
from function.settings import Settings
from function.tools.render import printing


@click.command()
@subject_options
@click.option("-r", "--include-function-results", "results", is_flag=True, help="Also print events, as Results.")
@click.option("-c", "--include-context", "context_too", is_flag=True, help="Also print the final context.")
@click.option(
    "-x", "--include-full-xr", "--include-full-operation", "full_xr", is_flag=True, help="Print the whole XR."
)
@click.option("--include-connection-secret", "secret", is_flag=True, help="Also print the XR's connection Secret.")
@click.option("--settle", is_flag=True, help="Make everything ready, and print the resources of nested XRs too.")
@click.option("--html", metavar="FILE", type=click.Path(path_type=Path), help="Also draw the result, as a web page.")
@click.option("--watch", "watching", is_flag=True, help="Render again whenever a file changes.")
@click.option("--compare-engine", "version", metavar="VERSION", help="Print only what this KCL version would change.")
@click.option(
    "--compare-like", "release", metavar="VERSION", help="Print only what leaving this function-kcl would change."
)
@runtime_options
def render(
    settings: Settings,
    results: bool,
    context_too: bool,
    full_xr: bool,
    secret: bool,
    settle: bool,
    html: Path | None,
    version: str | None,
    release: str | None,
    **given: Any,
) -> None:
    """Print the resources that a Composition makes of each XR or claim in a file.

    For an Operation, give OPERATION [FUNCTIONS]. Resources may be in a file or in a folder of files.

    Exits with 1 if the pipeline or --validate fails or a comparison finds a change, and with 2 if it could not run.
    """
    if version is not None and release is not None:
        raise FunctionError("give either --compare-engine or --compare-like")
    if version is not None or release is not None:
        if settle:
            raise FunctionError("a comparison is of one reconcile, so it cannot be combined with --settle")
        if html:
            raise FunctionError("a comparison prints no resources, so it cannot be combined with --html")
        from function.tools.render.compare import compare_engine, compare_like  # A plain render does not load it.

        action = (
            partial(compare_engine, engine=version or "") if release is None else partial(compare_like, release=release)
        )
    else:
        include: dict[str, Any] = {"full_xr": full_xr, "results": results, "context": context_too}
        action = partial(printing.render, settle=settle, secret=secret, html=html, **include)
    run_on_subject(action, settings, **given)
