"""What every command shares on a terminal: whether to use colour, lines on standard error, and showing progress."""

import os
import shutil
import sys
import time
from collections.abc import Sequence, Sized
from datetime import timedelta
from typing import Self

import click

from function.common.wording import printable

_CLEAR_LINE = "\r\x1b[K"


def colour() -> bool | None:
    """Return whether the environment asks for colour or forbids it. With None, only a terminal gets it."""
    return False if os.environ.get("NO_COLOR") else True if os.environ.get("FORCE_COLOR") else None


def say(text: str) -> None:
    Progress.clear()
    click.echo(printable(text), err=True)


def at_most(lines: Sequence[str], most: int, what: str = "") -> list[str]:
    """Return the first lines, and one that counts the rest."""
    return [*lines[:most], *rest_of(lines, most, what)]


def rest_of(items: Sized, shown: int, what: str = "") -> list[str]:
    """Return a line that counts the items that are not shown, if there are any."""
    return [f"and {len(items) - shown} more{what}"] if len(items) > shown else []


class Progress:
    """Says on standard error how far some work is: in one changing line on a terminal, and line by line in a log."""

    _is_shown = False  # There is one terminal.

    def __init__(self, log_every: float | None = None) -> None:
        """A log gets a line at most this often, in seconds. With None it gets none."""
        self._log_every, self._started = log_every, time.monotonic()
        self._logged_at, self._text = self._started, ""

    def show(self, text: str) -> None:
        now, is_new, self._text = time.monotonic(), text != self._text, text
        if sys.stderr.isatty():
            line = printable(f"{timedelta(seconds=int(now - self._started))} {' '.join(text.split())}")
            click.echo(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1], err=True, nl=False, color=True)
            Progress._is_shown = True
        elif is_new and self._log_every is not None and now - self._logged_at >= self._log_every:
            self._logged_at = now
            say(text)

    @classmethod
    def clear(cls) -> None:
        """Make way for other output. The next `show` brings the line back."""
        if cls._is_shown:
            click.echo(_CLEAR_LINE, err=True, nl=False, color=True)
            cls._is_shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
