"""Whether an edited XRD still takes the XRs that the old one did, judged from the two schemas alone.

Comparing the schemas only says where to look. A change counts once there is an XR that the old schema takes, and that
the new one refuses or stores otherwise.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from function.checking.generating import scalars
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath, format_path
from function.objects.values import Object, dig
from function.schemas.catalogue import Catalogue, KindSchema
from function.schemas.structure import RULES, SchemaNode
from function.schemas.validation import admit
from function.schemas.xrd import MACHINERY, Xrd
from function.workspace.program_text import ProgramText

_NO_PROGRAM = ProgramText("", [], "")
_NO_LIMITS = ("description", "title", "example", "externalDocs", "default", "properties", "items")
_ANY_KEY = "key"
_LONGEST = 300  # Of a list or a string that is made up to exceed a new limit.


class Incompatibility(NamedTuple):
    message: str
    xr: Object | None
    """One that it concerns. None if a limit has changed, and no XR was found that shows it."""
    breaks: bool = True
    """False if that XR is still taken."""

    @property
    def notes(self) -> list[str]:
        return [self.message, *([f"for example: {json.dumps(self.xr, ensure_ascii=False)}"] if self.xr else ())]


def incompatibilities(old: Xrd, new: Xrd) -> Iterator[Incompatibility]:
    before, after = (Catalogue([(each.place, each.document)]) for each in (old, new))
    for version, kind in before.versions(old.group, old.kind).items():
        edited = after.find(kind.api_version, kind.kind)
        if kind.served and not (edited and edited.served):
            yield Incompatibility(
                f"the version {version} is no longer served", _xr(kind, ("spec",), _filled(kind.root.field("spec")))
            )
        elif kind.served and edited:
            yield from _Schemas(kind, edited).compare(kind.root.field("spec"), edited.root.field("spec"), ("spec",))
            gone = _fields(old, version, "status").keys() - _fields(new, version, "status").keys()
            yield from (
                Incompatibility(f"status.{name} is removed, and others may read it", None, False)
                for name in sorted(gone)
            )
    if old.claim_kind and not new.claim_kind:
        yield Incompatibility(f"the claim {old.claim_kind} is no longer offered", None)


class _Schemas(NamedTuple):
    old: KindSchema
    new: KindSchema

    def compare(self, old: SchemaNode | None, new: SchemaNode | None, path: FieldPath) -> Iterator[Incompatibility]:
        if not old or (new and old.keywords == new.keywords):
            return
        name = format_path(tuple(... if isinstance(step, int) else step for step in path))
        if not new:
            if found := self._refused(old, None, path):
                yield found._replace(message=f"{name} is removed")
            return
        if changed := [key for key in new.keywords if key not in _NO_LIMITS and not _same(old, new, key)]:
            if found := self._refused(old, new, path):
                yield found
                if old.types != new.types:
                    return
            elif doubtful := {RULES, "pattern", "format"}.intersection(changed):
                yield Incompatibility(f"{name} has another {min(doubtful)}, which may refuse more", None, False)
        if old.default != new.default and isinstance(path[-1], str):
            yield self._default(old, new, path, name)
        for key in old.properties:
            if path != ("spec",) or key not in MACHINERY:
                yield from self.compare(old.field(key), new.field(key), (*path, key))
        yield from self.compare(old.items, new.items, (*path, 0))
        yield from self.compare(old.others, new.others, (*path, _ANY_KEY))

    def _refused(self, old: SchemaNode, new: SchemaNode | None, path: FieldPath) -> Incompatibility | None:
        for value in _candidates(old, new, path):
            xr = _xr(self.old, path, value)
            if not admit(self.old, xr).violations:
                found = (each for each in admit(self.new, xr).violations if _is_at(each.path, path, whole=not new))
                if violation := next(found, None):
                    return Incompatibility(f"the new schema refuses {violation}", xr)
        return None

    def _default(self, old: SchemaNode, new: SchemaNode, path: FieldPath, name: str) -> Incompatibility:
        shown = ("none" if each is None else json.dumps(each) for each in (old.default, new.default))
        return Incompatibility(
            f"the default of {name} changes from {' to '.join(shown)}", _xr(self.old, path, ABSENT), False
        )


def _same(old: SchemaNode, new: SchemaNode, keyword: str) -> bool:
    is_schema = keyword == "additionalProperties" and old.others and new.others  # That is compared as a field.
    return bool(is_schema) or old.keywords.get(keyword) == new.keywords.get(keyword)


def _is_at(violated: FieldPath, path: FieldPath, *, whole: bool) -> bool:
    """Whether a violation is of a schema. A missing field or a repeated entry is named one level below that."""
    return violated[: len(path)] == path and (whole or len(violated) <= len(path) + 1)


def _candidates(old: SchemaNode, new: SchemaNode | None, path: FieldPath) -> Iterator[Any]:
    """Yield values that the old schema may take: the plainest, its extremes, and those just past the new limits."""
    limits = new.keywords if new else {}
    plainest = _filled(old, str(path[-1]))
    yield plainest
    if "array" in old.types and old.items:
        entries = _choices(old.items, "") or [_filled(old.items)]
        for length in (1, 2, min(int(limits.get("maxItems", 0)), _LONGEST) + 1):
            yield from ([entries[index % len(entries)] for index in range(length)], entries[:1] * length)
    elif isinstance(plainest, dict):
        fields = {key: node for key in old.properties if key not in MACHINERY and (node := old.field(key))}
        full = {key: _filled(node, key) for key, node in fields.items()}
        yield full
        for key, node in fields.items() if RULES in limits else ():
            yield from (
                rest | {key: value} for value in _choices(node, key) or [full[key]] for rest in (plainest, full)
            )
        if old.others:
            yield {
                f"{_ANY_KEY}{index}": _filled(old.others)
                for index in range(min(int(limits.get("maxProperties", 0)), _LONGEST) + 1)
            }
    else:
        yield from (*old.keywords.get("enum", ()), *_choices(old, str(path[-1])))
        for keyword, step in (("minimum", -1), ("maximum", 1)):
            yield from (limits[keyword] + step, limits[keyword]) if keyword in limits else ()
        for keyword, step in (("minLength", -1), ("maxLength", 1)):
            yield from ["a" * min(int(limits[keyword]) + step, _LONGEST)] if keyword in limits else ()
        yield from ("Any_Text 1", 1, 0.5)
    if old.nullable:
        yield None


def _choices(node: SchemaNode, name: str) -> list[Any]:
    is_scalar = node.types and not {"object", "array"}.intersection(node.types)
    return scalars.choices(node, name, (), _NO_PROGRAM, scalars.rules_of(node)) if is_scalar else []


def _filled(node: SchemaNode | None, name: str = "") -> Any:
    """Return the plainest value: of a map, only what is required."""
    if node is None:
        return {}
    if "array" in node.types:
        return [_filled(node.items, name)] * int(node.keywords.get("minItems", 0))
    if choices := _choices(node, name):
        return choices[0]
    return {key: _filled(node.field(key), key) for key in node.keywords.get("required", ()) if key not in node.defaults}


def _xr(kind: KindSchema, path: FieldPath, value: Any) -> Object:
    """Return the plainest XR that has a value at a path."""

    def holding(node: SchemaNode | None, rest: FieldPath) -> Any:
        if not rest or not node:
            return value
        if isinstance(step := rest[0], int):
            return [holding(node.items, rest[1:]), *_filled(node)[1:]]
        entries = _filled(node) | {step: holding(node.field(step), rest[1:])}
        return {key: each for key, each in entries.items() if each is not ABSENT}

    metadata = {"name": "demo"} | ({"namespace": "default"} if kind.namespaced else {})
    return {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata} | holding(kind.root, path)  # type: ignore[no-any-return]


def _fields(xrd: Xrd, version: str, part: str) -> Object:
    return dig(xrd.versions.get(version), "properties", part, "properties") or {}
