"""The result of a search, as values that the reports are made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from function.checking.coverage import SearchCoverage
from function.checking.findings import Finding
from function.checking.state_machine import Reconciled
from function.checking.subject import Subject
from function.objects.values import Object


class Counterexample(NamedTuple):
    """A finding, with the smallest XR and history that show it."""

    finding: Finding
    xr: Object
    history: Sequence[Reconciled]
    saved: Path | None = None
    """The test file that it was written to."""


@dataclass
class SearchResult:
    """What was found in one Composition, and what was tried."""

    subject: Subject
    findings: list[Counterexample] = field(default_factory=list)
    refusals: list[Counterexample] = field(default_factory=list)
    ignored: set[tuple[str, str]] = field(default_factory=set)
    accepted: int = 0
    """How many findings were left out because the baseline has them."""
    coverage: SearchCoverage = field(default_factory=SearchCoverage)
    seconds: float = 0.0
