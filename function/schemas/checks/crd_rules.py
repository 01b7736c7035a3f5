"""Whether the API server would take the CEL rules of a CRD's schema: their fields, their types and their cost."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from function.objects.fieldpath import FieldPath
from function.objects.values import Object, dig
from function.schemas.cel import declarations
from function.schemas.cel.evaluator import evaluate
from function.schemas.cel.jobs import Compilation
from function.schemas.cel.rules import field_steps, reads_old_self
from function.schemas.structure import RULES, subschemas
from function.schemas.violations import Violation, forbidden, required, unsupported

_REASONS = ("FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired")
_RULE_BUDGET, _SCHEMA_BUDGET = 10**7, 10**8
_ADVICE = (
    "try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are"
)


class _Site(NamedTuple):
    """A schema that may have rules."""

    schema: Object
    path: FieldPath
    times: int | None = 1
    """How often an object can have it. None if a list or a map above it has no limit."""
    has_past: bool = True


def violations(root: Object, path: FieldPath) -> Iterator[Violation]:
    jobs: list[tuple[FieldPath, Compilation, int]] = []
    for site in _sites(_Site(root | {"x-kubernetes-embedded-resource": True}, path)):
        for index, entry in enumerate(site.schema.get(RULES) or ()):
            at = (*site.path, RULES, index)
            if faults := list(_entry_faults(entry, site, at)):
                yield from faults
                continue
            most = declarations.LARGEST_REQUEST // (declarations.shortest(site.schema) + 1)
            for key, wanted, times in (("rule", "bool", site.times), ("messageExpression", "string", 1)):
                if entry.get(key):
                    job = Compilation(entry[key], site.schema, bool(entry.get("optionalOldSelf")), wanted)
                    jobs.append(((*at, key), job, most if times is None else times))
    total = 0
    for at, job, times in jobs:
        result = evaluate([job])[0]
        if result.kind == "error":
            yield Violation(at, job.text, f"compilation failed: {result.value}", "rule")
        elif result.kind == "value":
            total += (cost := result.value * times)
            if cost > _RULE_BUDGET:
                yield _too_costly(at, "rule cost", cost / _RULE_BUDGET)
    if total > _SCHEMA_BUDGET:
        yield _too_costly(path, "rule cost total for entire OpenAPIv3 schema", total / _SCHEMA_BUDGET)


def _too_costly(path: FieldPath, what: str, factor: float) -> Violation:
    size = "more than 100" if factor > 100 else f"{factor:.1f}"
    return forbidden(path, f"estimated {what} exceeds budget by factor of {size}x ({_ADVICE} declared)", "rule")


def _sites(site: _Site) -> Iterator[_Site]:
    yield site
    for steps, child in subschemas(site.schema):
        times, has_past = site.times, site.has_past
        if steps[0] != "properties":
            most = site.schema.get("maxItems" if steps[0] == "items" else "maxProperties")
            times = None if times is None or most is None else times * max(most, 0)
            has_past &= steps[0] != "items" or site.schema.get("x-kubernetes-list-type") == "map"
        yield from _sites(_Site(child or {}, (*site.path, *steps), times, has_past))


def _entry_faults(entry: Object, site: _Site, at: FieldPath) -> Iterator[Violation]:
    rule, message = (entry.get(key) or "" for key in ("rule", "message"))
    if not rule.strip():
        yield required((*at, "rule"), "rule is not specified")
    elif not declarations.type_name(site.schema):
        yield Violation((*at, "rule"), rule, "rules need a schema that has a type", "rule")
    elif "\n" in message.strip() or (message and not message.strip()):
        yield Violation((*at, "message"), message, "must be one line that is not empty")
    elif "\n" in rule.strip() and not message:
        yield required((*at, "message"), "message must be specified if rule contains line breaks")
    elif not reads_old_self(rule) and entry.get("optionalOldSelf") is not None:
        yield forbidden((*at, "optionalOldSelf"), "may not be set if oldSelf is not used in rule")
    elif reads_old_self(rule) and not site.has_past:
        why = "oldSelf cannot be used on the uncorrelatable portion of the schema, within a list that has no keys"
        yield Violation((*at, "rule"), rule, why, "rule")
    if entry.get("reason") not in (None, *_REASONS):
        yield unsupported((*at, "reason"), entry["reason"], _REASONS)
    if (path := entry.get("fieldPath")) and not _leads_somewhere(path, site.schema):
        yield Violation((*at, "fieldPath"), path, "must be a valid path")


def _leads_somewhere(path: str, schema: Any) -> bool:
    for key in field_steps(path):
        schema = dig(schema, "properties", key) if dig(schema, "properties") else dig(schema, "additionalProperties")
    return schema is not None and bool(re.fullmatch(r"(?:\.[^.\[\]]+|\['(?:[^'\\]|\\.)*'\])+", path))
