"""`function-kcl plan`: what an edit would do to every XR of a snapshot."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from function.cli.flags.against import as_settled_in
from function.cli.flags.engine import runtime_options
from function.cli.flags.pipeline import PATH, fixture_options, use_engine
from function.cli.flags.sources import parse_replacements
from function.common.errors import FunctionError
from function.like.quirks import quirks_of
from function.reports import plan as report
from function.settings import Settings
from function.tools.plan.running import PlanOptions, SideOptions, make_plan

_FORMATS = {"text": report.as_text, "json": report.as_json, "markdown": report.as_markdown}


def _release(name: str) -> str:
    try:
        return quirks_of(name.strip()).release
    except FunctionError as error:
        raise FunctionError(f"--base-like: {error}") from None


@click.command()
@click.argument("compositions", metavar="[FILE]...", nargs=-1, type=PATH)
@click.option(
    "--against", metavar="REF", help="Compare the working tree with a git revision. FILEs are folders to search."
)
@click.option("--snapshot", type=PATH, help="From `function-kcl snapshot`, or `kubectl get -o yaml`.")
@click.option(
    "--generate",
    metavar="N",
    type=click.IntRange(0, 10_000),
    help="Also plan N XRs that are made up from the XRD, each when new, starting and ready. Needs no snapshot.  "
    "[default: 12 with --against and no snapshot, else 0]",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Another gives other generated XRs.")
@click.option("--base", type=PATH, multiple=True, help="The old Compositions. Repeatable.  [default: the snapshot's]")
@click.option("--base-like", metavar="VERSION", help="--like for the old side; '' is none.  [default: as the new side]")
@click.option("--base-engine", metavar="VERSION", default="", help="--use-engine for the old side.")
@click.option(
    "--base-replace", metavar="NAME=DIR", multiple=True, callback=parse_replacements, help="--replace for the old side."
)
@click.option("--output", type=click.Choice([*_FORMATS, "html"]), default="text", show_default=True)
@click.option(
    "--fail-on",
    type=click.Choice(["change", "delete"]),
    default="change",
    show_default=True,
    help="With delete, exit with 1 only for what is deleted, replaced, refused, failing or unknown.",
)
@click.option("--functions", type=PATH, help="Functions, as for render, beside the snapshot's.")
@fixture_options
@use_engine
@runtime_options
def plan(
    settings: Settings,
    compositions: tuple[Path, ...],
    default_engine: str,
    base: tuple[Path, ...],
    base_like: str | None,
    base_engine: str,
    base_replace: tuple[tuple[str, Path], ...],
    output: str,
    fail_on: str,
    **options: Any,
) -> None:
    """Show what edited Compositions, XRDs and XRs would create, update, replace and delete, in every XR.

    Exits with 0 for no change, 1 for changes and 2 for an error.
    """
    if not options["snapshot"] and not options["generate"] and options["against"] is None:
        raise click.UsageError(
            "give --against for a git revision, --snapshot for a cluster's XRs, or --generate for made-up ones"
        )
    like = settings.like if base_like is None else _release(base_like)
    # A revision has its own copy of each folder that replaces something.
    sources = (
        settings.sources
        if options["against"] and not base_replace
        else replace(settings.sources, replacements=base_replace)
    )
    old_settings = replace(settings, like=like, sources=sources)
    old, new = SideOptions(base, old_settings, base_engine), SideOptions(compositions, settings, default_engine)
    if options["against"] is not None:
        old = as_settled_in(options["against"], old, keep_like=base_like is not None)
    if output == "html":
        from function.tools.plan import picture  # The other formats do not load it.

        made = make_plan(old, new, PlanOptions(**options, detailer=picture.details))
        click.echo(picture.as_page(made).encode())  # UTF-8, whatever the locale.
    else:
        made = make_plan(old, new, PlanOptions(**options))
        click.echo(_FORMATS[output](made))
    sys.exit(int(made.fails(fail_on)))
