"""Gives the simulator's diagnostics the lines that caused them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from function.simulator.diagnostics import Diagnostic
from function.simulator.simulation import Simulation
from function.simulator.trace import Reconcile
from function.workspace.diagnostics import FAULTS
from function.workspace.source_map import ExcerptLine

if TYPE_CHECKING:
    from function.explanation.answers import SourceLine

_MOST_LINES = 4


def located(simulation: Simulation, reconcile: Reconcile, found: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Return the diagnostics, each fault in a resource with its line."""
    if not any(each.code in FAULTS for each in found):
        return list(found)
    from function.explanation.explainer import Explainer  # A sound render loads nothing of tracing.

    explained = Explainer(simulation).of(reconcile)
    return [
        at(each, explained.lines_of(each.key, each.path)) if each.code in FAULTS and not each.location else each
        for each in found
    ]


def at(found: Diagnostic, lines: Sequence["SourceLine"]) -> Diagnostic:
    """Return the diagnostic with the lines as its excerpt, and the first as its location."""
    excerpt = tuple(ExcerptLine.of(each.place, each.code) for each in lines[:_MOST_LINES])
    return replace(found, location=lines[0].place, excerpt=excerpt) if lines else found
