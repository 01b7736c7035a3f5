"""`function-kcl render`: what `crossplane render` prints, with no Docker."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.subject import inputs_of, open_workspace, subject_options
from function.common.errors import FunctionError
from function.fn import Function
from function.reports.terminal import say
from function.settings import Settings
from function.tools.render import printing
from function.tools.render.watch import FileWatcher
from function.workspace.jobs import Inputs, Workspace
from function.workspace.runners import source_candidates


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
    watching: bool,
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
    if settle and (version is not None or release is not None):
        raise FunctionError("a comparison is of one reconcile, so it cannot be combined with --settle")
    if html and (version is not None or release is not None):
        raise FunctionError("a comparison prints no resources, so it cannot be combined with --html")
    if version is not None:
        action = partial(printing.compare_engine, engine=version)
    elif release is not None:
        action = partial(printing.compare_like, release=release)
    else:
        include: dict[str, Any] = {"full_xr": full_xr, "results": results, "context": context_too}
        action = partial(printing.render, settle=settle, secret=secret, html=html, **include)
    inputs = inputs_of(**given)
    if watching and inputs.xr:
        raise FunctionError("--watch is for an XR and a Composition in files")
    if watching:
        _watch(inputs, settings, action)
    with Function(settings) as function:
        sys.exit(action(open_workspace(function, **given), function))


def _watch(inputs: Inputs, settings: Settings, action: Callable[[Workspace, Function], int]) -> NoReturn:
    flags = (settings.sources.dependencies_file, *settings.sources.ca_files, *settings.engine.allow_read)
    while True:
        watch = FileWatcher()
        watch.add([*inputs.paths(), *inputs.project_paths(), *map(Path, filter(None, flags))])
        try:
            workspace = Workspace(inputs)
            for job in workspace.jobs():
                for step in job.pipeline.steps:
                    watch.add(source_candidates(step, job.wiring), below=False)
            # A new Function each time, since one reads the files of its flags only once.
            with Function(replace(settings, sources=watch.following(settings.sources))) as function:
                action(workspace, function)
        except FunctionError as error:
            say(f"Error: {error}")
        say("Watching for changes. Press Ctrl-C to stop.")
        watch.wait_for_change()
