"""A plan as a picture: XRs with equal effects in groups, each change with its diff and the origin of its fields."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from function.explanation.absences import dependencies, why_absent
from function.explanation.answers import Field
from function.explanation.explainer import Explained, Explainer
from function.objects.fieldpath import FieldPath
from function.objects.kubernetes import content
from function.objects.redaction import holds_digest, masked
from function.reports import plan as report
from function.reports.html import rows
from function.reports.html.nodes import RANKS, Node, NodeGroup, Picture, Row
from function.reports.html.page import as_html
from function.simulator.changes import Change
from function.simulator.plans import ObjectPlan, Plan
from function.tools.plan.planner import UNKNOWN
from function.tools.plan.xr_traces import XrTrace

_NOTHING = Node("", "", "", "same")


def details(plan: ObjectPlan, new: XrTrace) -> dict[str, Node]:
    """Return, by key, what can only be told while the trace exists: the rows, their origins and the dependencies."""
    explainer, found = Explainer(new.simulation), dict[str, Node]()
    explained = explainer.of(new.answered)
    deleting = {key: each for each in reversed(new.reconciles) if each.rendered for key in each.rendered.deleted}
    for change in plan.changes:
        key, seen, why = change.key or "", list[Field](), None
        if change.action == "delete" and key in deleting and key not in new.applied:
            why = rows.as_page_data(why_absent(explainer.of(deleting[key]), key))
        found[key] = replace(
            _NOTHING,
            rows=[*found.get(key, _NOTHING).rows, *_rows(change, explained, seen)],
            why=why,
            depends_on=sorted({need for step in explained.steps for need in dependencies(step, key)}),
            reads=rows.siblings_read(seen),
        )
    return found


def _rows(change: Change, explained: Explained, seen: list[Field]) -> Iterator[Row]:
    leaf = rows.explaining(explained, change.key, seen)
    made = (change.key and explained.resource(change.key)) or change.new
    if change.action == "delete" and change.old:
        whole = rows.of_value(masked(content(change.old)), rows.unexplained(explained))
        yield from (each._replace(sign="-") for each in whole)
    elif change.action in ("create", "adopt") and made:
        yield from (each._replace(sign="+") for each in rows.of_value(masked(made), leaf))
    else:
        yield from (row for each in change.fields for row in rows.of_change(each, leaf))


def as_page(plan: Plan) -> str:
    memberships: defaultdict[int, list[int]] = defaultdict(list)
    for number, group in enumerate(report.grouped(plan.xrs)):
        for each in group.plans:
            memberships[id(each)].append(number)
    alike: defaultdict[tuple[int, ...], list[ObjectPlan]] = defaultdict(list)
    for each in plan.xrs:
        if each.has_effects:
            alike[tuple(memberships[id(each)])].append(each)
    groups = [NodeGroup(each.ref.kind, [_tree(each)]) for each in plan.documents if each.has_effects]
    for members in sorted(alike.values(), key=len, reverse=True):
        groups.append(NodeGroup(f"{members[0].ref.kind} [{members[0].composition}]", list(map(_tree, members))))
    return as_html(Picture("plan", report.summary(plan, str), groups, list(report.warnings(plan))))


def _tree(plan: ObjectPlan) -> Node:
    by_key: defaultdict[str, list[report.Effect]] = defaultdict(list)
    for effect in report.effects(plan):
        by_key[effect.key].append(effect)
    known = _agreed(*plan.details) if plan.details else {}
    nodes = {key: _node(effects, known.get(key)) for key, effects in by_key.items()}
    xr = nodes.pop("", _NOTHING)
    if plan.generated_spec is not None:
        xr = replace(xr, notes=[*xr.notes, f"it is made from the spec {json.dumps(plan.generated_spec)}"])
    return replace(xr, kind=plan.ref.kind, name=plan.ref.full_name, children=list(nodes.values()))


def _node(effects: Sequence[report.Effect], known: Node | None) -> Node:
    def state(effect: report.Effect) -> str:
        return "refused" if effect.refused else effect.action

    first = min(effects, key=lambda each: RANKS[state(each)])
    fields = (field for each in effects for field in each.changes)
    known = known or replace(_NOTHING, rows=[row for each in fields for row in rows.of_change(each, rows.as_it_is)])
    notes = [known.why["message"]] if known.why else []
    for each in effects:
        subject = f"{each.kind} {each.name}: " if each.kind and not each.key else ""  # It has no card of its own.
        notes += (subject + note for note in each.notes)
    detail = f"cannot {first.action}" if first.refused else first.fate
    return replace(
        known, key=first.key, kind=first.kind, name=first.name, state=state(first), detail=detail, notes=notes
    )


def _agreed(found: Mapping[str, Node], rekeyed: Mapping[str, Node] | None = None) -> Mapping[str, Node]:
    """Mark as unknown what comes out differently when the snapshot's secrets have other digests."""

    def row(own: Row, others: Mapping[tuple[str, FieldPath], Row]) -> Row:
        other = others.get((own.sign, own.path), Row((), "", UNKNOWN))
        if own.text != other.text or holds_digest(own.text):
            own = own._replace(text=UNKNOWN)
        if own.why and (own.why != other.why or holds_digest(own.why)):
            last = own.why[-1]
            own = own._replace(why=[last | {"value": UNKNOWN, "inputs": [], "conditions": [], "doubt": UNKNOWN}])
        return own

    def node(own: Node, other: Node) -> Node:
        others = {(each.sign, each.path): each for each in other.rows}
        why = own.why if own.why == other.why else None
        return replace(own, rows=[row(each, others) for each in own.rows], why=why)

    return found if rekeyed is None else {key: node(each, rekeyed.get(key, _NOTHING)) for key, each in found.items()}
