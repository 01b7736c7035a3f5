"""Reads text as Go's libraries do, for formats and for CEL. Each function raises ValueError where Go would fail."""

import ipaddress
import re
from datetime import UTC, datetime
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from function.common.units import go_duration

_SECOND = 10**9
_WORD_UNITS = {
    "ns|nano.*": 1,
    "us|µs|micro.*": 10**3,
    "ms|milli.*": 10**6,
    "s|sec.*": _SECOND,
    "m|min.*": 60 * _SECOND,
    "h|hr|hour.*": 3600 * _SECOND,
    "d|day.*": 86400 * _SECOND,
    "w|wk|week.*": 7 * 86400 * _SECOND,
}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_QUANTITY = re.compile(r"([+-]?)0*+([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]{1,4})|([KMGTPE]i|[numkMGTPE]?))")
_INT64 = 2**63

_SUB = r"A-Za-z0-9\-._~!$&'()*+,;="
_URL = re.compile(
    r"(?:(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):(?://(?P<authority>[^/?]*))?|(?=/))(?P<path>[^?]*)(?:\?(?P<query>.*))?"
)
_AUTHORITY = re.compile(
    rf"""(?:(?:[{_SUB}:@]|%[0-9A-Fa-f]{{2}})*@)?
    (?P<host>(?:\[(?P<literal>[0-9A-Fa-f:.]*:[0-9A-Fa-f:.]*(?:%25[{_SUB}]+)?)\]
               |(?P<name>(?:[{_SUB}:\]<>"]|[^\x00-\x7f]|%[89A-Fa-f][0-9A-Fa-f]|%25)*?))
             (?::(?P<port>[0-9]*))?)""",
    re.VERBOSE,
)


class Url(NamedTuple):
    scheme: str
    host: str
    hostname: str
    port: str
    path: str
    query: str


def url(text: str) -> Url:
    """Read an absolute URL or an absolute path."""
    parts = _URL.fullmatch("/" if text == "*" else text)
    if not parts or re.search(r"[\x00-\x1f\x7f]", text):
        raise ValueError("not an absolute URL or path")
    path = parts["path"] if parts["path"].startswith("/") else ""  # As in mailto:a, which is opaque.
    server = _AUTHORITY.fullmatch(parts["authority"] or "")
    if not server or (server["port"] is None and ":" in (server["name"] or "")):
        raise ValueError("the URL's host or port is not valid")
    if server["literal"]:
        ipaddress.IPv6Address(server["literal"])
    if re.search("%(?![0-9A-Fa-f]{2})", path):
        raise ValueError("the URL has a % that is not an escape")
    hostname = server["literal"] or server["name"]
    return Url(
        (parts["scheme"] or "").lower(), server["host"], hostname, server["port"] or "", path, parts["query"] or ""
    )


def ip(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    if "%" in text:
        raise ValueError("an IP address may have no zone")
    return ipaddress.ip_address(text)


def date(text: str) -> datetime:
    if not re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        raise ValueError("not a date")
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def duration(text: str) -> int:
    """Return nanoseconds. Besides Go's `1h30m`, the API server takes any text that holds a term like `3 days`."""
    if (nanoseconds := go_duration(text)) is not None:
        return nanoseconds
    terms = [
        int(number) * size
        for number, unit in re.findall(r"(?<![0-9])([0-9]++)[ \t\n\f\r]*+([A-Za-zµ]+)", text)
        for pattern, size in _WORD_UNITS.items()
        if re.fullmatch(pattern, unit.lower()) and int(number) < _INT64
    ]
    if not terms:
        raise ValueError("not a duration")
    return sum(terms)


def quantity(text: str) -> tuple[Fraction, bool]:
    """Return the amount, and whether Kubernetes holds it as a whole number. It does not for 1000m or 1.5Gi."""
    if not text or not (parts := _QUANTITY.fullmatch(text)):
        raise ValueError("not a quantity, such as 500m or 2Gi")
    sign, whole, fraction, exponent, suffix = parts[1], parts[2] or "0", parts[3] or "", parts[4], parts[5]
    amount = Fraction(int(whole + fraction), 10 ** len(fraction))
    if suffix in _BINARY:
        amount = min(amount * 2 ** _BINARY[suffix], Fraction(_INT64 - 1))
        is_whole = not fraction and len(whole) + _BINARY[suffix] * 3 // 10 < 15
    else:
        scale = int(exponent) if exponent else _DECIMAL[suffix]
        amount *= Fraction(10) ** scale
        is_whole = scale >= len(fraction) and len(whole + fraction) <= 18 and amount < _INT64
    return Fraction(ceil(amount * _SECOND), _SECOND) * (-1 if sign == "-" else 1), is_whole
