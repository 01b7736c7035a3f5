"""Runs every check on an object that is about to be stored, in the API server's order."""

from collections.abc import Iterator

from function.objects.diff import ABSENT
from function.objects.kubernetes import content
from function.objects.values import Object, dig, text_at, without
from function.schemas.catalogue import KindSchema
from function.schemas.checks import keywords, metadata, names
from function.schemas.native import bundle, immutable
from function.schemas.native import rules as native_rules
from function.schemas.violations import Unchecked, Violation

NAMELESS = Violation(("metadata", "name"), ABSENT, "Required value: name or generateName is required", "metadata")
_STOP_RULES = ("type", "required", "enum", "too-long", "format")  # A rule may count on its object having none of these.
_LONGEST_PREFIX = 58  # Of a generated name, which gets five more characters.


def findings(kind: KindSchema, obj: Object, old: Object | None, *, only_status: bool) -> list[Violation | Unchecked]:
    root, past = kind.root, ABSENT if old is None else old
    prefix = text_at(obj, "metadata", "generateName")
    if prefix and not dig(obj, "metadata", "name"):
        obj = obj | {"metadata": obj["metadata"] | {"name": f"{prefix[:_LONGEST_PREFIX]}xxxxx"}}
    if kind.is_native:
        return [] if only_status else _of_native(kind, obj, old)
    if only_status and obj.get("status") is None and dig(old, "status") is None:  # Nothing changes.
        return []
    found = keywords.violations(root, obj, past)
    if only_status:
        found = [finding for finding in found if finding.path[:1] == ("status",)]
        found += metadata.embedded_violations(root, obj, only_types=True)
    else:
        found += _beyond_schema(kind, obj, old)
    if (duplicates := list(keywords.duplicates(root, obj))) and not any(keywords.duplicates(root, past)):
        found += duplicates
    if not root.has_rules:
        return found
    if any(isinstance(finding, Violation) and finding.fault in _STOP_RULES for finding in found):
        return [*found, Unchecked((), "", "CEL runs only once the violations are mended")]
    from function.schemas.cel import rules  # Many schemas have none.

    return [*found, *rules.findings(root, obj, past)]


def _of_native(kind: KindSchema, obj: Object, old: Object | None) -> list[Violation | Unchecked]:
    """Check a built-in kind. `old` may be made up, so its faults may stay, and only a valid one is immutable."""
    obj = without(obj, "status")
    found = keywords.violations(kind.root, obj)
    is_well_typed = not any(isinstance(each, Violation) and each.fault == "type" for each in found)
    if found and old:
        found = keywords.violations(kind.root, obj, old)
    found += _beyond_schema(kind, obj, old)
    if is_well_typed:
        found += native_rules.violations(kind.kind, obj)
        changes = list(immutable.violations(kind.kind, obj, old)) if old else []
        if old and changes and not keywords.violations(kind.root, content(old)):
            found += changes
    return found


def _beyond_schema(kind: KindSchema, obj: Object, old: Object | None) -> Iterator[Violation]:
    own = obj.get("metadata", {})
    if not old or own is not old.get("metadata"):
        if kind.namespaced is False and isinstance(own, dict):  # The API server drops it.
            own = without(own, "namespace")
        if not dig(own, "name"):
            yield NAMELESS
        yield from metadata.violations(own, bundle.name_check(kind.kind) if kind.is_native else names.dns_subdomain)
    yield from metadata.embedded_violations(kind.root, obj)
