"""The flags that say which findings of `check` count."""

from pathlib import Path

import click

from function.checking.findings import FindingSelector
from function.cli.flags.pipeline import PATH
from function.cli.settings_file import BASELINE


def _selections(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[FindingSelector]:
    try:
        return list(map(FindingSelector.parse, values))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


ignore_option = click.option(
    "--ignore",
    metavar="NAME[:RESOURCE]",
    multiple=True,
    callback=_selections,
    help="Leave out findings of this name, or only those of a key, a glob of keys or a kind. Repeatable.",
)
baseline_option = click.option(
    "--baseline",
    metavar="FILE",
    type=PATH,
    default=Path(BASELINE),
    help=f"The findings that are accepted.  [default: {BASELINE} at the repository's top]",
)
