"""`function-kcl snapshot`: saves what a plan needs to know of a cluster."""

from pathlib import Path
from typing import Any

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.kube import check_extra, connection_options, not_empty
from function.cli.flags.pipeline import PATH, schemas_option
from function.cli.flags.types import Decorator
from function.settings import Settings


def _filter(*names: str, metavar: str, help: str) -> Decorator:
    return click.option(*names, metavar=metavar, multiple=True, callback=not_empty, help=f"{help} Repeatable.")


@click.command()
@click.option("-o", "--output", metavar="FILE", required=True, callback=not_empty, help="The file to write, or -.")
@_filter("--kind", "kinds", metavar="KIND", help="Only XRs of this kind.")
@_filter("-n", "--namespace", "namespaces", metavar="NAME", help="Only XRs that are, or whose claim is, in it.")
@click.option("-l", "--selector", metavar="LABELS", callback=not_empty, help="Only XRs with these labels, as kubectl.")
@_filter(
    "--include",
    "includes",
    metavar="[NAMESPACE/]KIND[.GROUP]",
    help="Also all objects of this kind, for an edit that will require them.",
)
@click.option(
    "--project",
    metavar="PATH",
    type=PATH,
    help="A checkout of the project whose functions the steps call.  [default: the one at or above the working folder]",
)
@schemas_option
@connection_options
@runtime_options
def snapshot(
    settings: Settings,
    output: str,
    kubeconfig: str | None,
    kube_context: str | None,
    project: Path | None,
    schemas: tuple[Path, ...],
    **choice: Any,
) -> None:
    """Save a cluster's XRs and all that their pipelines read, for `plan`. Only reads; secrets become digests."""
    check_extra()
    from function.tools.snapshot.gathering import Choice
    from function.tools.snapshot.requirements import local_wiring
    from function.tools.snapshot.saving import save_snapshot

    save_snapshot(output, kubeconfig, kube_context, Choice(**choice), settings, local_wiring(project, schemas))
