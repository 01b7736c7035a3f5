"""What the API server stores or refuses when an object is applied, updated or read.

The functions are pure, and their results share values with their arguments, so nothing may be changed in place. Names,
uids, generations and times are the caller's to set. `live` is the stored object, as `read` or a write returned it.
"""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from function.common.wording import listed, quoted
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath
from function.objects.values import Object, dig, without
from function.schemas import field_sets, managed_fields, merging
from function.schemas.catalogue import Catalogue, KindSchema, native_home
from function.schemas.defaulting import defaulted, pruned, with_decoded_metadata
from function.schemas.field_sets import FieldSet, difference, union
from function.schemas.managed_fields import Manager
from function.schemas.merge_types import InferredType, MergeType, fields_of
from function.schemas.native.decoding import completed, decoded
from function.schemas.structure import RESOURCE_FIELDS, SchemaNode
from function.schemas.violations import Unchecked, Verdict, Violation, redacted, verdict_of

_SET_BY_SERVER = ("name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "selfLink")
_UNOWNABLE: FieldSet = {
    "f:apiVersion": {},
    "f:kind": {},
    "f:metadata": field_sets.as_member({f"f:{name}": {} for name in (*_SET_BY_SERVER, "managedFields")}),
}
_NEVER_COMPOSED = ("crossplane.io/external-create-", "upjet.crossplane.io/", "deployment.kubernetes.io/")
_EMPTIED = "the apply removes all of its entries, which leaves null"


def read(kind: KindSchema, stored: Object) -> Object:
    """Return a stored object as a client gets it: in this version, pruned and defaulted by today's schema."""
    return _stored(kind, stored | {"apiVersion": kind.api_version}, None)[0]


def not_served(catalogue: Catalogue, api_version: str, kind: str) -> Violation | None:
    """Say why the API server has no URL for a type. A kind of which nothing is known may well be served."""
    group, _, version = api_version.rpartition("/")
    versions = catalogue.versions(group, kind)
    served = [each for each, found in versions.items() if found.served]
    if version not in served and any(not found.from_openapi for found in versions.values()):
        advice = f"{kind} has {listed(served) or 'no version'}"
    elif catalogue.find_or_native(api_version, kind) or not (advice := native_home(api_version, kind)):
        return None
    return Violation(("apiVersion",), ABSENT, f"{api_version} {kind} is not served; {advice}", "not-served")


def apply(
    kind: KindSchema,
    applied: Object,
    live: Object | None,
    manager: str,
    *,
    subresource: str = "",
    force: bool = True,
    validate: bool = True,
) -> Verdict:
    """Server-side apply: merge the fields, take them from their owners, and remove those no longer applied."""
    faults: list[Violation] = []
    type_ = _merge_type(kind, live, applied)
    claimed = _claimed(kind, type_, applied, subresource, faults)
    faults = faults if validate else []
    applied = _with_written(kind, {}, applied, subresource)
    value = merging.merged(type_, live, applied) if live else applied
    if live and value is live and not faults and _is_repeated(kind, live, claimed, manager, subresource):
        return Verdict(value, [], [])

    us = Manager(manager, "Apply", subresource, claimed, kind.api_version)
    owners = _owners(kind, type_, live, subresource) if live else []
    others = [each for each in owners if each.identity != us.identity]
    last = next((each.fields for each in owners if each.identity == us.identity), {})
    emptied: list[FieldPath] = []
    if last != claimed and difference(last, claimed):
        owned = reduce(union, (each.fields for each in others), union(claimed, _UNOWNABLE))
        value, emptied = merging.released(type_, value, last, owned)
    conflicts: list[Violation] = []
    if others:
        changed, removed = _changes(type_, live, value)
        conflicts = [] if force else list(_conflicts(others, changed))
        others = _dispossessed(others, changed, removed)
    owners = sorted([us, *others], key=lambda each: each.name)

    value = _defaulted(kind, with_decoded_metadata(value, live), live)
    findings = [*faults, *conflicts, *(_findings(kind, value, live, subresource) if validate else ())]
    findings = [_explained(found, emptied) for found in findings]
    if validate and not kind.is_known:
        findings += (Unchecked(path, "", f"{_EMPTIED}, and few schemas allow that") for path in emptied)
    value, unknown = _stored(kind, value, live)
    refused = {found.path for found in faults}
    verdict = verdict_of(applied, _unless_same(managed_fields.with_managers(value, owners), live), live, findings)
    return verdict._replace(
        is_malformed=bool(faults or conflicts) or _cannot_be_decoded(kind, verdict),
        dropped=redacted((found for found in unknown if found.path not in refused), applied, live),
        undecided=_undecided(kind, live, applied, subresource) if live else (),
    )


def update(
    kind: KindSchema, obj: Object, live: Object | None, manager: str, *, subresource: str = "", validate: bool = True
) -> Verdict:
    """Create an object or replace it, as a patch does too. The manager comes to own whatever it changes."""
    value, unknown = _stored(kind, _with_written(kind, live or {}, obj, subresource), live)
    findings = _findings(kind, _as_validated(kind, value, live), live, subresource) if validate else []
    if not live or managed_fields.is_tracked(live):  # An object that has no managers gets none until it is applied.
        type_ = _merge_type(kind, live, None)
        changed, removed = _changes(type_, live or {}, _as_validated(kind, value, live))
        us = Manager(manager, "Update", subresource, changed, kind.api_version)
        source = value if managed_fields.is_tracked(value) or not live else live
        owners = {each.identity: each for each in _dispossessed(managed_fields.managers(source), changed, removed)}
        if changed:
            owners[us.identity] = us._replace(fields=union(owners.get(us.identity, us).fields, changed))
        value = managed_fields.with_managers(value, owners.values())
    verdict = verdict_of(obj, _unless_same(value, live), live, findings)
    return verdict._replace(dropped=redacted(unknown, obj, live), is_malformed=_cannot_be_decoded(kind, verdict))


def assume_applied(kind: KindSchema, live: Object, applied: Object, manager: str, *, subresource: str = "") -> Object:
    """Record that a manager applied these fields of an object. If it has no managers, someone else set the rest."""
    type_ = _merge_type(kind, live, None)
    us = Manager(manager, "Apply", subresource, _claimed(kind, type_, applied, subresource, []), kind.api_version)
    if managed_fields.is_tracked(live):
        others = [each for each in managed_fields.managers(live) if each.identity != us.identity]
    else:
        rest = difference(_changes(type_, {}, live)[0], merging.with_declared(type_, us.fields))
        others = [Manager("unknown", "Update", "", rest, kind.api_version)]
    return managed_fields.with_managers(live, [us, *others])


def _is_repeated(kind: KindSchema, live: Object, claimed: FieldSet, manager: str, subresource: str) -> bool:
    """Whether an apply that changes no value leaves the managers as they are too, and needs no validation."""
    is_same = claimed == managed_fields.applied_fields(live, manager, subresource)
    return is_same and bool(claimed or managed_fields.is_tracked(live)) and not kind.root.once(_may_be_invalid)


def _may_be_invalid(root: SchemaNode) -> bool:
    """Whether a stored object may be invalid: a write of its status does not check the resources in that."""
    return "x-kubernetes-embedded-resource" in str(root.properties.get("status"))


def _merge_type(kind: KindSchema, live: Object | None, applied: Object | None) -> MergeType:
    if kind.is_known:
        return kind.root.once(MergeType)
    return InferredType(managed_fields.all_owned(live) if live else [], applied, is_resource=True)


def _claimed(
    kind: KindSchema, type_: MergeType, applied: Object, subresource: str, faults: list[Violation]
) -> FieldSet:
    fields = difference(fields_of(type_, applied, faults) or {}, _UNOWNABLE)
    if subresource:
        return {step: below for step, below in fields.items() if step == "f:status"}
    return without(fields, "f:status") if kind.has_status else fields


def _with_written(kind: KindSchema, rest: Object, obj: Object, subresource: str) -> Object:
    """Return the part of `obj` that a write sets, with the other part from `rest`."""
    if not subresource and not kind.has_status:
        return obj
    body, status = (rest, obj) if subresource else (obj, rest)
    return without(body, "status") | ({"status": status["status"]} if "status" in status else {})


def _as_validated(kind: KindSchema, value: Object, live: Object | None) -> Object:
    """Leave out a new object's status, which gets its default only when it is read."""
    return value if live else _with_written(kind, {}, value, "")


def _stored(kind: KindSchema, obj: Object, live: Object | None) -> tuple[Object, list[Violation]]:
    value, unknown = pruned(kind.root, decoded(kind.root, obj, live) if kind.is_native else obj, live)
    return _defaulted(kind, value, live), unknown


def _defaulted(kind: KindSchema, obj: Object, live: Object | None) -> Object:
    if kind.is_native:
        return completed(kind.kind, defaulted(kind.root, decoded(kind.root, obj, live), live), live)
    return defaulted(kind.root, obj, live) if kind.is_known else obj


def _cannot_be_decoded(kind: KindSchema, verdict: Verdict) -> bool:
    return kind.is_native and any(found.fault == "type" for found in verdict.violations)


def _unless_same(value: Object, live: Object | None) -> Object:
    return live if live and merging.identical(value, live) else value


def _findings(kind: KindSchema, value: Object, live: Object | None, subresource: str) -> list[Violation | Unchecked]:
    from function.schemas.checks.objects import findings  # A tool that validates nothing does not load the validator.

    return findings(kind, value, live, only_status=bool(subresource))


def _owners(kind: KindSchema, type_: MergeType, live: Object, subresource: str) -> list[Manager]:
    if owners := managed_fields.managers(live):
        return [each._replace(fields=merging.fitted(type_, each.fields)) for each in owners]
    fields = _changes(type_, {}, _with_written(kind, {}, live, subresource))[0]
    return [Manager("before-first-apply", "Update", subresource, fields, kind.api_version)]


def _changes(type_: MergeType, old: Object | None, new: Object) -> tuple[FieldSet, FieldSet]:
    changed, removed = merging.compared(type_, old, new)
    return difference(changed or {}, _UNOWNABLE), removed or {}


def _dispossessed(owners: list[Manager], changed: FieldSet, removed: FieldSet) -> list[Manager]:
    lost = union(changed, removed)
    return [each._replace(fields=difference(each.fields, lost)) for each in owners]


def _conflicts(owners: list[Manager], changed: FieldSet) -> Iterator[Violation]:
    for each in owners:
        for path in field_sets.members(field_sets.intersection(each.fields, changed)):
            yield Violation(path, ABSENT, f"conflict with {quoted(each.name)}", "conflict")


def _explained(found: Violation | Unchecked, emptied: list[FieldPath]) -> Violation | Unchecked:
    if isinstance(found, Violation) and found.value is None and found.path in emptied:
        return found._replace(rule=f"{found.rule}; {_EMPTIED}, so leave the field out when it is empty")
    return found


def _undecided(kind: KindSchema, live: Object, applied: Object, subresource: str) -> list[FieldPath]:
    """Return the fields that may go or stay: with no managers, nothing tells if they were applied before."""
    if managed_fields.is_tracked(live):
        return []
    body = without(_with_written(kind, {}, live, subresource), *RESOURCE_FIELDS)
    paths = list(_missing(kind.root, body, _stored(kind, applied, None)[0], applied, ()))
    for part in () if subresource else ("labels", "annotations"):
        given = dig(applied, "metadata", part)
        found = _missing(None, dig(live, "metadata", part), given, given, ("metadata", part))
        paths += (path for path in found if not str(path[-1]).startswith(_NEVER_COMPOSED))
    return paths


def _missing(node: SchemaNode | None, live: Any, anew: Any, applied: Any, path: FieldPath) -> Iterator[FieldPath]:
    """Yield the live fields that are not applied. `anew` is `applied` with its defaults, which stay either way."""
    if isinstance(live, dict):
        given, made = (each if isinstance(each, dict) else {} for each in (applied, anew))
        for key, entry in live.items():
            if key in given:
                yield from _missing(node and node.field(key), entry, made.get(key), given[key], (*path, key))
            elif entry != made.get(key):
                yield (*path, key)
    elif node and node.list_type != "atomic" and all(isinstance(each, list) for each in (live, anew, applied)):
        type_ = node.once(MergeType)
        pairs = {type_.step(item): (made, item) for made, item in zip(anew, applied, strict=False)}
        for index, item in enumerate(live):
            if pair := pairs.get(type_.step(item)):
                yield from _missing(node.items, item, *pair, (*path, index))
            else:
                yield (*path, index)
