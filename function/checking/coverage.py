"""What a run has tried, and what it has not."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

from function.call.input import OWN_PREFIX
from function.checking.findings import rule_of
from function.checking.history import History
from function.checking.state_machine import Reconciled
from function.checking.subject import Subject
from function.common.wording import listed, quoted
from function.compose.aliases import program_key
from function.explanation.coverage import Coverage
from function.objects.fieldpath import EVERY, PathPattern, format_path, leaves
from function.objects.kubernetes import content, type_of
from function.schemas.structure import SchemaNode
from function.schemas.xrd import MACHINERY
from function.workspace.diagnostics import refusals_of, stood_in

_KEY = re.compile(r"""kcl\.dev/composition-resource-name["']\s*[:=]\s*"([^"${}]+)"\s*(?:[,}]|$)""", re.MULTILINE)
_KIND = re.compile(r"""\bkind"?\s*[:=]\s*"(\w+)"|\b[a-z]\w*v\d\w*\.([A-Z]\w+)\s*\{""")


@dataclass
class SearchCoverage:
    """The fields, resources, requirements and branches that some cases have exercised."""

    counts: Counter[str] = field(default_factory=Counter)
    xrs: set[int] = field(default_factory=set)
    set_fields: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    types: set[tuple[str, str]] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)
    """Also those of manifests and references inside resources."""
    asked: set[str] = field(default_factory=set)
    answered: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    failures: set[str] = field(default_factory=set)
    """Of the reconciles that failed with no finding."""
    code: Coverage = field(default_factory=Coverage)
    """Of the cases that were retraced."""

    def add(self, other: "SearchCoverage") -> None:
        for each in fields(self):
            getattr(self, each.name).update(getattr(other, each.name))

    def record(self, subject: Subject, history: History, reconciled: Reconciled) -> None:
        events, missing, root = reconciled.events, reconciled.transition.missing, history.root
        self.counts.update(statuses=len(events.status), edits=bool(events.patch), missing=bool(missing))
        for each in history.requirements():
            if not each.name.startswith(OWN_PREFIX):
                self.asked.add(each.name)
                self.answered.update([each.name] if each.found else [])
        if not root.now:
            if all(rule_of(each).advice for each in reconciled.findings):
                self.failures.add(str(root.reconcile.failure))
            return
        self.counts["rendered"] += 1
        if (events.patch or not self.set_fields) and subject.spec:
            self.set_fields.update(map(format_path, _set(subject.spec, root.observed.xr.get("spec"), ("spec",))))
        changes = [change for xr in history.xrs.values() for change in xr.reconcile.changes]
        for change in changes:
            if change.action == "create" and change.new:
                self.keys.add(program_key(change.key or "", change.new))
                self.types.add(type_of(change.new))
                self.kinds.update(str(value) for path, value in leaves(content(change.new)) if path[-1] == "kind")
        if missing and not events.patch and (gone := {each.ref.kind for each in changes if each.action == "delete"}):
            lacking = listed(f"{each.kind} {each.full_name}" for each in missing)
            self.notes.add(f"when the required {lacking} is missing, the program deletes a {listed(sorted(gone))}")

    def unset_fields(self, subject: Subject) -> list[str]:
        return list(_unset(subject.spec, ("spec",), self.set_fields)) if subject.spec else []

    def unread_fields(self, subject: Subject) -> list[str]:
        is_all_kcl = len(subject.source.reads) > 0 and not subject.job.wiring.stand_ins
        return list(_unread(subject.spec, ("spec",), subject)) if subject.spec and is_all_kcl else []

    def unmade(self, subject: Subject) -> list[str]:
        """Return the keys and kinds that the program's text has, and no reconcile composed."""
        code = subject.source.code
        instructions = set(re.findall(r'meta\.krm\.kcl\.dev/v1alpha1"\s*,?\s*kind"?\s*[:=]\s*"(\w+)"', code))
        typed = [kind for line in re.findall(r"apiVersion[^\n]*\n?[^\n]*", code) for kind, _ in _KIND.findall(line)]
        kinds = {*typed, *(kind for _, kind in _KIND.findall(code))} - {"", subject.xr_type[1], *instructions}
        requirements = code[code.find("requirements") :][:800] if re.search(r"requirements\b", code) else ""
        requested = set(re.findall(r'kind"?\s*[:=]\s*"(\w+)"', requirements))
        kinds = {kind for kind in kinds - self.kinds - requested if not re.search("Spec|Status|Meta|Items0", kind)}
        return [*map(quoted, sorted(set(_KEY.findall(code)) - self.keys)), *sorted(kinds)]

    def gaps(self, subject: Subject) -> list[str]:
        """Return, in words, what limits the run's worth."""
        catalogue, gaps = subject.workspace.catalogue, list(subject.notes)
        gaps += refusals_of(subject.xrd) if subject.xrd else []
        if not subject.kind:
            gaps.append("there is no XRD, so the examples were not varied; give --xrd")
        if bare := sorted({kind for version, kind in self.types if not catalogue.find_or_native(version, kind)}):
            gaps.append(f"no schema for {listed(bare)}: specs are unchecked and statuses guessed; give --schemas")
        if unanswered := sorted(self.asked - self.answered):
            gaps.append(f"nothing met the requirement {listed(map(quoted, unanswered))}; give --required-resources")
        if steps := subject.job.wiring.stand_ins:
            gaps += [f"{note}, and never-ready was not checked" for note in stood_in(steps)]
        if self.code.untraced:
            gaps.append("some calls could not be retraced, so more branches may have been taken than is known")
        return gaps + sorted(self.notes)


def _set(node: SchemaNode, value: Any, path: PathPattern) -> Iterator[PathPattern]:
    yield path
    for step, child, entry, _ in node.children(value):
        yield from _set(child, entry, (*path, step if step in node.properties else EVERY))


def _below(node: SchemaNode, path: PathPattern) -> Iterator[tuple[SchemaNode, PathPattern]]:
    for key in node.properties:
        if (child := node.field(key)) and not (path == ("spec",) and key in MACHINERY):
            yield child, (*path, key)
    if entries := node.items or node.others:
        yield entries, (*path, EVERY)


def _unset(node: SchemaNode, path: PathPattern, known: set[str]) -> Iterator[str]:
    for child, below in _below(node, path):
        yield from _unset(child, below, known) if format_path(below) in known else [format_path(below)]


def _unread(node: SchemaNode, path: PathPattern, subject: Subject) -> Iterator[str]:
    for child, below in _below(node, path):
        if below[-1] is not EVERY:
            is_read = subject.source.read("oxr", *map(str, below)) or subject.source.mentions(str(below[-1]))
            yield from _unread(child, below, subject) if is_read else [format_path(below)]
