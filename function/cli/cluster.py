"""`function-kcl cluster`: diff, apply and delete against a live cluster.

This module loads without the extra, so that `--help` works. What needs the extra is imported inside `_run`.
"""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from function.cli.flags import types
from function.cli.flags.engine import runtime_options
from function.cli.flags.kube import check_extra, connection_options, not_empty
from function.cli.flags.pipeline import PATH, pipeline_options, schemas_option
from function.common.errors import FunctionError
from function.objects.expressions import predicate
from function.objects.values import Object

if TYPE_CHECKING:
    from function.tools.cluster.commands import ClusterRun

_LONGEST_OWNER = 253


def _compile(_context: click.Context, _parameter: click.Parameter, text: str | None) -> Callable[[Object], bool] | None:
    try:
        return None if text is None else predicate(text)
    except ValueError as error:
        raise FunctionError(f"--select: {error}") from None


_shared_options = types.options(
    click.argument("paths", metavar="[XR COMPOSITION [FUNCTIONS]]", type=PATH, nargs=-1),
    click.option(
        "-f",
        "--filename",
        "files",
        metavar="PATH",
        multiple=True,
        callback=not_empty,
        help="Manifests instead of an XR: a file, a folder or -. Repeatable.",
    ),
    click.option("-R", "--recursive", is_flag=True, help="Also read the subfolders of -f."),
    click.option("--owner", metavar="NAME", help="Whose objects the manifests are. Required with -f."),
    click.option("--select", metavar="JMESPATH", callback=_compile, help="Only the objects for which this is true."),
    connection_options,
    click.option(
        "-n",
        "--namespace",
        metavar="NAME",
        callback=not_empty,
        help="For the owner, and objects that name none. Default: the context's.",
    ),
    pipeline_options,
    schemas_option,
    runtime_options,
)
_adopt = click.option("--adopt", is_flag=True, help="Accept objects that exist and have no owner.")
_yes = click.option("-y", "--yes", is_flag=True, help="Delete without asking. Required when there is no terminal.")
_prune = click.option("--prune", is_flag=True, help="Also delete what this owner applied earlier and no longer wants.")


@click.group()
def cluster() -> None:
    """Diff, apply or delete an XR's resources, or manifests, in a cluster."""
    check_extra()


@cluster.command()
@_shared_options
def diff(**options: Any) -> None:
    """Show what would be created, changed and deleted. Writes nothing.

    Exits with 0 for no change, 1 for changes and 2 for an error.
    """
    _run(lambda run: run.diff(), planned=True, **options)


@cluster.command()
@_prune
@_adopt
@_yes
@click.option("--wait", is_flag=True, help="Render and apply the XR again until it is ready.")
@click.option("--wait-timeout", type=types.DURATION, help="How long to wait; implies --wait.  [default: 5m]")
@_shared_options
def apply(prune: bool, adopt: bool, yes: bool, wait: bool, wait_timeout: float | None, **options: Any) -> None:
    """Create or update the objects, by server-side apply.

    Exits with 2 if anything failed.
    """
    timeout = 300.0 if wait and wait_timeout is None else wait_timeout
    if timeout is not None and options["files"]:
        raise FunctionError("--wait needs XR COMPOSITION, since manifests do not say when they are ready")
    if prune:
        _check_deleting(prune, yes, options)
    _run(lambda run: run.apply(adopt=adopt, prune=prune, ask=not yes, wait=timeout), **options)


@cluster.command()
@_prune
@_adopt
@_yes
@_shared_options
def delete(prune: bool, adopt: bool, yes: bool, **options: Any) -> None:
    """Delete all of an XR's resources, or the objects in the manifests, in reverse order.

    Exits with 2 if anything failed.
    """
    _check_deleting(prune, yes, options)
    _run(lambda run: run.delete(adopt=adopt, prune=prune, ask=not yes), **options)


def _check_deleting(prune: bool, yes: bool, options: dict[str, Any]) -> None:
    if prune and options["select"]:
        raise FunctionError("--prune cannot be combined with --select")
    if not yes and ("-" in options["files"] or not (sys.stdin and sys.stdin.isatty())):
        raise FunctionError("deleting needs --yes when there is no terminal to confirm it on")


def _check_input(paths: tuple[Path, ...], files: tuple[str, ...], owner: str | None) -> None:
    if len(paths) not in ((0,) if files else (2, 3)):
        raise FunctionError("give either XR COMPOSITION [FUNCTIONS], or -f PATH with --owner NAME")
    if paths and owner is not None:
        raise FunctionError("--owner goes with -f; an XR is the owner of its resources")
    if files and not (owner and owner.strip() and owner.isprintable() and len(owner) <= _LONGEST_OWNER):
        raise FunctionError(
            f"-f needs --owner NAME (up to {_LONGEST_OWNER} characters), to tell its objects from others'"
        )


def _run(action: "Callable[[ClusterRun], None]", *, planned: bool = False, **options: Any) -> None:
    # Collecting garbage among all these modules, now and again at exit, would be a fifth of the start-up time.
    gc.disable()
    from function.tools.cluster.session import execute

    gc.freeze()
    gc.enable()
    _check_input(options["paths"], options["files"], options["owner"])
    sys.exit(execute(action, planned=planned, **options))
