"""`deletion`: a resource that exists is dropped, although only statuses have changed."""

from collections.abc import Iterator

from function.checking.findings import CheckRule, Finding
from function.checking.history import History
from function.checking.xr_history import XrHistory


def find(history: History, xr: XrHistory) -> Iterator[Finding]:
    if history.should_keep_all and (dropped := xr.dropped()):
        yield [xr.about(RULE.name, key, old, "is deleted, although the XR is the same") for key, old in dropped.items()]


RULE = CheckRule("deletion", find, by_line=True, by_kind=True)
