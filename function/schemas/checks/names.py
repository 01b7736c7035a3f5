"""Kubernetes' kinds of name. Each check returns what the name must be, or nothing if it is that."""

import re
from collections.abc import Callable

NameCheck = Callable[[str], str]

_LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_VALUE = "[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?"
_CRON_FIELD = r"(?>(?:(?:[*?]|\w++)(?:-\w++)?(?:/[0-9]++)?(?:,|(?!\S)))+)"
_ENDS = "and start and end with a letter or digit"


def _check(pattern: str, longest: int, words: str) -> NameCheck:
    rule = f"must have at most {longest} {words}"
    return lambda name: "" if len(name) <= longest and re.fullmatch(pattern, name) else rule


dns_label = _check(_LABEL, 63, f"lower-case letters, digits or '-', {_ENDS}")
dns_1035_label = _check(
    f"(?=[a-z]){_LABEL}", 63, "lower-case letters, digits or '-', start with a letter, and not end with '-'"
)
dns_subdomain = _check(_SUBDOMAIN, 253, f"lower-case letters, digits, '-' or '.', {_ENDS}")
label_value = _check(f"(?:{_VALUE})?", 63, f"letters, digits, '-', '_' or '.', {_ENDS}")
data_key = _check(r"(?!\.\.|\.\Z)[-._a-zA-Z0-9]+", 253, "letters, digits, '-', '_' or '.', and not start with '..'")
job = _check(_SUBDOMAIN, 63, f"lower-case letters, digits, '-' or '.', {_ENDS}")
cron_job = _check(_SUBDOMAIN, 52, f"lower-case letters, digits, '-' or '.', {_ENDS}")
host = _check(rf"(?:\*\.)?{_SUBDOMAIN}", 253, f"lower-case letters, digits, '-' or '.', {_ENDS}")
port_name = _check(
    f"(?=.*[a-z])(?!.*--){_LABEL}", 15, f"lower-case letters, digits or '-', at least one letter, {_ENDS}"
)
_unprefixed = _check(_VALUE, 63, f"letters, digits, '-', '_' or '.', {_ENDS}")


def qualified_name(name: str) -> str:
    prefix, slash, rest = name.rpartition("/")
    if slash and (rule := dns_subdomain(prefix)):
        return f"before its '/' {rule}"
    return _unprefixed(rest)


def schedule(text: str) -> str:
    is_valid = re.fullmatch(rf"@\w+.*|(?:CRON_)?TZ=.*|{_CRON_FIELD}(?:\s+{_CRON_FIELD}){{4}}", text.strip())
    return "" if is_valid else "must be a cron schedule of exactly 5 fields, or a name such as @hourly"


def cluster_ip(text: str) -> str:
    return "" if re.fullmatch("None|[0-9a-fA-F:.]+", text) else "must be a valid IP address, or None"


def path_segment(name: str) -> str:
    return "must not be '.' or '..', or hold '/' or '%'" if re.search(r"\A\.\.?\Z|[/%]", name) else ""


def as_prefix(check: NameCheck) -> NameCheck:
    """Return the check of a `generateName`, which may end with a dash."""
    if check is path_segment:
        return lambda name: path_segment(f"{name}a")
    return lambda name: check(f"{name[:-2]}a" if len(name) > 1 and name.endswith("-") else name)
