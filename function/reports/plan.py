"""A plan for people, for a pull request and for programs. Equal effects on many XRs are shown once."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import click

from function.common.errors import SourceLocation
from function.common.wording import listed, printable
from function.objects.diff import ABSENT, FieldChange
from function.objects.fieldpath import format_path
from function.objects.values import Object
from function.reports.differences import format_changes
from function.reports.markdown import LONGEST_COMMENT, block, fitting, span
from function.reports.pull_request import Annotation
from function.reports.terminal import at_most
from function.simulator.changes import ChangeLine
from function.simulator.plans import ObjectPlan, Plan

JSON_FORMAT = 1
_ACTIONS = ("delete", "replace", "fail", "unknown", "move", "adopt", "update", "create")
_COLOURS = {"delete": "red", "replace": "red", "fail": "red", "unknown": "yellow", "update": "cyan", "create": "green"}
_COLOURS |= {"move": "magenta", "adopt": "magenta"}
_MOST_PATHS = 3
_MOST_LINES = 40  # Of one group's differences. The JSON has them all.
_NAME = "<name>"


class Effect(NamedTuple):
    """A change, or a diagnostic that fails the gate, as the report and its JSON have it."""

    action: str
    key: str
    """Empty for the XR, or the document, itself."""
    kind: str
    name: str
    changes: Sequence[FieldChange] = ()
    fate: str = ""
    notes: Sequence[str] = ()
    refused: bool = False
    lines: Sequence[ChangeLine] = ()


def effects(plan: ObjectPlan) -> list[Effect]:
    found = []
    for each in plan.changes:
        names = (each.ref.kind, each.ref.name) if each.key is not None else ("", "")
        found.append(
            Effect(each.action, each.key or "", *names, each.fields, each.fate, each.notes, each.refused, each.lines)
        )
    for error in plan.errors:
        names = (error.resource.kind, error.resource.name) if error.resource else ("", "")
        found.append(Effect(error.code, error.key or "", *names, notes=[error.message]))
    return sorted(found, key=lambda effect: _ACTIONS.index(effect.action))


@dataclass
class Group:
    """An effect, and the XRs or the one document that have it."""

    effect: Effect
    plans: list[ObjectPlan] = field(default_factory=list)
    is_uniform: bool = True
    """Whether the changed fields have the same values in all. The effect has those of the first."""
    is_document: bool = False


def grouped(plans: Iterable[ObjectPlan]) -> list[Group]:
    """Group equal effects, and those that differ only in the XR's name, of which a key is often made."""
    members = [(plan, each) for plan in plans for each in effects(plan)]
    names: defaultdict[str, set[str]] = defaultdict(set)
    for plan, each in members:
        names[each.key].add(plan.ref.name)
    general = [each if len(names[each.key]) > 1 else _without_name(each, plan.ref.name) for plan, each in members]
    keys: defaultdict[str, set[str]] = defaultdict(set)
    for (_, each), pattern in zip(members, general, strict=True):
        keys[pattern.key].add(each.key)
    groups: dict[tuple[object, ...], Group] = {}
    for (plan, own), pattern in zip(members, general, strict=True):
        each = pattern if len(keys[pattern.key]) > 1 else own
        paths = tuple(format_path(change.path) for change in each.changes)
        rank = (_ACTIONS.index(each.action), not each.refused)
        key = (rank, plan.composition, each.key, each.kind, each.fate, paths, tuple(each.notes), _places(each))
        group = groups.setdefault(key, Group(each))
        group.plans.append(plan)
        group.is_uniform &= each.changes == group.effect.changes
    return [groups[key] for key in sorted(groups)]


def _without_name(effect: Effect, xr_name: str) -> Effect:
    names = (xr_name, re.sub("-[a-z0-9]{5}$", "", xr_name))  # A claim's XR has the claim's name and a suffix.
    word = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, names))})(?!\w)")
    notes = [re.sub('"[^"]*"', lambda key: word.sub(_NAME, key[0], 1), note) for note in effect.notes]
    return effect._replace(key=word.sub(_NAME, effect.key, 1), notes=notes)


def _groups(plan: Plan) -> list[Group]:
    documents = [Group(effect, [each], is_document=True) for each in plan.documents for effect in effects(each)]
    return [*documents, *grouped(plan.xrs)]


def as_text(plan: Plan) -> str:
    return "\n".join([*text_lines(plan), summary(plan)])


def text_lines(plan: Plan) -> list[str]:
    """Return the effects and the warnings, without the summary."""
    lines = []
    for group in _groups(plan):
        label = click.style(_label(group.effect).ljust(8), fg=_COLOURS[group.effect.action], bold=True)
        lines.append(label + printable(_heading(group)))
        lines += [f"    {line}" for note in group.effect.notes for line in printable(note).splitlines()]
        lines += [
            *(f"  {line}" for line in _differences(group)),
            *_at(group, "    at {}", printable),
            *_where(group, "    in {}", printable),
            "",
        ]
    return [*lines, *(printable(f"Warning: {warning}") for warning in warnings(plan))]


def annotations(plan: Plan, fail_on: str) -> Iterator[Annotation]:
    """Yield each effect at the line that is nearest to its cause."""
    for group in _groups(plan):
        part, effect = group.plans[0], group.effect
        is_error = effect.action in ("fail", "unknown")
        causes = [SourceLocation(each.file, each.line) for each in effect.lines if not each.is_old]
        causes += (each.location for each in part.errors if is_error and each.location)
        is_risky = is_error or effect.refused or effect.action in ("delete", "replace")
        text = "\n".join([f"{_label(effect)} {_heading(group)}", *effect.notes, *_where(group, "In {}", printable)])
        location = causes[0] if causes else part.location
        yield Annotation(
            f"plan/{_label(effect).lower()}", "error" if is_risky or fail_on == "change" else "warning", text, location
        )


def markdown_sections(plan: Plan) -> list[str]:
    """Return a section for each effect. Users' text is in code, where it cannot be markup, a link or a mention."""
    items = [f"- {span(warning)}" for warning in warnings(plan)]
    return [*map(_markdown_section, _groups(plan)), *(["### Warnings"] if items else ()), *items]


def as_markdown(plan: Plan) -> str:
    sections = fitting(markdown_sections(plan), LONGEST_COMMENT, "`--output text` and `--output json` have it all.")
    return "\n\n".join([f"**{summary(plan, span)}**", *sections])


def _markdown_section(group: Group) -> str:
    blocks = [f"### {_label(group.effect)} {span(_heading(group))}"]
    # A `diff` block colours a line by its first character.
    differences = (re.sub(r"^    (?=[-+@ ])", "", click.unstyle(line)) for line in _differences(group))
    notes = (f"# {line}" for note in group.effect.notes for line in printable(note).splitlines())
    if body := "\n".join([*notes, *differences]):
        blocks.append(block(body, "diff"))
    return "\n\n".join([*blocks, *_at(group, "At {}", span), *_where(group, "In {}", span)])


def _places(effect: Effect) -> tuple[str, ...]:
    return tuple(dict.fromkeys(f"{it.file}:{it.line}{' (before the edit)' * it.is_old}" for it in effect.lines))


def _at(group: Group, sentence: str, escape: Callable[[str], str]) -> list[str]:
    return [sentence.format(escape(listed(places)))] if (places := _places(group.effect)) else []


def _where(group: Group, sentence: str, escape: Callable[[str], str]) -> list[str]:
    if group.is_document:
        return []
    spec = group.plans[0].generated_spec
    given = "" if spec is None else f"; the first is made from the spec {escape(json.dumps(spec))}"
    return [sentence.format(escape(_names(group.plans))) + given]


def as_json(plan: Plan) -> str:
    document = {
        "format": JSON_FORMAT,
        "summary": {"xrs": _planned(plan), "changed": _changed(plan), **_counts(plan)},
        "warnings": plan.warnings,
        "documents": list(map(_entry, plan.documents)),
        "xrs": [_entry(each, composition=each.composition, skipped=each.skipped) for each in plan.xrs],
    }
    return json.dumps(document, indent=1)


def _entry(plan: ObjectPlan, **more: str) -> Object:
    identity, found = plan.ref.as_json(), list(map(_effect, effects(plan)))
    identity |= {} if plan.generated_spec is None else {"generatedSpec": plan.generated_spec}
    identity |= {"file": plan.location.file, "line": plan.location.line} if plan.location else {}
    return identity | more | {"warnings": plan.warnings, "effects": found}


def _effect(effect: Effect) -> Object:
    lines = [{"path": format_path(it.path), "file": it.file, "line": it.line, "old": it.is_old} for it in effect.lines]
    return effect._asdict() | {"changes": list(map(_change, effect.changes)), "lines": lines}


def _change(change: FieldChange) -> Object:
    values = {"old": change.old, "new": change.new}
    return {"path": format_path(change.path)} | {side: value for side, value in values.items() if value is not ABSENT}


def _label(effect: Effect) -> str:
    return "REFUSED" if effect.refused else "ORPHAN" if _is_orphan(effect) else effect.action.upper()


def _is_orphan(effect: Effect) -> bool:
    return effect.action == "delete" and effect.fate == "orphaned" and not effect.refused


def _heading(group: Group) -> str:
    plan, effect = group.plans[0], group.effect
    if group.is_document:
        return f"the {plan.ref.kind} {plan.ref.full_name}"
    subject = "the XR" if not effect.key and not effect.kind else effect.key + (effect.kind and f" ({effect.kind})")
    paths = at_most([format_path(change.path) for change in effect.changes], _MOST_PATHS)
    fate = [effect.fate] if effect.action == "delete" else [effect.fate and f"the old one is {effect.fate}"]
    parts = filter(None, (subject, *fate, *paths))
    return f"{_xrs(len(group.plans))}: {', '.join(parts)} [{plan.composition}]"


def _differences(group: Group) -> list[str]:
    lines = format_changes(group.effect.changes)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"  and {len(lines) - _MOST_LINES} more lines, which --output json has"]
    return lines if group.is_uniform else [printable(f"  for example, in {_names(group.plans[:1])}:"), *lines]


def warnings(plan: Plan) -> Iterator[str]:
    yield from plan.warnings
    yield from (
        f"{each.ref.kind} {each.ref.full_name}: {warning}" for each in plan.documents for warning in each.warnings
    )
    affected: dict[str, list[ObjectPlan]] = {}
    for each in plan.xrs:
        for warning in (*each.warnings, *([f"left as it is, since {each.skipped}"] if each.skipped else ())):
            affected.setdefault(warning, []).append(each)
    yield from (f"{_xrs(len(members))}: {warning} ({_names(members)})" for warning, members in affected.items())


def summary(plan: Plan, escape: Callable[[str], str] = printable) -> str:
    total, words = _xrs(_planned(plan)), {"fail": "failing", "unknown": "unknown", "refused": "refused"}
    totals, orphans = _counts(plan), sum(_is_orphan(each) for part in plan.parts for each in effects(part))
    totals = {"delete": totals.pop("delete") - orphans, "orphan": orphans} | totals
    if counts := [f"{count} {words.get(name, f'to {name}')}" for name, count in totals.items() if count]:
        reach = f"{_changed(plan)} of {total} would change" if _planned(plan) else "In the documents"
        return f"{reach}: {', '.join(counts)}."
    if plan.against and not plan.parts:
        return f"No Composition, XRD, program or XR differs from {escape(plan.against)}."
    if not _planned(plan):
        return f"The edit reaches no XR of the {'repository' if plan.against else 'snapshot'}."
    if plan.against:
        generated = sum(each.generated_spec is not None and not each.skipped for each in plan.xrs)
        return f"No change in {total}: {_planned(plan) - generated} of the repository's, and {generated} generated."
    return f"No change in {total}."


def _counts(plan: Plan) -> dict[str, int]:
    counts = Counter("refused" if each.refused else each.action for part in plan.parts for each in effects(part))
    return {name: counts[name] for name in (*_ACTIONS, "refused")}


def _planned(plan: Plan) -> int:
    return sum(not each.skipped for each in plan.xrs)


def _changed(plan: Plan) -> int:
    return sum(each.has_effects for each in plan.xrs)


def _xrs(count: int) -> str:
    return f"{count} XR{'' if count == 1 else 's'}"


def _names(plans: Sequence[ObjectPlan]) -> str:
    return listed(plan.ref.full_name for plan in plans)
