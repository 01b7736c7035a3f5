"""The flags that say which findings of `check` count."""

from pathlib import Path

import click

from function.checking.findings import FindingSelector
from function.cli.flags.pipeline import PATH
from function.cli.flags.types import ParsedType
from function.cli.settings_file import BASELINE

ignore_option = click.option(
    "--ignore",
    metavar="NAME[:RESOURCE]",
    type=ParsedType("finding", FindingSelector.parse),
    multiple=True,
    help="Leave out findings of this name, or only those of a key, a glob of keys or a kind. Repeatable.",
)
baseline_option = click.option(
    "--baseline",
    metavar="FILE",
    type=PATH,
    default=Path(BASELINE),
    help=f"The findings that are accepted.  [default: {BASELINE} at the repository's top]",
)
