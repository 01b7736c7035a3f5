"""`refusal`: the author's own `assert` turns the XR down. That is no fault, but the XRD could have done it sooner."""

from collections.abc import Iterator

from function.checking.findings import CheckRule, Finding
from function.checking.history import History
from function.checking.xr_history import XrHistory


def find(_: History, xr: XrHistory) -> Iterator[Finding]:
    if xr.failure and xr.failure.kind == "refusal":
        yield [xr.failed(RULE.name)]


RULE = CheckRule(
    "refusal",
    find,
    explains=("crash",),
    advice="An XR that the XRD refuses never reaches the program: move each rule about the XR's spec into the XRD.",
)
