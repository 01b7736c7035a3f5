"""Overrides the standard functions of CEL for which the library, which is C++, answers otherwise than Kubernetes.

They cannot be redefined, so ours have a `_` after the name, and an expression is rewritten to call those.
"""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from function.schemas.cel.jobs import NOT_CODE

_NAMES = ("substring", "indexOf", "lastIndexOf", "split", "int", "uint", "double", "bool")
_CALL = re.compile(rf"{NOT_CODE}|\b(?:{'|'.join(_NAMES)})(?=\s*\()")
_BRACKET = re.compile(rf"{NOT_CODE}|(?P<opening>(?:\.\s*(?:validate|named)\s*)?\()|\)")
_DOUBLE = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)|nan"
_TRUTHS = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True)
_TRUTHS |= dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False)


def own_name(name: str) -> str:
    return f"{name}_" if name in _NAMES else name


def renamed(expression: str) -> str:
    return _CALL.sub(lambda found: own_name(found[0]), expression)


def with_optionals(expression: str) -> str:
    """Turn the map that each of our two functions gives for an optional value into a real one."""
    opened: list[bool] = []

    def rewrite(found: re.Match[str]) -> str:
        if found[0] == ")":
            return ")[?'optional']" if opened and opened.pop() else ")"
        if found["opening"]:
            opened.append(found[0] != "(")
        return found[0]

    return _BRACKET.sub(rewrite, expression)


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _substring(text: str, start: int, end: int | None = None) -> str:
    _require(0 <= start <= (len(text) if end is None else end) <= len(text), "index out of range")
    return text[start:end]


def _index(text: str, part: str, start: int = 0) -> int:
    _require(start >= 0 or not part, "index out of range")
    return text.find(part, start) if part else start


def _last_index(text: str, part: str, start: int | None = None) -> int:
    if start is None:
        return text.rfind(part)
    _require(start >= 0 or not part, "index out of range")
    return start if not part else text.rfind(part, 0, start + len(part)) if start < len(text) else -1


def _split(text: str, separator: str, most: int = -1) -> list[str]:
    if most == 0:
        return []
    if separator:
        return text.split(separator, most - 1)
    return [*text[: most - 1], text[most - 1 :]] if 0 < most < len(text) else list(text)


def _whole(value: str | float, spelling: str = "[+-]?[0-9]+", least: int = -(2**63)) -> int:
    _require(not isinstance(value, str) or re.fullmatch(spelling, value), "the text is not a whole number")
    number = int(value) if isinstance(value, str) else value
    _require(least <= number < least + 2**64, "the number is out of range")
    return int(number)


def _double(value: str | float) -> float:
    if isinstance(value, str):
        _require(re.fullmatch(_DOUBLE, value, re.IGNORECASE), "the text is not a number")
        _require(not math.isinf(float(value)) or "inf" in value.lower(), "the number is out of range")
    return float(value)


def _bool(text: str) -> bool:
    _require(text in _TRUTHS, "the text is not a boolean")
    return _TRUTHS[text]


_SCALARS = ("string", "int", "uint", "double")
FUNCTIONS: dict[str, Any] = {
    **{f"string.substring({given}) string": _substring for given in ("int", "int int")},
    **{f"string.indexOf({given}) int": _index for given in ("string", "string int")},
    **{f"string.lastIndexOf({given}) int": _last_index for given in ("string", "string int")},
    **{f"string.split({given}) list": _split for given in ("string", "string int")},
    **{f"int({given}) int": _whole for given in _SCALARS},
    "int(timestamp) int": lambda time: (time - datetime.fromtimestamp(0, UTC)) // timedelta(seconds=1),
    "int(duration) int": lambda span: span // timedelta(microseconds=1) * 1000,
    **{f"uint({given}) uint": lambda value: _whole(value, "[0-9]+", 0) for given in _SCALARS},
    **{f"double({given}) double": _double for given in _SCALARS},
    "bool(string) bool": _bool,
    "bool(bool) bool": bool,
}
