"""The flags that every command that runs a pipeline shares with `crossplane render`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from function.common import yamlio
from function.common.wording import printable

if TYPE_CHECKING:  # It brings the engine, which `cluster -f` does not need.
    from function.render.rendered import Rendered

PATH = click.Path(path_type=Path, readable=False)  # The loaders say in one line why a file cannot be read.


def _pairs(convert: Callable[[str, str], Any]) -> Callable[..., dict[str, Any]]:
    def parse(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, Any]:
        pairs = [value.partition("=") for value in values]
        if not all(key and equals for key, equals, _ in pairs):
            raise click.BadParameter(f"expected {parameter.metavar}")
        return {key: convert(key, text) for key, _, text in pairs}

    return parse


_OPTIONS = (
    click.option("--xrd", type=PATH, help="The XR's CompositeResourceDefinition, to default and validate it."),
    click.option(
        "--context-values",
        "context",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_pairs(lambda key, text: yamlio.parse_one(text, f"--context-values {key}")),
        help="A key of the first step's context, as JSON or YAML. Repeatable.",
    ),
    click.option(
        "--context-files",
        metavar="KEY=FILE",
        multiple=True,
        callback=_pairs(lambda _, text: Path(text)),
        help="The same from a file. Repeatable.",
    ),
    click.option(
        "--function-credentials", "credentials", type=PATH, multiple=True, help="Secrets for the steps' credentials."
    ),
    click.option(
        "-a",
        "--function-annotations",
        "annotations",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_pairs(lambda _, text: text),
        help="An annotation to set on every Function. Repeatable.",
    ),
)


def pipeline_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags. Each reaches the command under the name of its field in `Inputs`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def show_print(text: str) -> None:
    """Pass on what a program printed."""
    click.echo(printable(text.removesuffix("\n")), err=True)


def show_warnings(rendered: "Rendered") -> None:
    for event in rendered.events:
        if event.severity == "Warning":
            click.echo(printable(f"Warning: {event.message}"), err=True)
