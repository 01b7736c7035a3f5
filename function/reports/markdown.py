"""Code spans and blocks, in which a user's text cannot be markup, a link, a mention or a command."""

import re
from collections.abc import Sequence
from itertools import accumulate

import click

from function.common.wording import printable

LONGEST_COMMENT = 60_000  # GitHub refuses more than 65,536 characters.


def span(text: str) -> str:
    line = " ".join(printable(text).split())
    return f"{_ticks(line, 1)} {line} {_ticks(line, 1)}"


def block(text: str, language: str = "text") -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{printable(click.unstyle(text))}\n{fence}"


def fitting(parts: Sequence[str], room: int, where_else: str) -> list[str]:
    """Return the first parts that a comment has room for, and a note if any is left out."""
    count = sum(size <= room for size in accumulate(len(each) + 2 for each in parts))
    note = [f"**The rest is too long for a comment.** {where_else}"] if count < len(parts) else []
    return [*parts[:count], *note]


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, *(len(run) + 1 for run in re.findall("`*", text)))
