"""`crash`: the pipeline fails, or runs into a limit, on an XR that the XRD accepts."""

from collections.abc import Iterator

from function.checking.findings import CheckRule, Finding
from function.checking.history import History
from function.checking.xr_history import XrHistory


def find(_: History, xr: XrHistory) -> Iterator[Finding]:
    """Report any failure. Other rules explain those that are more than a crash."""
    if xr.failure:
        yield [xr.failed(RULE.name)]


RULE = CheckRule("crash", find)
