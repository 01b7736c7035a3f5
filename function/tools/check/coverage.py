"""What a run has tried, and what it has not."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

from function.call.input import OWN_PREFIX
from function.common.wording import listed, quoted
from function.compose.aliases import program_key
from function.objects.fieldpath import EVERY, Path, format_path
from function.objects.kubernetes import type_of
from function.objects.values import leaves
from function.rules.life import Life
from function.rules.subject import Subject
from function.schemas.structure import Node
from function.schemas.xrd import MACHINERY
from function.tools.check.cases.histories import Played
from function.workspace.remarks import stood_in

_KEY = re.compile(r"""kcl\.dev/composition-resource-name["']\s*[:=]\s*"([^"${}]+)"\s*(?:[,}]|$)""", re.MULTILINE)
_KIND = re.compile(r"""\bkind"?\s*[:=]\s*"(\w+)"|\b[a-z]\w*v\d\w*\.([A-Z]\w+)\s*\{""")


@dataclass
class Coverage:
    counts: Counter[str] = field(default_factory=Counter)
    xrs: set[int] = field(default_factory=set)
    set_fields: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    types: set[tuple[str, str]] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)
    """Also those of manifests and references inside resources."""
    asked: set[str] = field(default_factory=set)
    answered: set[str] = field(default_factory=set)
    doubts: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    failures: set[str] = field(default_factory=set)
    """Of the rounds that failed with no finding."""

    def add(self, other: "Coverage") -> None:
        for each in fields(self):
            getattr(self, each.name).update(getattr(other, each.name))

    def record(self, subject: Subject, life: Life, played: Played) -> None:
        turn = played.turn
        self.counts.update(statuses=len(turn.status), edits=bool(turn.patch), missing=" is missing" in played.told)
        for each in life.requirements:
            if not each.name.startswith(OWN_PREFIX):
                self.asked.add(each.name)
                self.answered.update([each.name] if each.found else [])
        if life.failure or not life.last:
            self.failures.update(
                [] if any(each.name != "refusal" for each in played.sightings) else [str(life.failure)]
            )
            return
        self.counts["rendered"] += 1
        if subject.kind and (turn.patch or not self.set_fields) and (spec := subject.kind.root.field("spec")):
            self.set_fields.update(map(format_path, _set(spec, life.state.xr.get("spec"), ("spec",))))
        for key in life.new:
            resource = life.last.resources[key]
            self.keys.add(program_key(key, resource))
            self.types.add(type_of(resource))
            self.kinds.update(str(value) for path, value in leaves(resource) if path[-1] == "kind")
        if " is missing" in played.told and life.last.deleted and not turn.patch:
            gone = listed(sorted({type_of(each)[1] for each in life.last.deleted.values()}))
            self.notes.add(f"when {played.told.partition(' ->')[0]}, the program deletes a {gone}")

    def unset_fields(self, subject: Subject) -> list[str]:
        spec = subject.kind and subject.kind.root.field("spec")
        return list(_unset(spec, ("spec",), self.set_fields)) if spec else []

    def unread_fields(self, subject: Subject) -> list[str]:
        spec = subject.kind and subject.kind.root.field("spec")
        is_all_kcl = len(subject.source.reads) > 0 and not subject.job.wiring.stand_ins
        return list(_unread(spec, ("spec",), subject)) if spec and is_all_kcl else []

    def unmade(self, subject: Subject) -> list[str]:
        """Return the keys and kinds that the program's text has, and no round composed."""
        code = subject.source.code
        instructions = set(re.findall(r'meta\.krm\.kcl\.dev/v1alpha1"\s*,?\s*kind"?\s*[:=]\s*"(\w+)"', code))
        typed = [kind for line in re.findall(r"apiVersion[^\n]*\n?[^\n]*", code) for kind, _ in _KIND.findall(line)]
        kinds = {*typed, *(kind for _, kind in _KIND.findall(code))} - {"", subject.xr_type[1], *instructions}
        requested = set(
            re.findall(r"(?s)requirements\b.*", code)
            and re.findall(r'kind"?\s*[:=]\s*"(\w+)"', code[code.find("requirements") :][:800])
        )
        kinds = {kind for kind in kinds - self.kinds - requested if not re.search("Spec|Status|Meta|Items0", kind)}
        return [*map(quoted, sorted(set(_KEY.findall(code)) - self.keys)), *sorted(kinds)]

    def gaps(self, subject: Subject) -> list[str]:
        """Return, in words, what limits the run's worth."""
        catalogue, gaps = subject.workspace.catalogue, list(subject.notes)
        if not subject.kind:
            gaps.append("there is no XRD, so the examples were not varied; give --xrd")
        if bare := sorted({kind for version, kind in self.types if not catalogue.find_or_native(version, kind)}):
            gaps.append(f"no schema for {listed(bare)}: specs are unchecked and statuses guessed; give --schemas")
        if unanswered := sorted(self.asked - self.answered):
            gaps.append(f"nothing met the requirement {listed(map(quoted, unanswered))}; give --required-resources")
        if steps := subject.job.wiring.stand_ins:
            gaps += [f"{note}, and never-ready was not checked" for note in stood_in(steps)]
        if self.doubts:
            gaps.append(f"not judged, as the XRD or a status leaves the value open: {listed(sorted(self.doubts))}")
        return gaps + sorted(self.notes)


def _set(node: Node, value: Any, path: Path) -> Iterator[Path]:
    yield path
    for step, child, entry, _ in node.children(value):
        yield from _set(child, entry, (*path, step if step in node.properties else EVERY))


def _below(node: Node, path: Path) -> Iterator[tuple[Node, Path]]:
    for key in node.properties:
        if (child := node.field(key)) and not (path == ("spec",) and key in MACHINERY):
            yield child, (*path, key)
    if entries := node.items or node.others:
        yield entries, (*path, EVERY)


def _unset(node: Node, path: Path, known: set[str]) -> Iterator[str]:
    for child, below in _below(node, path):
        yield from _unset(child, below, known) if format_path(below) in known else [format_path(below)]


def _unread(node: Node, path: Path, subject: Subject) -> Iterator[str]:
    for child, below in _below(node, path):
        if below[-1] is not EVERY:
            is_read = subject.source.read("oxr", *map(str, below)) or subject.source.mentions(str(below[-1]))
            yield from _unread(child, below, subject) if is_read else [format_path(below)]
