"""Which models a KCL file names. A provider has thousands of schemas, and only these need to be made and compiled."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_IMPORT = re.compile(r"(?m)^[ \t]*import[ \t]+([\w.$]+)(?:[ \t]+as[ \t]+(\w+))?")
_MEMBER = re.compile(r"(?<![\w.])(\w+)\s*\??\.\s*([A-Z]\w*)")
_NOT_CODE = re.compile(r"""#.*|("{3}|'{3})(?s:\\.|.)*?\1|(["'])(?:\\.|.)*?\2""")


class ModelUse(NamedTuple):
    package: str
    """From the top of the models, such as `io.k8s.api.apps.v1`."""
    name: str
    line: int
    is_certain: bool
    """False in a comment or a string, where it counts only inside `${}`."""


def without_text(source: str) -> str:
    """Return KCL with blanks in place of its comments and strings."""
    return _NOT_CODE.sub(lambda match: re.sub(".", " ", match[0]), source)


def imports_in(text: str) -> list[str]:
    return [path.replace("$", "") for path, _ in _IMPORT.findall(text)]


def uses_in(text: str, models: str) -> Iterator[ModelUse]:
    """Yield each model that a file names. `models` is the name by which it imports them."""
    code = without_text(text)
    packages = {
        alias or path.rpartition(".")[2].lstrip("$"): path.replace("$", "").removeprefix(f"{models}.")
        for path, alias in _IMPORT.findall(code)
        if path.startswith(f"{models}.")
    }
    line, counted = 1, 0
    for match in _MEMBER.finditer(text) if packages else ():
        if match[1] in packages:
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            yield ModelUse(packages[match[1]], match[2], line, is_certain=code[match.start()] != " ")
