"""The API server's verdict on an object."""

from typing import NamedTuple

from function.objects.diff import ABSENT
from function.objects.values import Object
from function.schemas.catalogue import KindSchema
from function.schemas.checks import keywords
from function.schemas.shaping import defaulted, pruned
from function.schemas.violations import Unchecked, Violation


class Verdict(NamedTuple):
    value: Object
    """The object as it would be stored: pruned and defaulted."""
    violations: list[Violation]
    unchecked: list[Unchecked]


def admit(kind: KindSchema, obj: Object, old: Object | None = None) -> Verdict:
    """Judge a creation, or an update of `old`. Where the status is a subresource, the object's own is ignored."""
    if kind.has_status:
        obj = _with_status_of(old or {}, obj)
    return _judged(kind, obj, old)


def admit_status(kind: KindSchema, obj: Object, old: Object) -> Verdict:
    """Judge a write of the object's status to `old`."""
    return _judged(kind, _with_status_of(obj, old), old)


def validate(kind: KindSchema, obj: Object, old: Object | None = None) -> Verdict:
    """Judge an object that has been pruned and defaulted."""
    found = keywords.violations(kind.root, obj, ABSENT if old is None else old)
    return Verdict(obj, [*found, *keywords.duplicates(kind.root, obj)], [])


def _judged(kind: KindSchema, obj: Object, old: Object | None) -> Verdict:
    known, unknown = pruned(kind.root, obj)
    verdict = validate(kind, defaulted(kind.root, known), old and defaulted(kind.root, pruned(kind.root, old)[0]))
    return verdict._replace(violations=unknown + verdict.violations)


def _with_status_of(source: Object, obj: Object) -> Object:
    rest = {key: value for key, value in obj.items() if key != "status"}
    return rest | {"status": source["status"]} if "status" in source else rest
