"""`unstable`: with nothing happening, the output changes for ever."""

import re
import time
from collections.abc import Iterator

from function.checking.findings import CheckRule, Finding
from function.checking.history import History
from function.checking.xr_history import XrHistory, differences
from function.crossplane.rendered import Rendered
from function.environment.scenario import Scenario, XrPath
from function.objects.fieldpath import FieldPath, format_path, leaves

# Reconciles in a row that change something although nothing happened. A status takes one or two to spread.
_RESTLESS = 6
_LONGEST_CHAIN = 40  # The same, where each reconcile only adds a resource.


class _Dated(set[FieldPath]):
    """The fields that have held something like the present time."""


def find(history: History, xr: XrHistory) -> Iterator[Finding]:
    if xr.failure and xr.failure.kind == "unsettled":
        yield [xr.failed(RULE.name)]
    if not xr.now:
        return
    history.is_patient |= history.is_quiet and xr.text.uses_clock and _is_newly_dated(history, xr.now)
    waits = history.is_patient and xr.text.uses_clock
    has_moved = any(finding[0].code in ("deletion", "rename") for finding in xr.findings)
    keeps_changing = history.idle_changes == 2 and xr.has_changed
    if has_moved or keeps_changing or (history.is_quiet and waits):
        if waits:
            history.is_patient = not history.is_quiet
            _next_second()
        yield from filter(None, [_restless(history, xr, xr.now)])


def _restless(history: History, xr: XrHistory, last: Rendered) -> Finding:
    """Go on with nothing happening, to see whether the XR comes to rest."""
    ahead, restless, seen = history.scenario.fork(), 0, set(last.resources)
    # Each level of nesting makes a status take longer to spread.
    enough = _RESTLESS * (1 + max(map(len, history.scenario.latest)))
    for _ in range(_LONGEST_CHAIN + enough):
        before = ahead.fork()
        if not (now := _next(history, ahead, xr.path)) or not (changes := differences(last, now)):
            return []
        restless += bool(now.deleted) or now.resources.keys() <= seen
        if (xr.text.uses_clock and history.is_quiet) or restless >= enough:
            break
        last, seen = now, seen | set(now.resources)
    assert now
    if xr.text.uses_clock:
        _next_second()
    if not (again := _next(history, before, xr.path)):
        return []
    random = differences(now, again)
    if not random and restless < enough and history.is_quiet:
        return []
    what = "differs between two answers to the same request" if random else "changes in every reconcile, for ever"
    return [
        xr.about(
            RULE.name,
            key,
            now.xr if key is None else now.asked.get(key) or last.asked.get(key) or again.asked[key],
            f"{what}: {format_path(path) or 'whether it exists'}",
            path,
        )
        for key, path in (random or changes).items()
    ]


def _next(history: History, ahead: Scenario, path: XrPath) -> Rendered | None:
    history.count += len(ahead.reconcile())
    return ahead.latest[path].rendered if path in ahead.latest else None


def _next_second() -> None:
    time.sleep(1.01 - time.time() % 1)


def _is_newly_dated(history: History, now: Rendered) -> bool:
    """Whether a new field seems to show the time, which is worth the second that waiting for the clock costs."""
    marks = re.compile(rf"{time.strftime('%Y')}|{int(time.time()) // 10**5}|\d\d:\d\d:\d\d")
    found = {path[1:] for path, value in leaves([*now.asked.values(), now.xr]) if marks.search(str(value))}
    dated = history.harness.memory(_Dated)
    is_new = not found <= dated
    dated |= found
    return is_new


RULE = CheckRule("unstable", find, explains=("crash", "deletion", "rename"))
