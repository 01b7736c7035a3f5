"""`function-kcl render`: what `crossplane render` prints, with no Docker."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.pipeline import PATH, pipeline_options, show_print, show_warnings
from function.common import yamlio
from function.common.errors import FunctionError
from function.common.wording import printable
from function.fn import Function
from function.render.engines import compare_engine
from function.render.errors import PipelineError
from function.render.job import Inputs, Job, load_job
from function.render.runners import source_candidates
from function.render.watch import Watch
from function.settings import Settings

# Flags about Docker, projects and logging, accepted so that a script needs only its command changed.
_IGNORED = (
    *("--crossplane-version", "--crossplane-image", "--crossplane-binary", "--crossplane-docker-network"),
    *("--max-concurrency", "--project-file", "-f"),
)


@click.command()
@click.argument("subject", metavar="XR", type=PATH)
@click.argument("composition", metavar="COMPOSITION", type=PATH, required=False)
@click.argument("functions", type=PATH, required=False)
@click.option("-o", "--observed-resources", "observed", type=PATH, multiple=True, help="Composed resources that exist.")
@click.option(
    "-e",
    "--required-resources",
    "--extra-resources",
    "required",
    type=PATH,
    multiple=True,
    help="Resources that steps may ask for. Repeatable.",
)
@click.option(
    "-s", "--required-schemas", "schemas", type=PATH, multiple=True, help="A folder of OpenAPI v3 JSON files."
)
@click.option("-w", "--watched-resource", "watched", type=PATH, help="The resource that starts a WatchOperation.")
@pipeline_options
@click.option("-r", "--include-function-results", "results", is_flag=True, help="Also print events, as Results.")
@click.option("-c", "--include-context", is_flag=True, help="Also print the final context.")
@click.option(
    "-x", "--include-full-xr", "--include-full-operation", "full_xr", is_flag=True, help="Print the whole XR."
)
@click.option("--watch", "watching", is_flag=True, help="Render again whenever a file changes.")
@click.option("--compare-engine", "version", metavar="VERSION", help="Print only what this KCL version would change.")
@click.option("--verbose", is_flag=True, hidden=True, expose_value=False)
@click.option(*_IGNORED, hidden=True, expose_value=False)
@runtime_options
def render(
    settings: Settings,
    results: bool,
    include_context: bool,
    full_xr: bool,
    watching: bool,
    version: str | None,
    **given: Any,
) -> None:
    """Print the resources that a Composition makes of an XR.

    For an Operation, give OPERATION [FUNCTIONS]. Resources may be in a file or in a folder of files.

    Exits with 1 if the pipeline fails or --compare-engine finds a change, and with 2 if it could not run.
    """
    inputs = Inputs(**given)
    if version is None:
        action = partial(_print, full_xr=full_xr, results=results, context=include_context)
    else:
        action = partial(_compare, engine=version)
    if watching:
        _watch(inputs, settings, action)
    with Function(settings) as function:
        try:
            sys.exit(action(function, load_job(inputs)))
        except PipelineError as error:
            _show_error(error)
            sys.exit(1)


def _print(function: Function, job: Job, **include: bool) -> int:
    rendered = job.run(function, show_print)
    if not include["results"]:
        show_warnings(rendered)
    click.echo(yamlio.dump(rendered.documents(**include)).encode(), nl=False)  # UTF-8, whatever the locale.
    return 0


def _compare(function: Function, job: Job, engine: str) -> int:
    report = compare_engine(job, function, engine, show_print)
    click.echo("\n".join(report) or f"KCL {engine} changes nothing.")
    return 1 if report else 0


def _watch(inputs: Inputs, settings: Settings, action: Callable[[Function, Job], int]) -> NoReturn:
    flags = (settings.sources.dependencies_file, *settings.sources.ca_files, *settings.engine.allow_read)
    while True:
        watch = Watch()
        watch.add([*inputs.paths(), *map(Path, filter(None, flags))])
        try:
            job = load_job(inputs)
            for step in job.pipeline.steps:
                watch.add(source_candidates(job.pipeline, step), below=False)
            # A new Function each time, since one reads the files of its flags only once.
            with Function(replace(settings, sources=watch.following(settings.sources))) as function:
                action(function, job)
        except FunctionError as error:
            _show_error(error)
        click.echo("Watching for changes. Press Ctrl-C to stop.", err=True)
        watch.wait_for_change()


def _show_error(error: FunctionError) -> None:
    click.echo(printable(f"Error: {error}"), err=True)
