"""Shows an adoption or a move as the one thing that it is, and suggests a move where one seems to be meant.

A move is a creation in one XR and a deletion in another, so this works on the plans of an XR and all nested in it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from function.call.annotations import MOVED_FROM
from function.common.wording import quoted
from function.compose.aliases import program_key
from function.compose.handover.records import Adoption, PreviousOwner, adoption_of
from function.objects import diff
from function.objects.fieldpath import FieldPath, leaves
from function.objects.identity import external_identity
from function.objects.kubernetes import KEY_ANNOTATION, Ref, annotation, controller_of, meta
from function.objects.policies import is_managed
from function.objects.redaction import masked
from function.objects.values import Object, dig
from function.simulator.changes import Change
from function.simulator.plans import ObjectPlan
from function.simulator.simulation import Simulation
from function.tools.plan.differences import ALIKE, MOST_COMPARED, likeness
from function.tools.plan.xr_traces import XrTraces


def show_handovers(plans: Mapping[Ref, ObjectPlan], old: XrTraces, end: Simulation) -> None:
    """Rewrite the plans' changes. `end` is the new side once providers have done their part."""
    created = [each for each in end.trace.changes if each.action == "create" and not each.refused and each.new]
    records = {each.ref: record for each in created if (record := adoption_of(each.new))}
    new = XrTraces(end) if records else old
    for change in created:
        record, resource = records.get(change.ref), end.objects.get(change.ref)
        if not record or not resource or not change.xr or change.xr not in plans:
            continue
        if record.source:
            _show_move(plans, old, new, change.xr, resource, _sources(record, created))
        else:
            _show_adoption(plans[change.xr], resource)
    _suggest_moves(plans, old, end)


def _show_adoption(plan: ObjectPlan, resource: Object) -> None:
    note = (
        f"it only observes until it has found {external_identity(resource)}; "
        "the XR's condition Adopted then says how that differs, which a snapshot cannot"
    )
    plan.changes = [
        replace(each, action="adopt", notes=[*each.notes, note])
        if each.action == "create" and each.key == _key(resource) and not each.refused
        else each
        for each in plan.changes
    ]


def _sources(record: Adoption, created: list[Change]) -> list[PreviousOwner]:
    """Return the objects that had the external resource before, back to the live one. Any other is a stand-in."""
    assert record.source
    before = next((adoption_of(each.new) for each in created if record.source.matches(each.new or {})), None)
    return [record.source, *(_sources(before, created) if before and before.source else ())]


def _show_move(
    plans: Mapping[Ref, ObjectPlan],
    old: XrTraces,
    new: XrTraces,
    xr: Ref,
    resource: Object,
    sources: list[PreviousOwner],
) -> None:
    source, key, plan = sources[-1], program_key(_key(resource), resource), plans[xr]
    lost = next(((ref, found) for ref in plans if (found := new.of(ref).gone.get(source.ref))), None)
    record = adoption_of(resource)
    if not lost or not record or record.stage != "done":
        plan.doubt(f"the move from {source.ref} does not finish", key, Ref.of(resource))
        return
    owner, deletion = lost
    before = old.of(owner).composed.get(deletion.key or "") or deletion.old or {}
    former = program_key(deletion.key or "", before)
    involved = {Ref.of(resource), *(each.ref for each in sources)}
    for each in {owner, xr}:
        plans[each].changes = [one for one in plans[each].changes if one.refused or one.ref not in involved]
    where = "" if owner == xr else f" of the {owner.kind}"
    note = f"from {quoted(former)} ({source.ref.full_kind}){where}; the external resource stays"
    applied = old.of(owner).applied.get(deletion.key or "", before), new.of(xr).applied.get(_key(resource), resource)
    fields = diff.diff(*(masked({"spec": each.get("spec")}) for each in applied))
    plan.changes.append(Change("move", key, Ref.of(resource), notes=[note], known_fields=fields))
    for ref in {owner, xr} if owner != xr else ():
        was, now = old.of(ref).last.pipeline, new.of(ref).last.pipeline
        other = new.of(xr if ref == owner else owner).xr or {}
        is_nested = dig(controller_of(old.of(ref).xr or {}), "uid") == meta(other, "uid")
        if is_nested and was and now and was.steps != now.steps:
            plans[ref].doubt(
                "its Composition changes too, and if that takes effect before its parent's, the move is a deletion or "
                "a second creation; apply the parent's Composition first"
            )


def _suggest_moves(plans: Mapping[Ref, ObjectPlan], old: XrTraces, end: Simulation) -> None:
    """Suggest moves to another XR or another group. `differences` has dealt with a mere change of key."""
    creations: defaultdict[str, dict[tuple[Ref, str], Change]] = defaultdict(dict)
    for xr, plan in plans.items():
        for each in plan.changes:
            if each.action == "create" and each.key and is_managed(each.new or {}):
                creations[each.ref.kind][xr, each.key] = each
    for xr, plan in plans.items() if creations else ():
        for index, change in enumerate(plan.changes):
            if change.action != "delete" or change.refused or not is_managed(change.old or {}):
                continue
            gone = _parameters(old.of(xr).applied.get(change.key or "") or change.old)
            for (other, key), twin in islice((alike := creations[change.ref.kind]).items(), MOST_COMPARED):
                advice = next(_advice(old, end, (xr, change), (other, twin)), None)
                if advice and likeness(gone, _parameters(twin.new)) >= ALIKE:
                    plan.changes[index] = replace(change, notes=[*change.notes, advice])
                    del alike[other, key]
                    break


def _advice(old: XrTraces, end: Simulation, gone: tuple[Ref, Change], come: tuple[Ref, Change]) -> Iterator[str]:
    (source, deletion), (target, creation) = gone, come
    was, now = program_key(deletion.key or "", deletion.old or {}), creation.key

    def say(where: str, item: str, value: str) -> str:
        looks = f"it looks like the new {quoted(now)}{where}"
        return f"{looks}; to keep it, give {item} the annotation {MOVED_FROM}: {quoted(value)}"

    if source == target and deletion.ref.group != creation.ref.group:
        yield say("", "that item", was)
    for key, nested in end.composed(source).items() if source != target else ():
        if Ref.of(nested) == target:
            yield say(f" of the {target.kind}", f"the item {quoted(program_key(key, nested))}", f"{was} as {now}")
    for key, nested in old.of(target).composed.items() if source != target else ():
        if Ref.of(nested) == source:
            yield say(f" of the {target.kind}", "that item", f"{program_key(key, nested)}/{was}")


def _parameters(resource: Object | None) -> set[tuple[FieldPath, object]]:
    return set(leaves(dig(resource, "spec", "forProvider")))


def _key(resource: Object) -> str:
    return annotation(resource, KEY_ANNOTATION)
