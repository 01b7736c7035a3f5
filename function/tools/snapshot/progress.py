"""Lines on standard error, which read as well in a CI log as on a terminal."""

import time
from collections.abc import Iterable

import click

from function.common.wording import printable

_INTERVAL = 3.0


def say(text: str) -> None:
    click.echo(printable(text), err=True)


def counted(work: Iterable[object], total: int, what: str) -> None:
    """Run the work to its end. If that takes a while, say now and then how far it is."""
    last = time.monotonic()
    for done, _ in enumerate(work, 1):
        if time.monotonic() - last >= _INTERVAL:
            say(f"{done:,} of {total:,} {what}")
            last = time.monotonic()
