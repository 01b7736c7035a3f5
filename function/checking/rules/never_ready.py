"""`never-ready`: everything that an XR has composed is ready, and the XR is not."""

from collections.abc import Iterator
from dataclasses import replace

from function.call.annotations import READY, READY_WHEN
from function.call.input import OWN_PREFIX
from function.checking.findings import CheckRule, Finding
from function.checking.history import History
from function.checking.xr_history import XrHistory
from function.common.wording import listed, quoted
from function.explanation.answers import SourceLine
from function.simulator.diagnostics import Diagnostic
from function.workspace.runners import identify


def find(history: History, xr: XrHistory) -> Iterator[Finding]:
    now = xr.now
    if not history.is_quiet or not now or now.ready or xr.wiring.stand_ins or "" in now.resources:
        return
    is_waiting = any(not each.found and not each.name.startswith(OWN_PREFIX) for each in now.requirements)
    if is_waiting or not history.is_ready_below(xr):
        return
    why = "is ready, but the pipeline never says so, and the XR stays unready"
    found = [xr.about(RULE.name, key, now.resources[key], why) for key in now.unready]
    if not found:
        yield [xr.about(RULE.name, None, now.xr, "is held unready, although everything composed is ready")]
    elif len(found) == len(now.resources) and not _judges_readiness(xr):
        others = f", nor is {listed(map(quoted, now.unready[1:]))}" if len(found) > 1 else ""
        advice = "set spec.autoReady: true, or end the pipeline with function-auto-ready"
        yield [replace(found[0], cause=xr.pipeline.name, message=f"is never marked as ready{others}; {advice}")]
    else:
        yield found


def _judges_readiness(xr: XrHistory) -> bool:
    return xr.text.mentions(READY) or any(
        identify(step, xr.wiring) == "auto-ready" or "autoReady" in (step.input or {}).get("spec", {})
        for step in xr.pipeline.steps
    )


def _lines(xr: XrHistory, found: Diagnostic) -> list[SourceLine]:
    """Return the annotation that judges the resource, or else the resource's own line."""
    key = xr.real_key(found)
    lines = (xr.explained.annotation_line(key, name) for name in (READY, READY_WHEN))
    return list(filter(None, lines)) or xr.explained.lines_of(key)


RULE = CheckRule("never-ready", find, explains=("unknown-field",), lines=_lines)
