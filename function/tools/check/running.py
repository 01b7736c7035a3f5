"""Checks one Composition from start to end."""

from collections.abc import Sequence
from pathlib import Path

from function.checking.findings import FindingSelector
from function.checking.results import SearchResult
from function.fn import Function
from function.reports.terminal import Progress
from function.settings import Settings
from function.tools.check.baseline import Accepted, set_aside
from function.tools.check.saved import save
from function.tools.check.search import Budget, search
from function.tools.check.subjects import Candidate


def check_one(
    candidate: Candidate,
    settings: Settings,
    budget: Budget,
    ignore: Sequence[FindingSelector],
    accepted: set[Accepted],
    folder: Path | None = None,
) -> SearchResult:
    """Search, leave out what is accepted, and save each other finding as a test in `folder`."""
    with Function(settings) as first:  # It is closed before the search forks, and keeps the models in the cache.
        subject = candidate.subject(first)
    with Function(settings) as function, Progress() as progress:

        def on_case(so_far: SearchResult) -> None:
            progress.show(f"{candidate.name}: {so_far.coverage.counts['cases']} cases, {len(so_far.findings)} found")

        result = search(subject, function, budget, ignore, on_case)
        set_aside(result, accepted)
        if folder:
            result.findings = [each._replace(saved=save(folder, subject, function, each)) for each in result.findings]
        return result
