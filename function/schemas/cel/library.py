"""CEL as Kubernetes sets it up: the standard extensions, and its own functions for lists, URLs, IPs and the rest.

Python cannot add a type to the library, so a URL or a quantity is a map here, with one key that names its type.
No parameter is declared `dyn`: the library crashes when it passes an optional value to Python.
"""

import ipaddress
import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cache, partial
from typing import Any
from urllib.parse import parse_qs, quote, unquote

from cel_expr_python import cel  # type: ignore[import-untyped]

from function.schemas.cel import overrides
from function.schemas.cel.jobs import POLICY_VARIABLES
from function.schemas.cel.values import duration, timestamp
from function.schemas.checks import formats, names, parsing, patterns

_EXTENSIONS = """
extensions: [{name: strings, version: 2}, {name: optional}, {name: sets}, {name: lists}, {name: two-var-comprehensions}]
"""
TYPES = {
    "bool": cel.Type.BOOL,
    "bytes": cel.Type.BYTES,
    "double": cel.Type.DOUBLE,
    "duration": cel.Type.DURATION,
    "dyn": cel.Type.DYN,
    "int": cel.Type.INT,
    "list": cel.Type.List(cel.Type.DYN),
    "map": cel.Type.Map(cel.Type.DYN, cel.Type.DYN),
    "string": cel.Type.STRING,
    "timestamp": cel.Type.TIMESTAMP,
    "uint": cel.Type.UINT,
}
# Kubernetes takes `1 < 1.5`, and compares an optional value with null. Only the checker here balks.
_TAKEN_THERE = re.compile(
    r"overload for '_[<>]=?_' applied to '\((?:u?int|double), (?:u?int|double)\)'"
    r"|overload for '_[!=]=_' applied to '\((?:optional.*, null\w*|null\w*, optional.*)\)'"
)
_Tagged = dict[str, Any]
_Functions = dict[str, Any]


def compiled(text: str, typed: Any = None) -> Any:
    """Compile an expression, in the `environment` `typed` if given. Raise RuntimeError if the library cannot."""
    text, used = overrides.with_optionals(overrides.renamed(text)), typed or _untyped()
    try:
        return used.compile(text)
    except RuntimeError as error:
        if not 0 < str(error).count("ERROR: ") == len(_TAKEN_THERE.findall(str(error))):
            raise
    return used.compile(text, disable_check=True)


def parsed(text: str) -> bytes:
    """Return the syntax tree, as protobuf."""
    return bytes(_untyped().compile(text, disable_check=True).serialize())


def environment(variables: dict[str, Any], messages: Any = None) -> Any:
    config = cel.NewEnvConfigFromYaml(_EXTENSIONS)
    return cel.NewEnv(descriptor_pool=messages, config=config, variables=variables, extensions=[_kubernetes()])


@cache
def _untyped() -> Any:
    return environment(dict.fromkeys(("self", "oldSelf", *POLICY_VARIABLES), cel.Type.DYN))


@cache
def _kubernetes() -> Any:
    overloads: dict[str, list[Any]] = {}
    for signature, function in (
        overrides.FUNCTIONS | _LISTS | _REGEX | _URLS | _ADDRESSES | _AMOUNTS | dict(_formats())
    ).items():
        head, _, tail = signature.partition("(")
        parameters, _, result = tail.partition(") ")
        receiver, _, method = head.partition(".")
        is_member = bool(method) and receiver in TYPES
        kinds = [TYPES[kind] for kind in (*[receiver] * is_member, *parameters.split())]
        overload = cel.Overload(signature, TYPES[result], kinds, is_member=is_member, impl=function)
        overloads.setdefault(overrides.own_name(method if is_member else head), []).append(overload)
    return cel.CelExtension("kubernetes", [cel.FunctionDecl(*entry) for entry in overloads.items()])


def _succeeds(parse: Callable[..., object], *arguments: Any) -> bool:
    try:
        parse(*arguments)
    except ValueError:
        return False
    return True


def _compare(a: Any, b: Any) -> int:
    return int(a > b) - int(a < b)


def _back(value: Any) -> Any:
    """The library hands over Python's times, and takes only protobuf's as `dyn`."""
    if isinstance(value, timedelta):
        return duration(value // timedelta(microseconds=1) * 1000)
    return timestamp(value) if isinstance(value, datetime) else value


def _positions(items: list[Any], wanted: Any) -> list[int]:
    return [index for index, item in enumerate(items) if item == wanted] or [-1]


_LISTS: _Functions = {
    "list.isSorted() bool": lambda items: items == sorted(items),
    "list.sum() dyn": lambda items: _back(sum(items[1:], items[0])) if items else 0,
    "list.min() dyn": lambda items: _back(min(items)),
    "list.max() dyn": lambda items: _back(max(items)),
    **{f"list.indexOf({kind}) int": lambda *given: _positions(*given)[0] for kind in TYPES if kind != "dyn"},
    **{f"list.lastIndexOf({kind}) int": lambda *given: _positions(*given)[-1] for kind in TYPES if kind != "dyn"},
}


def _find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    found: list[str] = []
    end = -1
    for match in patterns.compiled(pattern).finditer(text.encode()):
        if match.end() > end and len(found) != most:  # Go skips an empty match right after another.
            found.append(match.group().decode())
        end = match.end()
    return found


_REGEX: _Functions = {
    "string.find(string) string": lambda text, pattern: "".join(_find_all(text, pattern, 1)),
    "string.findAll(string) list": _find_all,
    "string.findAll(string int) list": _find_all,
}


def _url(text: str) -> _Tagged:
    parsing.url(text)
    return {"url": parsing.url(text.partition("#")[0])._asdict()}


def _escaped_path(url: _Tagged) -> str:
    path: str = url["url"]["path"]
    is_escaped = re.fullmatch(r"[\w!$%&'()*+,./:;=@~\[\]-]*", path, re.ASCII)
    return path if is_escaped else quote(unquote(path), safe="$&+,/:;=@")


_URLS: _Functions = {
    "url(string) map": _url,
    "isURL(string) bool": partial(_succeeds, parsing.url),
    "map.getScheme() string": lambda url: url["url"]["scheme"],
    "map.getHost() string": lambda url: url["url"]["host"],
    "map.getHostname() string": lambda url: url["url"]["hostname"],
    "map.getPort() string": lambda url: url["url"]["port"],
    "map.getEscapedPath() string": _escaped_path,
    "map.getQuery() map": lambda url: parse_qs(url["url"]["query"], keep_blank_values=True),
}


def _ip(text: str) -> _Tagged:
    address = parsing.ip(text)
    if getattr(address, "ipv4_mapped", None) is not None:
        raise ValueError("an IPv4-mapped IPv6 address is not allowed")
    return {"ip": str(address)}


def _cidr(text: str) -> _Tagged:
    address, _, bits = text.rpartition("/")
    if not re.fullmatch("0|[1-9][0-9]{0,2}", bits):
        raise ValueError("not a network address, such as 10.0.0.0/16")
    return {"cidr": str(ipaddress.ip_interface(f"{_ip(address)['ip']}/{bits}"))}


def _address(ip: _Tagged) -> Any:
    return ipaddress.ip_address(ip["ip"])


def _network(cidr: _Tagged) -> Any:
    return ipaddress.ip_network(cidr["cidr"], strict=False)


def _contains_cidr(outer: _Tagged, inner: _Tagged) -> bool:
    return bool(_network(outer).version == _network(inner).version and _network(inner).subnet_of(_network(outer)))


def _is_global_unicast(ip: _Tagged) -> bool:
    address = _address(ip)
    is_special = address.is_unspecified or address.is_loopback or address.is_multicast or address.is_link_local
    return not is_special and ip["ip"] != "255.255.255.255"


_ADDRESSES: _Functions = {
    "ip(string) map": _ip,
    "isIP(string) bool": partial(_succeeds, _ip),
    "ip.isCanonical(string) bool": lambda text: _ip(text)["ip"] == text,
    "map.family() int": lambda ip: _address(ip).version,
    "map.isUnspecified() bool": lambda ip: _address(ip).is_unspecified,
    "map.isLoopback() bool": lambda ip: _address(ip).is_loopback,
    "map.isLinkLocalMulticast() bool": lambda ip: bool(re.match(r"224\.0\.0\.|ff.2:", ip["ip"])),
    "map.isLinkLocalUnicast() bool": lambda ip: _address(ip).is_link_local,
    "map.isGlobalUnicast() bool": _is_global_unicast,
    "cidr(string) map": _cidr,
    "isCIDR(string) bool": partial(_succeeds, _cidr),
    "map.containsIP(map) bool": lambda cidr, ip: _address(ip) in _network(cidr),
    "map.containsIP(string) bool": lambda cidr, text: _address(_ip(text)) in _network(cidr),
    "map.containsCIDR(map) bool": _contains_cidr,
    "map.containsCIDR(string) bool": lambda cidr, text: _contains_cidr(cidr, _cidr(text)),
    "map.ip() map": lambda cidr: {"ip": cidr["cidr"].partition("/")[0]},
    "map.masked() map": lambda cidr: {"cidr": str(_network(cidr))},
    "map.prefixLength() int": lambda cidr: _network(cidr).prefixlen,
    "string(map) string": lambda value: value.get("ip") or value["cidr"],
}

_NUMBER = "0|[1-9][0-9]*"
_PRERELEASE = f"(?:{_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_SEMVER = re.compile(
    rf"({_NUMBER})\.({_NUMBER})\.({_NUMBER})(?:-({_PRERELEASE}(?:\.{_PRERELEASE})*))?(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
)


def _semver(text: str, normalize: bool = False) -> _Tagged:
    if normalize:
        numbers = [re.sub("^0+(?=[0-9])", "", part) for part in text.removeprefix("v").split(".", 2)]
        text = ".".join([*numbers, "0", "0"][:3])
    if not (parts := _SEMVER.fullmatch(text)):
        raise ValueError("not a semantic version")
    return {"semver": [int(parts[1]), int(parts[2]), int(parts[3])], "prerelease": parts[4] or ""}


def _quantity(amount: Fraction, is_whole: bool) -> _Tagged:
    """1000m equals 1 but is no integer. CEL's 0 equals 0.0, so the mark's type can tell them apart."""
    return {"quantity": str(amount), "mark": 0 if is_whole and abs(amount) < 2**63 else 0.0}


def _is_whole(quantity: _Tagged) -> bool:
    return isinstance(quantity["mark"], int)


def _as_integer(quantity: _Tagged) -> int:
    if not _is_whole(quantity):
        raise ValueError("cannot convert value to integer")
    return int(quantity["quantity"])


def _add(sign: int, quantity: _Tagged, other: _Tagged | int) -> _Tagged:
    other = _quantity(Fraction(other), True) if isinstance(other, int) else other
    return _quantity(_rank(quantity) + sign * _rank(other), _is_whole(quantity) and _is_whole(other))


def _rank(value: _Tagged) -> Any:
    if "quantity" in value:
        return Fraction(value["quantity"])
    parts = value["prerelease"].split(".")
    return value["semver"], not value["prerelease"], [(0, int(part)) if part.isdigit() else (1, part) for part in parts]


_AMOUNTS: _Functions = {
    "quantity(string) map": lambda text: _quantity(*parsing.quantity(text)),
    "isQuantity(string) bool": partial(_succeeds, parsing.quantity),
    "sign(map) int": lambda quantity: _compare(_rank(quantity), 0),
    "map.isInteger() bool": _is_whole,
    "map.asInteger() int": _as_integer,
    "map.asApproximateFloat() double": lambda quantity: float(_rank(quantity)),
    **{f"map.add({kind}) map": partial(_add, 1) for kind in ("map", "int")},
    **{f"map.sub({kind}) map": partial(_add, -1) for kind in ("map", "int")},
    **{f"semver({given}) map": _semver for given in ("string", "string bool")},
    **{f"isSemver({given}) bool": partial(_succeeds, _semver) for given in ("string", "string bool")},
    "map.major() int": lambda version: version["semver"][0],
    "map.minor() int": lambda version: version["semver"][1],
    "map.patch() int": lambda version: version["semver"][2],
    "map.compareTo(map) int": lambda a, b: _compare(_rank(a), _rank(b)),
    "map.isGreaterThan(map) bool": lambda a, b: _rank(a) > _rank(b),
    "map.isLessThan(map) bool": lambda a, b: _rank(a) < _rank(b),
}


def _formats() -> Iterator[tuple[str, Callable[..., Any]]]:
    """Python cannot return an optional value, so these give a map, which `overrides.with_optionals` looks into."""
    checks = {
        "dns1123Label": names.dns_label,
        "dns1123Subdomain": names.dns_subdomain,
        "dns1035Label": names.dns_1035_label,
    }
    checks |= {f"{name}Prefix": names.as_prefix(check) for name, check in checks.items()}
    checks |= {"qualifiedName": names.qualified_name, "labelValue": names.label_value}
    known = (*checks, "uri", "uuid", "byte", "date", "datetime")

    def validate(named: _Tagged, text: str) -> _Tagged:
        name = named["format"]
        rule = checks[name](text) if name in checks else "" if formats.accepts(name, text) else f"must be a {name}"
        return {"optional": [rule]} if rule else {}

    yield from ((f"format.{name}() map", partial(dict, format=name)) for name in known)
    yield "format.named(string) map", lambda name: {"optional": {"format": name}} if name in known else {}
    yield "map.validate(string) map", validate
