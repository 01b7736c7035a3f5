"""`--coverage` and `--fail-under`: the LCOV file, the summary and the gate."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from function.common import yamlio
from function.common.errors import SourceLocation
from function.common.wording import listed, printable
from function.explanation.coverage import Coverage
from function.reports.terminal import at_most

_MOST_BRANCHES = 10  # Of one file. The LCOV file has them all.


def report(coverage: Coverage, lcov: Path | None, least: float) -> bool:
    """Return whether the coverage is high enough."""
    percent = _percentage(coverage)
    click.echo(printable("\n".join(["", *_summary(coverage)])))
    if lcov:
        yamlio.write_text(lcov, "".join(f"{line}\n" for line in _lcov(coverage)))
    if percent < least:
        click.echo(f"The coverage of {_shown(percent)} is under the {least:g}% of --fail-under.")
    return percent >= least


def _lcov(coverage: Coverage) -> Iterator[str]:
    for file, own in coverage.files().items():
        yield from ("TN:", f"SF:{file}")
        yield from (f"DA:{place.line},{count}" for place, count in own.lines.items())
        blocks = Counter[SourceLocation]()
        for branch in (each for each in own.branches if each.outcome):
            counts = own.branches[branch], own.branches[branch._replace(outcome=False)]
            for number, count in enumerate(counts):
                yield f"BRDA:{branch.place.line},{blocks[branch.place]},{number},{count if any(counts) else '-'}"
            blocks[branch.place] += 1
        yield from (f"BRF:{len(own.branches)}", f"BRH:{len(+own.branches)}")
        yield from (f"LF:{len(own.lines)}", f"LH:{len(+own.lines)}", "end_of_record")


def _percentage(coverage: Coverage) -> float:
    """Return the share of lines and branches together, as coverage.py does. With nothing to measure, it is 0."""
    total = len(coverage.lines) + len(coverage.branches)
    return 100 * (len(+coverage.lines) + len(+coverage.branches)) / total if total else 0


def _summary(coverage: Coverage) -> Iterator[str]:
    for file, own in coverage.files().items():
        yield f"{file}: {_shares(own)}"
        lines = [(place.line, bool(count)) for place, count in own.lines.items()]
        runs = [[line for line, _ in run] for has_run, run in groupby(lines, lambda each: each[1]) if not has_run]
        if runs:
            yield f"  never run: {listed(f'{run[0]}-{run[-1]}' if run[1:] else str(run[0]) for run in runs)}"
        reached = [each for each in own.untaken() if own.branches[each._replace(outcome=not each.outcome)]]
        yield from (f"  {each}" for each in at_most(list(map(str, reached)), _MOST_BRANCHES, " branches"))
    if coverage.untraced:
        yield f"{coverage.untraced} of the calls could not be retraced, and count for nothing"
    yield f"Coverage: {_shown(_percentage(coverage))} ({_shares(coverage)})"


def _shown(percent: float) -> str:
    """Format a percentage, rounded down so that it never reads as a limit that it misses."""
    return f"{int(percent * 10) / 10:g}%"


def _shares(coverage: Coverage) -> str:
    parts: dict[str, Counter[Any]] = {"lines": coverage.lines, "branches": coverage.branches}
    return ", ".join(f"{len(+counts)} of {len(counts)} {name}" for name, counts in parts.items())
