"""Values that a person, or a provider, could have put in a field of this name."""

import re

PLAIN = ("alpha", "beta", "gamma")

_BY_FORMAT = {
    "byte": ("ZXhhbXBsZQ==", "b3RoZXI="),
    "cidr": ("10.0.0.0/16", "10.1.0.0/20", "192.168.4.0/24"),
    "date": ("2024-01-01", "2025-06-30"),
    "date-time": ("2024-01-01T00:00:00Z", "2025-06-30T12:00:00Z"),
    "duration": ("30s", "5m", "24h"),
    "email": ("ana@example.org", "ops@example.org"),
    "hostname": ("app.example.org", "api.example.org", "www.example.org"),
    "ipv4": ("10.0.0.10", "10.0.1.20", "192.168.4.7"),
    "ipv6": ("2001:db8::10", "2001:db8::20"),
    "mac": ("02:00:00:00:00:01",),
    "uri": ("https://app.example.org", "https://git.example.org/team/app.git"),
    "uuid": ("7c9e6679-7425-40de-944b-e07fc1f90ae7", "16fd2706-8baf-433b-82eb-8c7fada847da"),
}
# By the end of a field's name, in words and in the singular. The first match counts.
_STRINGS = {
    "cidr( block| range)?|(ip|address) (range|space|prefix)": _BY_FORMAT["cidr"],
    "arn": ("arn:aws:iam::123456789012:role/alpha", "arn:aws:iam::123456789012:role/beta"),
    "(issuer|oidc)( url)?": ("https://oidc.example.org/id/0a1b2c",),
    "url|uri|repo|repository|server|link": _BY_FORMAT["uri"],
    "email|mail": _BY_FORMAT["email"],
    "host( ?name)?|domain( name)?|fqdn|dns( name)?|endpoint|address": _BY_FORMAT["hostname"],
    "ip|ip address": _BY_FORMAT["ipv4"],
    "region": ("us-east-1", "eu-west-1", "us-west-2"),
    "location": ("westeurope", "eastus"),
    "zone|az": ("us-east-1a", "us-east-1b", "us-east-1c"),
    "account( id)?": ("123456789012", "210987654321"),
    "(tenant|subscription|client|principal) id|uu?id": _BY_FORMAT["uuid"],
    "image": ("registry.example.org/team/app:1.4.2", "nginx:1.27", "nginx"),
    "version|tag": ("1.29.0", "1.30.2", "16"),
    "memory|storage( size)?|(disk|volume) size|capacity": ("1Gi", "20Gi"),
    "cpu": ("500m", "2"),
    "instance (type|class)|machine type": ("t3.small", "m5.large"),
    "size": ("small", "medium", "large"),
    "env|environment|stage": ("dev", "staging", "prod"),
    "namespace": ("team-a", "team-b"),
    "schedule|cron": ("0 3 * * *", "*/15 * * * *"),
    "timeout|interval|duration|period|ttl": _BY_FORMAT["duration"],
    "time|timestamp|date|at": _BY_FORMAT["date-time"],
    "path": ("/", "/api"),
    "port": ("8080", "5432"),
    "count|replica|number": ("1", "3"),
    "protocol": ("TCP", "UDP"),
    "deletion policy": ("Delete", "Orphan"),
    "policy( document)?|json": ('{"Version": "2012-10-17", "Statement": []}',),
    "certificate( authority)?( data)?|ca (data|bundle)": _BY_FORMAT["byte"],
}


def strings(name: str, format_: str = "") -> tuple[str, ...]:
    if known := _BY_FORMAT.get(re.sub(r"\d$", "", format_) if format_.startswith("uuid") else format_):
        return known
    words = singular(spaced(name))
    matches = [(found, values) for end, values in _STRINGS.items() if (found := re.search(rf"\b({end})$", words))]
    return min(matches, key=lambda each: each[0].start())[1] if matches else PLAIN


def numbers(name: str) -> tuple[int, ...]:
    return (8080, 443, 5432) if re.search(r"\bports?\b", spaced(name)) else (1, 2, 0, 3, 10)


def spaced(name: str) -> str:
    return re.sub(r"[_-]|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name).lower()


def singular(words: str) -> str:
    if words.endswith(("ss", "us", "dns", "tls", "alias")):
        return words
    return re.sub("ies$", "y", words) if words.endswith("ies") else re.sub("(?<=ss)es$|s$", "", words)


def quoted_in(description: str) -> list[str]:
    """Return the values that a description offers, as in "e.g. small, medium"."""
    offered = re.search(r"(?i)(?:\be\.g\.?|\bfor example|\bsuch as|\bone of|\bexamples?:)[,:]? ([^\n)]+)", description)
    parts = re.split(r",? or |,? and |, ?", re.split(r"\.(?:\s|$)", offered[1])[0]) if offered else []
    return [value for part in parts if re.fullmatch(r"[\w./:@-]+", value := part.strip(" \"'`"))]
