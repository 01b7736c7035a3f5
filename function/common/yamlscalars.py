"""What a plain YAML scalar means to Kubernetes, whose parser is Go's yaml.v2. Only `yamlio` needs this."""

import math
import re
from typing import Any

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
# Text here, but a date, a base-60 number or a special key to some other parser.
_TYPED_ELSEWHERE = re.compile(
    r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([Tt \t]+[0-9]{1,2}:.*)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?|<<|="
    r"|[-+]?0[bx]_+|\.[0-9_]+"
)
_ODD_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_KEY_PART = re.compile(r"([0-9]{1,18})|(.)", re.DOTALL)


def resolve(text: str) -> Any:
    """Return a plain scalar's value. Whole numbers are ints, as they are once they have been through JSON."""
    if text in _WORDS:
        return _WORDS[text]
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(f"{text} is not a number that Kubernetes can hold; quote it if it is text")
    digits = _digits(text)
    if integer := _INTEGER.fullmatch(digits):
        value = int(digits, 8 if integer["octal"] else 0)
        if -(2**63) <= value < 2**64:
            return value
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


def must_quote(text: str) -> bool:
    """Say whether any common parser would read the text, unquoted, as something else."""
    digits = _digits(text)
    return bool(
        text in _WORDS
        or _INTEGER.fullmatch(digits)
        or _FLOAT.fullmatch(digits)
        or _NOT_FINITE.fullmatch(text)
        or _TYPED_ELSEWHERE.fullmatch(text)
        or _ODD_LINE_BREAK.search(text)
    )


def format_float(number: float) -> str:
    """Write a float with a dot, as in `1.0e-07`, which YAML 1.1 parsers need."""
    text = repr(number)
    return text if "." in text else text.replace("e", ".0e")


def key_order(key: str) -> list[tuple[int, int, int]]:
    """Sort as Go's writer does: punctuation, then numbers by value, then letters."""
    return [
        (1, int(number), len(number)) if number else (2 if other.isalpha() else 0, ord(other), 0)
        for number, other in _KEY_PART.findall(key)
    ]


def _digits(text: str) -> str:
    return text.replace("_", "") if text.startswith(tuple("+-.0123456789")) else ""
