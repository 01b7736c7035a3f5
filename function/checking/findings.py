"""The type of a rule and of a finding, and the `NAME[:RESOURCE]` by which users select findings."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, NamedTuple, Self

from function.checking import rules
from function.common.wording import listed, nearest, quoted
from function.environment.scenario import full_key
from function.explanation.answers import SourceLine
from function.simulator.diagnostics import Diagnostic

if TYPE_CHECKING:
    from function.checking.history import History
    from function.checking.xr_history import XrHistory

Finding = Sequence[Diagnostic]
"""All that goes wrong together, since it most often has one cause. Each has its rule's name as its code."""


@dataclass(frozen=True)
class CheckRule:
    """One thing that `check` looks for, and how its findings are shown."""

    name: str
    find: Callable[["History", "XrHistory"], Iterable[Finding]]
    """Judges the reconcile that has just ended. It is called for each XR."""
    explains: tuple[str, ...] = ()
    """Rules that judge first, and whose findings in the same reconcile are dropped if this one has any."""
    lines: Callable[["XrHistory", Diagnostic], Sequence[SourceLine]] = lambda xr, found: xr.lines_of(found)
    """Gives the lines that caused a diagnostic that has none."""
    by_line: bool = False
    """Whether findings on one line are one, as that line may affect many resources."""
    by_kind: bool = False
    """Whether a saved test names the resource's kind. Its key may be what a mended program changes."""
    advice: str = ""
    """If given, what the rule finds is no fault, and is listed apart with this."""


@cache
def all_rules() -> dict[str, CheckRule]:
    """Return the rules by name, each after those that it explains."""
    modules = (
        importlib.import_module(f"{rules.__name__}.{each.name}") for each in pkgutil.iter_modules(rules.__path__)
    )
    found: dict[str, CheckRule] = {module.RULE.name: module.RULE for module in modules}
    order = TopologicalSorter({name: rule.explains for name, rule in found.items()}).static_order()
    return {name: found[name] for name in order}


def rule_of(finding: Finding) -> CheckRule:
    return all_rules()[finding[0].code]


def fault_names() -> list[str]:
    return sorted(name for name, rule in all_rules().items() if not rule.advice)


def causes(finding: Finding) -> set[tuple[str, str]]:
    """Return what is equal for one fault in a program, whatever the XR."""
    return {(each.code, each.cause) for each in finding}


def key_of(diagnostic: Diagnostic) -> str:
    """Return the full key of the resource or the nested XR that it is about. The root has none."""
    return full_key(diagnostic.xr_path, diagnostic.key) if diagnostic.key else "/".join(diagnostic.xr_path)


def sentence(diagnostic: Diagnostic) -> str:
    key = key_of(diagnostic)
    if diagnostic.resource:
        is_root = diagnostic.key is None and not key
        return f"{'the XR' if is_root else f'{quoted(key)} ({diagnostic.resource.kind})'} {diagnostic.message}"
    return (
        f"in {quoted('/'.join(diagnostic.xr_path))}: {diagnostic.message}" if diagnostic.xr_path else diagnostic.message
    )


class FindingSelector(NamedTuple):
    """`NAME[:RESOURCE]`, where the resource is a key, a glob of keys, or a kind."""

    name: str
    resource: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, resource = text.partition(":")
        if name not in all_rules():
            names = fault_names()
            raise ValueError(f"{quoted(name)} is none of {listed(names)}; did you mean {nearest(name, names)}?")
        return cls(name, resource)

    def covers(self, diagnostic: Diagnostic) -> bool:
        key, kind = key_of(diagnostic), diagnostic.resource.kind if diagnostic.resource else ""
        return diagnostic.code == self.name and (self.resource in ("", key, kind) or fnmatchcase(key, self.resource))
