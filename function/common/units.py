"""Durations and sizes, as Go and Kubernetes users write them."""

import re
from decimal import Decimal

_SECONDS = {
    "ns": Decimal("1e-9"),
    "us": Decimal("1e-6"),
    "\N{MICRO SIGN}s": Decimal("1e-6"),
    "\N{GREEK SMALL LETTER MU}s": Decimal("1e-6"),
    "ms": Decimal("1e-3"),
    "s": Decimal(1),
    "m": Decimal(60),
    "h": Decimal(3600),
}
_NUMBER = r"[0-9]+(?:\.[0-9]*)?|\.[0-9]+"
_TERM = re.compile(rf"({_NUMBER})({'|'.join(_SECONDS)})")
_SIZE = re.compile(rf"({_NUMBER}) ?(?:([kmgt])(i?))?b?", re.IGNORECASE | re.ASCII)
_LONGEST_DURATION = Decimal(2**63 - 1) / 10**9  # Go counts nanoseconds in an int64.
_LONGEST_TEXT = 100


def parse_duration(text: str) -> float:
    """Return the seconds in a Go duration that is not negative, such as `30s` or `1h30m`."""
    body = text.removeprefix("+")
    if body == "0":
        return 0.0
    terms = _TERM.findall(body) if len(body) <= _LONGEST_TEXT else []
    if terms and "".join(number + unit for number, unit in terms) == body:
        seconds = sum(Decimal(number) * _SECONDS[unit] for number, unit in terms)
        if seconds <= _LONGEST_DURATION:
            return float(seconds)
    raise ValueError(f"{text[:_LONGEST_TEXT]!r} is not a duration such as 30s, 1h30m or 0s")


def format_duration(seconds: float) -> str:
    return f"{seconds:g}s"


def parse_size(text: str) -> int:
    """Return the bytes in a size such as `512Mi`, `1GiB`, `20M` or `4096`."""
    match = _SIZE.fullmatch(text) if len(text) <= _LONGEST_TEXT else None
    if not match:
        raise ValueError(f"{text[:_LONGEST_TEXT]!r} is not a size such as 512Mi, 1Gi or 4096")
    number, prefix, binary = match.groups()
    power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
    return int(Decimal(number) * (1024 if binary else 1000) ** power)


def format_size(size: int) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size >= scale:
            return f"{round(size / scale, 1):g} {unit}"
    return f"{size} bytes"
