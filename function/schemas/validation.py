"""The API server's verdict on an object."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from function.objects.diff import ABSENT
from function.objects.redaction import MASK, masked, scrubbed
from function.objects.values import Object, dig, text_at
from function.schemas import native
from function.schemas.applying import outcomes
from function.schemas.catalogue import KindSchema
from function.schemas.checks import keywords, metadata, names
from function.schemas.shaping import defaulted, pruned
from function.schemas.violations import Unchecked, Verdict, Violation

_Finding = Violation | Unchecked

_STOP_RULES = ("type", "required", "enum", "too-long", "format")  # A rule may count on its object having none of these.
_NAMELESS = Violation(("metadata", "name"), ABSENT, "name or generateName is required", "metadata")
_LONGEST_PREFIX = 58  # Of a generated name, which gets five more characters.


def admit(kind: KindSchema, obj: Object, old: Object | None = None) -> Verdict:
    """Judge a creation, or an update of `old`. Where the status is a subresource, the object's own is ignored."""
    return _admit(kind, obj, old and _stored(kind, old))


def _admit(kind: KindSchema, obj: Object, old: Object | None) -> Verdict:
    value, unknown = pruned(kind.root, _with_status_of({}, obj) if kind.has_status else obj)
    value = defaulted(kind.root, value)
    if kind.has_status:
        value = _with_status_of(old or {}, value)
    findings = [*unknown, *_findings(kind, value, old)]
    if "status" in kind.root.defaults:  # Whoever reads the object gets that default.
        value = defaulted(kind.root, value)
    return _verdict(obj, value, old, findings)


def admit_status(kind: KindSchema, obj: Object, old: Object) -> Verdict:
    """Judge a write of the object's status to `old`."""
    return _admit_status(kind, obj, _stored(kind, old))


def _admit_status(kind: KindSchema, obj: Object, old: Object) -> Verdict:
    value, unknown = pruned(kind.root, _with_status_of(obj, old))
    value = defaulted(kind.root, value)
    return _verdict(obj, value, old, [*unknown, *_findings(kind, value, old, only_status=True)])


def admit_applied(kind: KindSchema, desired: Object, observed: Object | None = None) -> Verdict:
    """Judge a composed resource, which Crossplane names if need be, and applies over what is there."""
    if observed and observed.get("apiVersion", kind.api_version) != kind.api_version:
        observed = None  # Only the cluster can convert it.
    verdict = _applied(_admit, kind, desired, observed) if observed else admit(kind, desired)
    return verdict._replace(violations=[found for found in verdict.violations if found != _NAMELESS])


def admit_xr_status(kind: KindSchema, desired: Object, observed: Object) -> Verdict:
    """Judge the status that a pipeline desires for an XR."""
    if desired.get("status") in (None, {}):
        return Verdict(observed, [], [])
    return _applied(_admit_status, kind, {"status": desired["status"]}, observed)


def _applied(judge: Callable[..., Verdict], kind: KindSchema, desired: Object, observed: Object) -> Verdict:
    """Only what is wrong in each possible outcome is a violation."""
    stored = _stored(kind, observed)
    first, *others = outcomes(desired, stored)
    verdict = judge(kind, first, stored)
    for other in others if verdict.violations else ():
        also = judge(kind, other, stored)
        if not also.violations:
            return also
        if not also.unchecked and (common := [found for found in verdict.violations if found in also.violations]):
            verdict = verdict._replace(violations=common)
    return verdict


def _stored(kind: KindSchema, obj: Object) -> Object:
    stored: Object = defaulted(kind.root, pruned(kind.root, obj)[0])
    return stored


def _with_status_of(source: Object, obj: Object) -> Object:
    rest = {key: value for key, value in obj.items() if key != "status"}
    return rest | {"status": source["status"]} if "status" in source else rest


def _findings(kind: KindSchema, obj: Object, old: Object | None, *, only_status: bool = False) -> list[_Finding]:
    root, past = kind.root, ABSENT if old is None else old
    prefix = text_at(obj, "metadata", "generateName")
    if prefix and not dig(obj, "metadata", "name"):
        obj = obj | {"metadata": obj["metadata"] | {"name": f"{prefix[:_LONGEST_PREFIX]}xxxxx"}}
    found = keywords.violations(root, obj, past)
    if only_status:
        found = [finding for finding in found if finding.path[:1] == ("status",)]
        found += metadata.embedded_violations(root, obj, only_types=True)
    else:
        found += _beyond_schema(kind, obj)
    if (duplicates := list(keywords.duplicates(root, obj))) and not any(keywords.duplicates(root, past)):
        found += duplicates
    if not root.has_rules:
        return found
    if any(isinstance(finding, Violation) and finding.fault in _STOP_RULES for finding in found):
        return [*found, Unchecked((), "", "CEL runs only once the violations are mended")]
    from function.schemas.cel import rules  # Many schemas have none.

    return [*found, *rules.findings(root, obj, past)]


def _beyond_schema(kind: KindSchema, obj: Object) -> Iterator[Violation]:
    own = obj.get("metadata", {})
    if kind.namespaced is False and isinstance(own, dict):  # The API server drops it.
        own = {key: value for key, value in own.items() if key != "namespace"}
    if not dig(own, "name"):
        yield _NAMELESS
    yield from metadata.violations(own, native.name_check(kind.kind) if kind.is_native else names.dns_subdomain)
    yield from metadata.embedded_violations(kind.root, obj)
    if kind.api_version == "v1" and kind.kind in ("ConfigMap", "Secret"):
        yield from native.data_violations(obj)


def _verdict(given: Object, value: Object, old: Object | None, findings: Iterable[_Finding]) -> Verdict:
    violations: list[Violation] = []
    unchecked: list[Unchecked] = []
    for found in findings:
        if isinstance(found, Unchecked):
            unchecked.append(found)
        else:
            violations.append(_discreet(found, given, old))  # Not `value`: pruning may take a Secret's kind.
    once = {(found.path, found.rule): found for found in violations}
    return Verdict(value, list(once.values()), unchecked)


def _discreet(violation: Violation, obj: Object, old: Object | None) -> Violation:
    """Show nothing of a Secret but its metadata: a misspelt `stringData` holds the same values."""
    shown, parent = masked(violation.value), obj
    for step in violation.path:
        is_secret = dig(parent, "kind") == "Secret" and step not in ("apiVersion", "kind", "metadata", "type")
        if shown is not ABSENT and (is_secret or step == "stringData"):
            shown = MASK
        parent = _entry(parent, step)
    rule = scrubbed(violation.rule, obj, old) if violation.fault in ("rule", "transition") else violation.rule
    return violation._replace(value=shown, rule=rule)


def _entry(value: Any, step: str | int) -> Any:
    if isinstance(step, str):
        return dig(value, step)
    return value[step] if isinstance(value, list) and step < len(value) else None
