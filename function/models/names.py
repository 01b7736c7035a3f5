"""Names as `kcl import` makes them, by way of Go identifiers. Programs spell them out, so every quirk counts."""

import functools
import re

# go-openapi/swag's list, longest first.
_INITIALISMS = (
    "ASCII HTTPS GUID HTML HTTP IPv4 IPv6 JSON SMTP UTF8 UUID XMPP XSRF ACL API CPU CSS DNS EOF LHS OAI QPS RAM RHS "
    "RPC SLA SQL SSH TCP TLS TTL UDP UID URI URL XML XSS ID IP UI VM"
)
_UPPER = frozenset(_INITIALISMS.upper().split())
_INITIALISM = re.compile(f"({_INITIALISMS.replace(' ', '|')})(?![a-z])")
_WORD = re.compile(r"[A-Z][a-z0-9]*|[a-z0-9]+")
_SPELT_OUT = str.maketrans({"@": " At ", "&": " And ", "|": " Pipe ", "$": " Dollar ", "!": " Bang "})


@functools.lru_cache(maxsize=4096)
def go_name(text: str) -> str:
    """Return Go's name for a text: `VpcIDRef` for `vpcIdRef`. A lone letter keeps its case: `Awsm` for `aws.m`."""
    name = "".join(
        word.upper() if word.upper() in _UPPER else word.capitalize() if len(word) > 1 else word
        for word in _words(text)
    )
    return f"Nr{name}" if name[:1].isdigit() else name[:1].upper() + name[1:]


def package_of(api_version: str) -> str:
    """Return an apiVersion's KCL package: `io.upbound.awsm.ec2.v1beta1` for `ec2.aws.m.upbound.io/v1beta1`."""
    group, _, version = api_version.rpartition("/")
    words = [*reversed(_words(go_name(go_name(group)))), "".join(_words(version))]
    return ".".join(words).lower()


def _words(text: str) -> list[str]:
    pieces = _INITIALISM.split(text.translate(_SPELT_OUT))
    return [word for index, piece in enumerate(pieces) for word in ([piece] if index % 2 else _WORD.findall(piece))]
