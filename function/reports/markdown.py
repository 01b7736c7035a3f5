"""Code spans and blocks, in which a user's text cannot be markup, a link, a mention or a command."""

import re

import click

from function.common.wording import printable


def span(text: str) -> str:
    line = " ".join(printable(text).split())
    return f"{_ticks(line, 1)} {line} {_ticks(line, 1)}"


def block(text: str, language: str = "text") -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{printable(click.unstyle(text))}\n{fence}"


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, *(len(run) + 1 for run in re.findall("`*", text)))
