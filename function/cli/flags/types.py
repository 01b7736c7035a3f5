"""Flag values that click does not know, and a way to share flags among commands."""

import os
from collections.abc import Callable
from dataclasses import fields
from functools import reduce
from pathlib import Path
from typing import Any

import click

from function.common.errors import FunctionError
from function.common.units import format_duration, format_size, parse_duration, parse_size
from function.like.quirks import quirks_of

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def options(*decorators: Decorator) -> Decorator:
    """Return one decorator that adds all of these, in their order."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(decorators), command)


def take_fields(settings: type, given: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the flags that are named after a dataclass's fields. One with no value leaves its default."""
    values = {field.name: given.pop(field.name, None) for field in fields(settings)}
    return {name: value for name, value in values.items() if value is not None}


class ParsedType(click.ParamType):  # type: ignore[type-arg]
    """A value that a function reads, which raises ValueError with the reason."""

    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


def expand_home(path: str) -> Path:
    """Expand `~` and `~USER`. One that names no user stays, as in a shell."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises.


def parse_release(text: str) -> str:
    try:
        return quirks_of(text.strip()).release
    except FunctionError as error:
        raise ValueError(str(error)) from None


DURATION = ParsedType("duration", parse_duration)
SIZE = ParsedType("size", parse_size)
RELEASE = ParsedType("release", parse_release)


def size_option(*names: str, default: int, **rest: Any) -> Decorator:
    return click.option(*names, type=SIZE, default=format_size(default), show_default=True, **rest)


def duration_option(*names: str, default: float, **rest: Any) -> Decorator:
    return click.option(*names, type=DURATION, default=format_duration(default), show_default=True, **rest)
