"""What a written model was made from. Its second line says so, which lets a later run tell whether it is stale."""

import re
from typing import NamedTuple

from function.models import text

_LINE = re.compile(rf"{re.escape(text.HEADER)}# From the (path|dependencies) (.*)\n")


class ModelOrigin(NamedTuple):
    path: str = ""
    """A project's `apis`, or a file or folder of `--schemas`, relative to the top of the models."""
    dependencies: str = ""
    """A digest of the project's dependencies."""


def is_ours(source: str) -> bool:
    return source.startswith(text.HEADER)


def marked(source: str, origin: ModelOrigin) -> str:
    name = re.sub(r"[\r\n]", "?", origin.path)
    line = f"# From the path {name}\n" if name else f"# From the dependencies {origin.dependencies}\n"
    return text.HEADER + line + source.removeprefix(text.HEADER)


def origin_of(source: str) -> ModelOrigin:
    match = _LINE.match(source)
    return ModelOrigin(**{match[1]: match[2]}) if match else ModelOrigin()


def unmarked(source: str) -> str:
    return _LINE.sub(text.HEADER, source, count=1)
