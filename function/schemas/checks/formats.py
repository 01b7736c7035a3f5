"""The formats of strings that the API server checks. It passes over any other."""

import re
from collections.abc import Callable
from functools import partial

from function.schemas.checks import names, parsing, patterns

_Test = Callable[[str], object]

_HEX = "[0-9a-fA-F]"
_BYTE = r"\s*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])\s*"
_SIGN = r"a-zA-Z0-9\p{S}\p{L}"
_HOSTNAME = rf"^([{_SIGN}](-?[{_SIGN}]*)|([{_SIGN}]([-{_SIGN}]*[{_SIGN}])?\.)+\p{{L}}{{2,}})$"
_CARDS = r"4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11}"
_ATOM = r"[^\x00-\x20\x7f()<>\[\]:;@\\,\".]"
_QUOTED = r'"([^"\\\x00-\x08\x0a-\x1f]|\\.)+"'
_ADDRESS = rf"({_ATOM}+(\.{_ATOM}+)*|{_QUOTED})@ *({_ATOM}+(\.{_ATOM}+)*|\[[0-9A-Fa-f:.]+\])"
_EMAIL = rf"^[ \t]*({_ADDRESS}|({_ATOM}|[. \t]|{_QUOTED})*<{_ADDRESS}>)([ \t]*\([^()]*\))*[ \t]*$"


def accepts(name: str, text: str, *, native: bool = False) -> bool:
    test = (_NATIVE if native else _TESTS).get(name.replace("-", ""))
    try:
        return test is None or bool(test(text))
    except ValueError:
        return False


def _like(pattern: str) -> _Test:
    return partial(re.fullmatch, pattern, flags=re.ASCII)


def _uuid(version: str, variant: str) -> _Test:
    return _like(f"{_HEX}{{8}}-?{_HEX}{{4}}-?{version}{_HEX}{{3}}-?{variant}{_HEX}{{3}}-?{_HEX}{{12}}")


def _hostname(text: str) -> bool:
    data = text.encode()
    return len(data) <= 255 and all(len(part) <= 63 for part in data.split(b".")) and patterns.matches(_HOSTNAME, text)


def _sloppy_ip(text: str) -> int:
    """Return the number of bits. Kubernetes still takes the leading zeros that Go no longer does."""
    return parsing.ip(re.sub(f"(?<!{_HEX})0+(?={_HEX})", "", text)).max_prefixlen


def _cidr(text: str) -> bool:
    address, _, bits = text.partition("/")
    return bool(re.fullmatch("[0-9]+", bits)) and int(bits) <= _sloppy_ip(address)


def _mac(text: str) -> bool:
    shaped = re.fullmatch(rf"{_HEX}{{2}}(([:-]){_HEX}{{2}})(\2{_HEX}{{2}})*|{_HEX}{{4}}(\.{_HEX}{{4}})+", text)
    return bool(shaped) and len(re.findall(_HEX, text)) in (12, 16, 40)


def _date_time(text: str) -> object:
    day, time, *_ = text.lower().split("t")
    clock = _like(r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)")
    return parsing.date(day) and clock(time)


def _isbn(pattern: str, weights: list[int], modulus: int, text: str) -> bool:
    text = re.sub(r"[\s-]", "", text, flags=re.ASCII)
    if not re.fullmatch(pattern, text):
        return False
    return sum(weight * "0123456789X".index(char) for weight, char in zip(weights, text, strict=True)) % modulus == 0


def _credit_card(text: str) -> bool:
    digits = re.sub("[^0-9]", "", text)
    luhn = sum(sum(divmod(int(digit) * (1 + index % 2), 10)) for index, digit in enumerate(reversed(digits)))
    return bool(re.fullmatch(_CARDS, digits)) and luhn % 10 == 0


_isbn10 = partial(_isbn, "[0-9]{9}[0-9X]", list(range(1, 11)), 11)
_isbn13 = partial(_isbn, "[0-9]{13}", [1, 3] * 6 + [1], 10)

_TESTS: dict[str, _Test] = {
    "bsonobjectid": _like(f"{_HEX}{{24}}"),
    "byte": lambda text: len(text) % 4 == 0 and re.fullmatch("[A-Za-z0-9+/]+={0,2}", text),
    "cidr": _cidr,
    "creditcard": _credit_card,
    "date": parsing.date,
    "datetime": _date_time,
    "duration": lambda text: parsing.duration(text) is not None,
    "email": partial(patterns.matches, _EMAIL),
    "hexcolor": _like(f"#?({_HEX}{{3}}){{1,2}}"),
    "hostname": _hostname,
    "ipv4": lambda text: "." in text and _sloppy_ip(text),
    "ipv6": lambda text: parsing.ip(text).version == 6,
    "isbn": lambda text: _isbn10(text) or _isbn13(text),
    "isbn10": _isbn10,
    "isbn13": _isbn13,
    "k8slongname": lambda text: not names.dns_subdomain(text),
    "k8sshortname": lambda text: not names.dns_label(text),
    "mac": _mac,
    "rgbcolor": _like(rf"rgb\({_BYTE},{_BYTE},{_BYTE}\)"),
    "ssn": _like(r"\d{3}[- ]\d{2}[- ]\d{4}"),
    "uri": parsing.url,
    "uuid": _uuid(_HEX, _HEX),
    "uuid3": _uuid("3", _HEX),
    "uuid4": _uuid("4", "[89abAB]"),
    "uuid5": _uuid("5", "[89abAB]"),
}

# What decoding demands of the fields of Kubernetes' own kinds.
_NATIVE: dict[str, _Test] = {
    "datetime": _date_time,
    "base64": lambda text: not text or _TESTS["byte"](re.sub("[\r\n]", "", text)),
    "quantity": lambda text: parsing.quantity(text.strip()),
}
