"""Finds secrets inside a text: logins in URLs, private keys, well-known tokens, and settings such as `password=...`."""

import re
from collections.abc import Callable

from function.objects.secrets import names

Hide = Callable[[str], str]

# In each, the one group is the secret. What is round it stays, so that a URL can still be taken apart.
_SHAPES = re.compile(
    r"""(-----BEGIN[ A-Z0-9]{1,20}PRIVATE[ ]KEY(?s:.*?)(?:-----END[ A-Z0-9]{1,40}-----|\Z))
    | ://[^/\s:"'\\]{0,256}:([^/\s"'\\]{1,2048})@(?=[\w\[$({])
    | https?://([\w.~%-]{16,2048})@
    | (?<![^\s"'=])[\w-]{1,64}:([^\s"']{1,256})@(?:tcp|unix)\(
    | hooks\.slack\.com/services/([\w/]+)
    | \b(?:Bearer|Basic)[ ](?=[A-Za-z]*[\d=+_.-])([\w.~+/-]{12,}=*)
    | (?<![\w-])( gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | xox[abprs]-[\w-]{10,}
        | [sr]k_live_\w{16,} | AIza[\w-]{35} | hv[sb]\.[\w-]{24,} | AGE-SECRET-KEY-\w+
        | eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+ )""",
    re.VERBOSE,
)
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,100})"
_QUOTED = r"""\\"(?P<escaped>[^"\\]*)\\" | "(?P<double>(?:[^"\\\n]|\\.)*)" | '(?P<single>[^'\n]*)'"""
_SETTINGS = [
    re.compile(pattern, re.VERBOSE | re.MULTILINE)
    for pattern in (
        rf"""{_NAME} (?:\\?["'])? [ \t]*[=:][ \t]* (?:{_QUOTED})""",  # Code, JSON and TOML.
        rf"""{_NAME} = (?P<bare>[^\s"'&;,=\\][^\s"'&;\\]*)""",  # A flag, a query or a connection string.
        rf"""^[ \t#]* {_NAME} (?:[ \t]+=|:)[ \t]+ (?P<bare>[^\s"'|>&*!{{\[]\S*) [ \t\r]*$""",  # A line of a file.
        r"""(?<!\S)--(?P<name>[\w-]{1,100}) [ ] (?P<bare>[^\s"'<>|&;\\-][^\s"';]*)""",
    )
]
# One quick search spares most texts the rest.
_SIGNS = re.compile(
    r"pass|pwd|secret|token|key|cred|auth|psk|pat\b|config|@|slack|bearer |basic |gh._|xox|k_live|aiza|hv.\.|eyj"
)
_SHORTEST = 6


def may_hold_secret(text: str) -> bool:
    return len(text) >= _SHORTEST and bool(_SIGNS.search(text.lower()))


def hide_shapes(text: str, hide: Hide) -> str:
    """Replace what is a secret by its shape alone."""
    return _SHAPES.sub(lambda found: _with_last_group(found, hide) if _is_value(found) else found[0], text)


def hide_settings(text: str, hide: Hide) -> str:
    """Replace the values that the text gives to secret names."""

    def setting(found: re.Match[str]) -> str:
        if names.is_secret(found["name"], value := _last_group(found)):
            return _with_last_group(found, hide)
        # The value may hold a setting of its own, as in `--set=auth.password=...`.
        is_nested = found.re is _SETTINGS[1] and "=" in value and len(value) < 2048 and value.count("=") < 50
        return _with_last_group(found, lambda value: found.re.sub(setting, value)) if is_nested else found[0]

    for pattern in _SETTINGS:
        text = pattern.sub(setting, text)
    return text


def _is_value(found: re.Match[str]) -> bool:
    return names.is_secret("password", _last_group(found))


def _last_group(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]


def _with_last_group(found: re.Match[str], hide: Hide) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + hide(_last_group(found)) + found.string[end : found.end()]
