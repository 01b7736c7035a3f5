"""The values of `option()` for one call, in the forms that the plain run and a parked program take."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from function.call.program import Program
from function.common.errors import FunctionError
from function.engine.options.reads import Reads

OptionSource = Callable[[Reads], Mapping[str, Any]]
"""Gives the request's options, with at least the parts that are read."""

Pairs = tuple[tuple[str, str], ...]

_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":"))


class Split(NamedTuple):
    fixed: Pairs
    """Given when the program is parked, so calls that differ here cannot share it."""
    fields: bytes
    """What goes into the maps among those for each call."""

    def digest(self) -> bytes:
        return hashlib.sha256(repr(self.fixed).encode() + self.fields).digest()


def whole(program: Program, given: Mapping[str, Any], environment: Mapping[str, str]) -> Pairs:
    return _pairs(program, {**given, "env": environment}, environment.get("PATH", ""))


def split(program: Program, given: Mapping[str, Any], environment: Mapping[str, str], reads: Reads) -> Split:
    maps = {name: value for name, value in given.items() if isinstance(value, dict)}
    # How a key merges is settled when the engine parses it, so a map that may be merged has its keys from the start.
    fixed = {**given, **{name: dict.fromkeys(maps[name] if _is_whole(reads, name) else ()) for name in maps}}
    if reads.under("env"):
        fixed["env"] = environment
    return Split(_pairs(program, fixed, environment.get("PATH", "")), _json(maps).encode())


def _is_whole(reads: Reads, name: str) -> bool:
    return bool((under := reads.under(name)) and under.whole)


def _pairs(program: Program, values: Mapping[str, Any], path: str) -> Pairs:
    if program.standalone:
        return program.options.arguments
    # The last of a name wins, and as in function-kcl that is never the user's argument.
    return (*program.options.arguments, *((name, _json(value)) for name, value in values.items()), ("PATH", path))


def _json(value: Any) -> str:
    try:
        return _encoder.encode(value)
    except ValueError:
        raise FunctionError("the request holds a number that is not finite, which KCL cannot be given") from None


def remembering(source: OptionSource) -> OptionSource:
    """Convert the request once, however many runs a call takes."""
    known: list[tuple[Reads, Mapping[str, Any]]] = []

    def remembered(reads: Reads) -> Mapping[str, Any]:
        if not known or known[-1][0] is not reads:
            known.append((reads, source(reads)))
        return known[-1][1]

    return remembered
