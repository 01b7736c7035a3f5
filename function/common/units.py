"""Durations and sizes, as Go and Kubernetes users write them."""

import re
from fractions import Fraction

_NANOSECONDS = {
    "ns": 1,
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s"), 10**3),
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
}
_NUMBER = r"[0-9]+(?:\.[0-9]*)?|\.[0-9]+"
_TERM = re.compile(rf"({_NUMBER})({'|'.join(_NANOSECONDS)})")
_DURATION = re.compile(f"[+-]?(?:0|(?:{_TERM.pattern})+)")
_SIZE = re.compile(rf"({_NUMBER}) ?(?:([kmgt])(i?))?b?", re.IGNORECASE | re.ASCII)
_LONGEST_TEXT = 100


def go_duration(text: str) -> int | None:
    """Return the nanoseconds in a duration, or None for what Go does not take. It counts them in an int64."""
    if not _DURATION.fullmatch(text):
        return None
    total = sum(int(Fraction(number) * _NANOSECONDS[unit]) for number, unit in _TERM.findall(text))
    return None if total >= 2**63 else -total if text.startswith("-") else total


def parse_duration(text: str) -> float:
    """Return the seconds in a Go duration that is not negative, such as `30s` or `1h30m`."""
    if text.startswith("-") or len(text) > _LONGEST_TEXT or (nanoseconds := go_duration(text)) is None:
        raise ValueError(f"{text[:_LONGEST_TEXT]!r} is not a duration such as 30s, 1h30m or 0s")
    return nanoseconds / 10**9


def format_duration(seconds: float) -> str:
    return f"{seconds:g}s"


def parse_size(text: str) -> int:
    """Return the bytes in a size such as `512Mi`, `1GiB`, `20M` or `4096`."""
    match = _SIZE.fullmatch(text) if len(text) <= _LONGEST_TEXT else None
    if not match:
        raise ValueError(f"{text[:_LONGEST_TEXT]!r} is not a size such as 512Mi, 1Gi or 4096")
    number, prefix, binary = match.groups()
    power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
    return int(Fraction(number) * (1024 if binary else 1000) ** power)


def format_size(size: int) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size >= scale:
            return f"{round(size / scale, 1):g} {unit}"
    return f"{size} bytes"
