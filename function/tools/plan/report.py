"""A plan for people, for a pull request and for programs. Equal effects on many XRs are shown once."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import get_args

import click

from function.common.wording import listed, printable
from function.objects.diff import ABSENT, Change, format_changes
from function.objects.fieldpath import format_path
from function.objects.values import Object
from function.tools.plan.effects import XR, Action, Effect
from function.tools.plan.planner import XrPlan

JSON_FORMAT = 1
_ACTIONS: tuple[Action, ...] = get_args(Action)
_COLOURS = {"delete": "red", "replace": "red", "fail": "red", "unknown": "yellow", "update": "cyan", "create": "green"}
_MOST_PATHS = 3
_MOST_LINES = 40  # Of one group's differences. The JSON has them all.
_MOST_MARKDOWN = 60_000  # GitHub refuses a comment of more than 65,536 characters.
_NAME = "<name>"


@dataclass
class Group:
    members: list[tuple[XrPlan, Effect]] = field(default_factory=list)

    @property
    def effect(self) -> Effect:
        return self.members[0][1]

    @property
    def is_uniform(self) -> bool:
        return all(effect.changes == self.effect.changes for _, effect in self.members)


def grouped(plans: Iterable[XrPlan]) -> list[Group]:
    """A key is often made of its XR's name. Effects that differ in nothing else are equal too."""
    members = [(plan, each) for plan in plans for each in plan.effects]
    names: defaultdict[str, set[str]] = defaultdict(set)
    for plan, each in members:
        names[each.key].add(plan.xr.name)
    general = [each if len(names[each.key]) > 1 else _without_name(each, plan.xr.name) for plan, each in members]
    keys: defaultdict[str, set[str]] = defaultdict(set)
    for (_, each), pattern in zip(members, general, strict=True):
        keys[pattern.key].add(each.key)
    groups: dict[tuple[object, ...], Group] = {}
    for (plan, own), pattern in zip(members, general, strict=True):
        each = pattern if len(keys[pattern.key]) > 1 else own
        paths = tuple(format_path(change.path) for change in each.changes)
        rank = (_ACTIONS.index(each.action), not each.refused)
        key = (rank, plan.composition, each.key, each.kind, each.fate, paths, tuple(each.notes))
        groups.setdefault(key, Group()).members.append((plan, each))
    return [groups[key] for key in sorted(groups)]


def _without_name(effect: Effect, xr_name: str) -> Effect:
    names = (xr_name, re.sub("-[a-z0-9]{5}$", "", xr_name))  # A claim's XR has the claim's name and a suffix.
    word = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, names))})(?!\w)")
    notes = [re.sub('"[^"]*"', lambda key: word.sub(_NAME, key[0], 1), note) for note in effect.notes]
    return effect._replace(key=word.sub(_NAME, effect.key, 1), notes=notes)


def is_risky(effect: Effect) -> bool:
    return effect.action not in ("update", "create") or effect.refused


def as_text(plans: Sequence[XrPlan], warnings: Sequence[str]) -> str:
    lines = []
    for group in grouped(plans):
        label = click.style(_label(group.effect).ljust(8), fg=_COLOURS[group.effect.action], bold=True)
        lines.append(label + printable(_heading(group)))
        lines += [f"    {line}" for note in group.effect.notes for line in printable(note).splitlines()]
        lines += [*(f"  {line}" for line in _differences(group)), printable(f"    in {_names(group.members)}"), ""]
    lines += (printable(f"Warning: {warning}") for warning in _warnings(plans, warnings))
    return "\n".join([*lines, _summary(plans)])


def as_markdown(plans: Sequence[XrPlan], warnings: Sequence[str]) -> str:
    """All that comes from a user is in code spans and blocks, where it cannot be markup, a link or a mention."""
    said = [f"- {_span(warning)}" for warning in _warnings(plans, warnings)]
    sections = [*map(_markdown_section, grouped(plans)), *(["### Warnings"] if said else ()), *said]
    shown = sum(size <= _MOST_MARKDOWN for size in accumulate(len(each) + 2 for each in sections))
    if shown < len(sections):
        sections[shown:] = ["**The rest is too long for a comment.** `--output text` and `--output json` have it all."]
    return "\n\n".join([f"**{_summary(plans)}**", *sections])


def _markdown_section(group: Group) -> str:
    blocks = [f"### {_label(group.effect)} {_span(_heading(group))}"]
    # A `diff` block colours a line by its first character.
    differences = (re.sub(r"^    (?=[-+@ ])", "", click.unstyle(line)) for line in _differences(group))
    notes = (f"# {line}" for note in group.effect.notes for line in printable(note).splitlines())
    if body := "\n".join([*notes, *differences]):
        fence = _ticks(body, 3)
        blocks.append(f"{fence}diff\n{body}\n{fence}")
    return "\n\n".join([*blocks, f"In {_span(_names(group.members))}"])


def as_json(plans: Sequence[XrPlan], warnings: Sequence[str]) -> str:
    document = {
        "format": JSON_FORMAT,
        "summary": {"xrs": len(_planned(plans)), "changed": _changed(plans), **_counts(plans)},
        "warnings": warnings,
        "xrs": [
            {
                "apiVersion": plan.xr.api_version,
                "kind": plan.xr.kind,
                "namespace": plan.xr.namespace,
                "name": plan.xr.name,
                "composition": plan.composition,
                "skipped": plan.skipped,
                "warnings": plan.warnings,
                "effects": [
                    effect._asdict() | {"changes": list(map(_change, effect.changes))}
                    for effect in sorted(plan.effects, key=lambda effect: _ACTIONS.index(effect.action))
                ],
            }
            for plan in plans
        ],
    }
    return json.dumps(document, indent=1)


def _change(change: Change) -> Object:
    values = {"old": change.old, "new": change.new}
    return {"path": format_path(change.path)} | {side: value for side, value in values.items() if value is not ABSENT}


def _label(effect: Effect) -> str:
    return "REFUSED" if effect.refused else effect.action.upper()


def _heading(group: Group) -> str:
    (plan, effect), paths = group.members[0], [format_path(change.path) for change in group.effect.changes]
    subject = "the XR" if effect.key == XR and not effect.kind else effect.key + (effect.kind and f" ({effect.kind})")
    more = [f"and {len(paths) - _MOST_PATHS} more"] if len(paths) > _MOST_PATHS else []
    fate = [effect.fate] if effect.action == "delete" else [effect.fate and f"the old one is {effect.fate}"]
    parts = filter(None, (subject, *fate, *paths[:_MOST_PATHS], *more))
    return f"{_xrs(len(group.members))}: {', '.join(parts)} [{plan.composition}]"


def _differences(group: Group) -> list[str]:
    lines = format_changes(group.effect.changes)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"  and {len(lines) - _MOST_LINES} more lines, which --output json has"]
    return lines if group.is_uniform else [printable(f"  for example, in {_names(group.members[:1])}:"), *lines]


def _warnings(plans: Sequence[XrPlan], general: Sequence[str]) -> Iterator[str]:
    yield from general
    affected: dict[str, list[tuple[XrPlan, None]]] = {}
    for plan in plans:
        for warning in (*plan.warnings, *([f"left as it is, since {plan.skipped}"] if plan.skipped else ())):
            affected.setdefault(warning, []).append((plan, None))
    yield from (f"{_xrs(len(members))}: {warning} ({_names(members)})" for warning, members in affected.items())


def _summary(plans: Sequence[XrPlan]) -> str:
    total = _xrs(len(_planned(plans)))
    if not (changed := _changed(plans)):
        return f"No change in {total}."
    words = {"fail": "failing", "unknown": "unknown", "refused": "refused"}
    counts = [f"{count} {words.get(name, f'to {name}')}" for name, count in _counts(plans).items() if count]
    return f"{changed} of {total} would change: {', '.join(counts)}."


def _counts(plans: Sequence[XrPlan]) -> dict[str, int]:
    counts = Counter("refused" if each.refused else each.action for plan in plans for each in plan.effects)
    return {name: counts[name] for name in (*_ACTIONS, "refused")}


def _planned(plans: Sequence[XrPlan]) -> list[XrPlan]:
    return [plan for plan in plans if not plan.skipped]


def _changed(plans: Sequence[XrPlan]) -> int:
    return sum(bool(plan.effects) for plan in plans)


def _xrs(count: int) -> str:
    return f"{count} XR{'' if count == 1 else 's'}"


def _names(members: Sequence[tuple[XrPlan, object]]) -> str:
    return listed(plan.xr.full_name for plan, _ in members)


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, *(len(run) + 1 for run in re.findall("`*", text)))


def _span(text: str) -> str:
    line = " ".join(printable(text).split())
    return f"{_ticks(line, 1)} {line} {_ticks(line, 1)}"
