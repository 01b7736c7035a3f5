"""The answers of `explain` as lines for a terminal."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from function.common.wording import quoted, shortened
from function.explanation.answers import Absence, BranchTaken, Field, FieldInput, FieldWrite, SourceLine, TreeNode
from function.objects.diff import ABSENT
from function.objects.fieldpath import format_path
from function.reports.terminal import at_most, rest_of

_WIDEST, _MOST_LISTED = 100, 8
_ROLES = {"value": "from", "choice": "chosen by", "shape": "chosen by"}
_STATES = {"ready": "ready", "unready": "not ready", "waiting": "held back", "deleting": "to be deleted"}


def of_field(field: Field) -> Iterator[str]:
    yield f"{format_path(field.path)} {_is(field.value)}"
    yield from indented(_history(field) if field.writes else ["no step sets it"])


def of_fields(fields: Sequence[Field]) -> Iterator[str]:
    """Give each field one line."""
    for field in fields:
        last = field.writes[-1] if field.writes else FieldWrite("", "nothing", ABSENT)
        where = str(last.line.place) if last.line else "cannot tell" if last.doubt else _who(last)
        labels = ", ".join(at_most([each.label for each in last.inputs if each.role == "value"], 3))
        yield f"{format_path(field.path)} {_is(field.value)}  # {where}{labels and f', from {labels}'}"


def of_absence(absence: Absence) -> Iterator[str]:
    yield f"{absence.step and f'step {quoted(absence.step)}: '}{absence.message}"
    if absence.line and absence.reason != "condition":
        yield _shown(absence.line)
    yield from at_most([f"via {_shown(each)}" for each in absence.via], _MOST_LISTED)
    yield from _inputs(absence.inputs)
    for condition in absence.conditions:
        yield from _condition(condition)


def of_tree(xr: TreeNode, cause: TreeNode | None) -> Iterator[str]:
    yield from of_cause(cause) if cause else [f"{xr.ref.kind} {xr.ref.full_name} is ready."]
    yield ""
    yield from _branch(xr, "", "")


def of_cause(cause: TreeNode) -> Iterator[str]:
    name = f"{cause.ref.kind} {cause.ref.full_name}".strip()
    who = f"{quoted('/'.join(cause.keys))} ({name})" if cause.keys else name
    yield f"Root cause: {who} is {_STATES[cause.state]}: {cause.reason}"
    yield from indented([*cause.message.splitlines(), *([_shown(cause.line)] if cause.line else [])])


def indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _branch(node: TreeNode, own: str, below: str) -> Iterator[str]:
    name = f"{node.ref.kind} {node.ref.full_name}".strip()
    line = f" ({node.line.place})" if node.line else ""
    title = f"{node.keys[-1]} ({name})" if node.keys else name
    yield f"{own}{title}: {_STATES[node.state]}{node.reason and f': {node.reason}'}{line}"
    for index, child in enumerate(node.children, 1):
        is_last = index == len(node.children)
        yield from _branch(child, below + ("└─ " if is_last else "├─ "), below + ("   " if is_last else "│  "))


def _history(field: Field) -> Iterator[str]:
    was_set = False
    for write in field.writes:
        if write.value is ABSENT:
            verb = "removed" if was_set else "left out"
        else:
            verb = "set" if len(field.writes) == 1 else f"{'changed' if was_set else 'set'} to {_value(write.value)}"
        was_set = write.value is not ABSENT
        yield f"{verb} by {_who(write)}"
        yield from indented(_details(write))


def _who(write: FieldWrite) -> str:
    step = write.step and f"step {quoted(write.step)}"
    return f"{write.by}, in {step}" if step and write.by else step or write.by


def _details(write: FieldWrite) -> Iterator[str]:
    yield from filter(None, [write.doubt, write.line and _shown(write.line)])
    yield from at_most([f"via {_shown(each)}" for each in write.via], _MOST_LISTED)
    yield from _inputs(write.inputs)
    for condition in write.conditions[:_MOST_LISTED]:
        yield from _condition(condition)
    yield from rest_of(write.conditions, _MOST_LISTED)


def _condition(condition: BranchTaken) -> Iterator[str]:
    text = _cut(condition.text)
    what = f"the loop over `{text}`" if condition.outcome is None else f"`{text}` is {str(condition.outcome).lower()}"
    yield f"{'in' if condition.outcome is None else 'as'} {what}, at {condition.line.place}"
    yield from indented(_inputs(condition.inputs, "reads"))


def _inputs(inputs: Sequence[FieldInput], verb: str = "") -> Iterator[str]:
    for each in inputs[:_MOST_LISTED]:
        value = f"is {_value(each.value)}" if each.value is not ABSENT else "is not set"
        if each.role == "shape" and isinstance(each.value, int | list):
            value = f"has {len(each.value) if isinstance(each.value, list) else each.value} entries"
        yield f"{verb or _ROLES[each.role]} {each.label}, which {value}{each.note and f' ({each.note})'}"
        if each.origin and (each.role == "value" or verb):
            path = "/".join((*each.origin.xr_path, *filter(None, [each.origin.key])))
            yield from indented([f"{path and f'as {quoted(path)}: '}{format_path(each.origin.path)}"])
            yield from indented(indented(_history(each.origin)))
    yield from rest_of(inputs, _MOST_LISTED)


def _shown(line: SourceLine) -> str:
    return f"{line.place} | {_cut(line.code)}"


def _is(value: Any) -> str:
    return "is not set" if value is ABSENT else f"= {_value(value)}"


def _value(value: Any) -> str:
    return _cut(json.dumps(value, ensure_ascii=False))


def _cut(text: str) -> str:
    return shortened(text, _WIDEST)
