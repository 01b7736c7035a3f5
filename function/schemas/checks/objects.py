"""Runs every check on an object that is about to be stored, in the API server's order."""

from collections.abc import Iterator

from function.objects.diff import ABSENT
from function.objects.values import Object, dig, text_at
from function.schemas import native
from function.schemas.catalogue import KindSchema
from function.schemas.checks import keywords, metadata, names
from function.schemas.violations import Unchecked, Violation

NAMELESS = Violation(("metadata", "name"), ABSENT, "Required value: name or generateName is required", "metadata")
_STOP_RULES = ("type", "required", "enum", "too-long", "format")  # A rule may count on its object having none of these.
_LONGEST_PREFIX = 58  # Of a generated name, which gets five more characters.


def findings(kind: KindSchema, obj: Object, old: Object | None, *, only_status: bool) -> list[Violation | Unchecked]:
    root, past = kind.root, ABSENT if old is None else old
    prefix = text_at(obj, "metadata", "generateName")
    if prefix and not dig(obj, "metadata", "name"):
        obj = obj | {"metadata": obj["metadata"] | {"name": f"{prefix[:_LONGEST_PREFIX]}xxxxx"}}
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


def _beyond_schema(kind: KindSchema, obj: Object, old: Object | None) -> Iterator[Violation]:
    own = obj.get("metadata", {})
    if not old or own is not old.get("metadata"):
        if kind.namespaced is False and isinstance(own, dict):  # The API server drops it.
            own = {key: value for key, value in own.items() if key != "namespace"}
        if not dig(own, "name"):
            yield NAMELESS
        yield from metadata.violations(own, native.name_check(kind.kind) if kind.is_native else names.dns_subdomain)
    yield from metadata.embedded_violations(kind.root, obj)
    if kind.api_version == "v1" and kind.kind in ("ConfigMap", "Secret"):
        yield from native.data_violations(obj)
