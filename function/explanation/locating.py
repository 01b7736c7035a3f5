"""Gives the simulator's diagnostics the lines that caused them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from function.explanation.answers import SourceLine
from function.explanation.explainer import Explainer
from function.simulator.diagnostics import Diagnostic
from function.simulator.simulation import Simulation
from function.simulator.trace import Reconcile
from function.workspace.diagnostics import FAULTS

_MOST_LINES, _WIDEST = 4, 200


def located(simulation: Simulation, reconcile: Reconcile, found: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Return the diagnostics, each fault in a resource with its line. If there is none, nothing is retraced."""
    explained = Explainer(simulation).of(reconcile)
    return [
        at(each, explained.lines_of(each.key, each.path)) if each.code in FAULTS and not each.location else each
        for each in found
    ]


def at(found: Diagnostic, lines: Sequence[SourceLine]) -> Diagnostic:
    """The first line is its location."""
    excerpt = tuple(f"{each.place} | {each.code[:_WIDEST]}" for each in lines[:_MOST_LINES])
    return replace(found, location=lines[0].place, excerpt=excerpt) if lines else found
