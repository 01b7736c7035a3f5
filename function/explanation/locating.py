"""Gives the simulator's diagnostics the lines that caused them."""

from collections.abc import Iterable
from dataclasses import replace

from function.explanation.answers import SourceLine
from function.explanation.explainer import Explained, Explainer
from function.simulator.diagnostics import Diagnostic
from function.simulator.simulation import Simulation
from function.simulator.trace import Reconcile
from function.workspace.diagnostics import FAULTS

_WIDEST = 200


def located(simulation: Simulation, reconcile: Reconcile, found: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Return the diagnostics, each fault in a resource with its line. If there is none, nothing is retraced."""
    explained = Explainer(simulation).of(reconcile)
    return [
        at(each, of_field(explained, each)) if each.code in FAULTS and not each.location else each for each in found
    ]


def of_field(explained: Explained, found: Diagnostic) -> SourceLine | None:
    return explained.line_of(found.key, tuple(found.path))


def at(found: Diagnostic, line: SourceLine | None) -> Diagnostic:
    return replace(found, location=line.place, excerpt=(f"{line.place} | {line.code[:_WIDEST]}",)) if line else found
