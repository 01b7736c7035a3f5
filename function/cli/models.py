"""`function-kcl models`: CRDs in, typed KCL out."""

from contextlib import closing
from pathlib import Path

import click

from function.cli.flags.sources import source_options
from function.common.wording import printable
from function.reports.terminal import say
from function.settings.sources import SourceSettings
from function.sources.downloads import Downloads
from function.tools.models import write_models

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("project", metavar="[PROJECT]", default=".", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--schemas", metavar="PATH", multiple=True, type=_PATH, help="File or folder of CRDs, XRDs or OpenAPI. Repeatable."
)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=_PATH,
    help="Where to write. By default where the project expects, or ./models.",
)
@source_options
def models(sources: SourceSettings, project: Path, schemas: tuple[Path, ...], output: Path | None) -> None:
    """Write KCL schemas for a project's XRDs and dependencies, and for --schemas.

    PROJECT is any path inside the project, by default the working folder. Without a project, give --schemas.
    """
    with closing(Downloads(sources)) as downloads:
        written = write_models(project, schemas, output, downloads)
    for warning in written.warnings:
        say(f"Warning: {warning}")
    click.echo(printable(f"Wrote {written.files} models to {written.folder}"))
