"""Which of the function's environment variables a program sees, and which the engine's process starts with."""

import os
import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

# function-kcl shows a program every variable. With --like, only these are kept back.
_SECRET = re.compile(r"^KCL_SRC_|PASSWORD|SECRET|TOKEN", re.IGNORECASE)
_NEEDED = re.compile(r"HOME|LANG|LC_\w+|TZ|TZDIR|TMPDIR|(?:KCL|LD|DYLD|MALLOC|RUST)_\w+|GLIBC_TUNABLES")
_OURS_TO_SET = ("KCL_DEBUG_ERROR", "KCL_ERROR_FORMAT", "KCL_FILE_SCOPE")  # They change how the engine behaves.
# Stands in for the hidden ones in `option("env")`, since `?.` gives None on an empty map and Undefined on any other.
_OTHERS = {"\0hidden": ""}


class Variables(NamedTuple):
    visible: Mapping[str, str]
    hidden: tuple[str, ...]


def for_programs(allowed: Collection[str], *, like: bool) -> Variables:
    """`allowed` are the names and patterns of --allow-env."""
    variables = _variables()
    hidden = tuple(
        name
        for name in variables
        if (not like or _SECRET.search(name)) and not any(fnmatchcase(name, pattern) for pattern in allowed)
    )
    for name in hidden:
        del variables[name]
    return Variables(variables | _OTHERS if hidden and not like else variables, hidden)


def for_engine() -> dict[str, str]:
    """Return the few that Python and KCL need. A program may read even these only if they are visible to it."""
    return {name: value for name, value in _variables().items() if _NEEDED.fullmatch(name) and not _SECRET.search(name)}


def _variables() -> dict[str, str]:
    return {_text(name): _text(value) for name, value in sorted(os.environ.items()) if name not in _OURS_TO_SET}


def _text(raw: str) -> str:
    """Replace bytes that are not UTF-8, which would make the engine take all of `env` for one string."""
    return os.fsencode(raw).decode(errors="replace")
