"""Targets the branches that the search has not taken, by changing the XR's fields that their conditions read."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from function.checking.generating.xrs import Xrs
from function.explanation.coverage import Branch, Coverage
from function.objects.fieldpath import FieldPath, with_value
from function.objects.values import Object
from function.workspace.program_text import strings_in

Probe = Callable[[Object, Branch], Coverage]
"""Reconciles an XR until the branch's condition has been evaluated, and returns what that covered."""

_REMAKES = 8  # Of one field.
_SPEC = ("params", "oxr", "spec")


class Targeting:
    """Keeps the most promising XR for each branch, and the variants of it that are yet to be tried."""

    def __init__(self, xrs: Xrs, seed: int, total: Coverage) -> None:
        self._xrs, self._random, self._total = xrs, Random(seed), total
        self._furthest = Counter[Branch]()
        """The most fields that an XR has made each condition read. One with `and` reads more as more of it holds."""
        self._tries: dict[Branch, Iterator[Object]] = {}

    def note(self, xr: Object, covered: Coverage) -> None:
        """Take in what an XR covered. It is already part of the total."""
        for branch, reads in covered.reads.items():
            fields = {path[2:] for path in reads if path[:3] == _SPEC and path[3:]}
            if len(fields) > self._furthest[branch]:
                self._furthest[branch] = len(fields)
                self._tries[branch] = self._variants(branch, xr, sorted(fields, key=str))

    def discoveries(self, probe: Probe, may_go_on: Callable[[], bool]) -> Iterator[Object]:
        """Yield XRs that take a new branch. The branches take turns, and a later call goes on where this one stops."""
        while waiting := [each for each in self._total.untaken() if each in self._tries]:
            for branch in waiting:
                if not may_go_on():
                    return
                if self._total.branches[branch]:
                    continue
                if (xr := next(self._tries[branch], None)) is None:
                    del self._tries[branch]
                    continue
                covered = probe(xr, branch)
                is_new = any(not self._total.branches[each] for each in +covered.branches)
                self._total.update(covered)
                self.note(xr, covered)
                if is_new:
                    yield xr

    def _variants(self, branch: Branch, start: Object, fields: list[FieldPath]) -> Iterator[Object]:
        """Yield XRs that the XRD accepts, each with one field changed: first to what the condition spells out."""
        numbers = [int(each) + step for each in re.findall(r"\b\d{1,9}\b", branch.text) for step in (0, 1, -1)]
        spelt: list[Any] = [*strings_in(branch.text), *numbers, True, False, None]
        seen = [start]

        def candidates() -> Iterator[Object | None]:
            yield from (with_value(start, path, value) for value in spelt for path in fields)
            yield from (self._xrs.remade(start, path, self._random) for path in fields for _ in range(_REMAKES))

        for xr in candidates() if self._xrs.subject.kind else ():
            if time.monotonic() > self._xrs.deadline:
                return
            if xr and xr not in seen and self._xrs.subject.admitted(xr):
                seen.append(xr)
                yield xr
