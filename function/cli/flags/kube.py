"""The flags of the commands that talk to a cluster."""

from importlib.util import find_spec
from typing import Any

import click

from function.cli.flags.types import options
from function.common.errors import FunctionError

EXTRA = ("kubernetes", "tenacity", "urllib3")


def check_extra() -> None:
    if not all(map(find_spec, EXTRA)):
        raise FunctionError(
            "this needs the cluster extra: in a checkout of function-kcl-py, run pip install '.[cluster]'"
        )


def not_empty(_context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    """Refuse an empty value: an unset variable must not stand for the current folder, cluster or namespace."""
    if "" in (value if isinstance(value, tuple) else (value,)):
        raise FunctionError(f"{parameter.opts[0]} is empty")
    return value


connection_options = options(
    click.option("--kubeconfig", metavar="PATH", callback=not_empty, help="Default: $KUBECONFIG, or ~/.kube/config."),
    click.option(
        "--context",
        "kube_context",
        metavar="NAME",
        callback=not_empty,
        help="The kubeconfig's context. Default: the current one.",
    ),
)
