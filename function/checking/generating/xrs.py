"""Generates XRs that an XRD accepts, and edits of them."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import Any, TypeVar

from function.checking.generating import scalars
from function.checking.subject import Subject
from function.crossplane.composed import CLAIM_LABELS
from function.environment import sample_values
from function.environment.kubernetes_statuses import STAMPS
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath, format_path, leaves, walk
from function.objects.values import Object, dig, merged
from function.schemas.defaulting import defaulted
from function.schemas.structure import SchemaNode
from function.schemas.xrd import MACHINERY

T = TypeVar("T")

_FULLNESS = (0, 50, 100, 85, 25, 70, 95)  # The percentage of optional fields that one XR has.
_LENGTHS = (0, 1, 2, 2, 3, 1)
_MOST_ENTRIES = 20  # A higher maxItems stands for "no limit".
_REPAIRS = 12
_MOST_MENDED = 50  # Violations in one repair.
_TRIES = 20  # For the smallest XR, and for the fullest.
_ENOUGH_VALUES = 10_000  # Once an XR has so many, it gets nothing more that is optional.
_MOST_VALUES = 20_000  # That a field may demand. The API server stores little more.

Pair = tuple[Object, Object]
"""An XR, and the same after an edit."""


class Xrs:
    """The generator of one Composition's XRs. It gives None where it could not meet the XRD's rules."""

    def __init__(self, subject: Subject, deadline: float = math.inf) -> None:
        """After the deadline, an XR that the XRD refuses is no longer mended."""
        self.subject, self.deadline = subject, deadline
        self.refused = ""
        """Why the last XR could not be made."""
        self._choices: dict[FieldPath, list[Any]] = {}
        self._seen: defaultdict[FieldPath, list[Any]] = defaultdict(list)
        for example in subject.examples:
            for path, value in walk(example.get("spec"), ("spec",)):
                self.seen(path).append(value)

    def pair(self, random: Random | None, fullness: int | None = None) -> Pair | None:
        """Return an XR and an edit of it. With no source of randomness, each choice is the plainest."""
        builder = _XrBuilder(self, random, random.choice(_FULLNESS) if random and fullness is None else fullness or 0)
        examples = self.subject.examples
        if examples and not self.subject.kind:  # Nothing says what else a cluster would take.
            return (example := builder.pick(examples)), example
        is_varied = examples and fullness is None and builder.chance(35)
        xr = builder.varied(builder.pick(examples), 15) if is_varied else builder.fresh()
        return (xr, builder.varied(xr, 25) or xr) if xr else None

    def extreme(self, fullness: int) -> Pair | None:
        """Return the smallest XR for 0, and the fullest for 100."""
        sources = (Random(seed) for seed in range(_TRIES) if time.monotonic() < self.deadline)
        return self.pair(None, fullness) or next(filter(None, (self.pair(each, fullness) for each in sources)), None)

    def remade(self, xr: Object, path: FieldPath, random: Random) -> Object | None:
        """Return the XR with another value at the path."""
        return _XrBuilder(self, random, random.choice((100, 70))).remade(xr, path)

    def choices(self, node: SchemaNode, path: FieldPath, rules: str) -> list[Any]:
        general = _general(path)
        if general not in self._choices:
            name = next(step for step in reversed(general) if isinstance(step, str))
            self._choices[general] = scalars.choices(node, name, self._seen[general], self.subject.source, rules)
        return self._choices[general]

    def seen(self, path: FieldPath) -> list[Any]:
        return self._seen[_general(path)]

    @cached_property
    def blank(self) -> Object:
        """An XR with only what Crossplane and the API server give it."""
        subject, xrd = self.subject, self.subject.xrd
        assert subject.kind and xrd
        limit = dig(self._declared("metadata"), "name", "maxLength")
        metadata: Object = {"name": "demo"[: limit if isinstance(limit, int) else None]}
        metadata |= {"namespace": "default"} if subject.kind.namespaced else {}
        metadata |= {field: value for field, value in STAMPS.items() if subject.source.mentions(field)}
        xr = {"apiVersion": subject.xr_type[0], "kind": xrd.kind, "metadata": metadata, "spec": self._chosen_by()}
        if not xrd.claim_kind:
            return xr
        # An XRD that offers a claim is meant to be used through one, and programs count on what it brings.
        reference = {"apiVersion": xr["apiVersion"], "kind": xrd.claim_kind, "name": "demo", "namespace": "default"}
        labels = dict(zip(CLAIM_LABELS, ("demo", "default"), strict=True))
        is_read = any(map(subject.source.mentions, ("claimRef", "claim-name")))
        return merged(xr, {"metadata": {"labels": labels}, "spec": {"claimRef": reference}}) if is_read else xr

    def _chosen_by(self) -> Object:
        """Return what says which Composition an XR has, if the program reads that."""
        subject, pipeline = self.subject, self.subject.job.pipeline
        fields = {
            "compositionSelector": {"matchLabels": dig(pipeline.definition, "metadata", "labels") or {}},
            "compositionRevisionRef": {"name": f"{pipeline.name}-0a1b2c3"},
            "compositionUpdatePolicy": "Automatic",
        }
        read = {name: value for name, value in fields.items() if subject.source.mentions(name)}
        return {"crossplane": read} if read and not subject.is_legacy else read

    def fields(self, node: SchemaNode, path: FieldPath) -> list[str]:
        """Return the fields to vary. Of Crossplane's own, that is only the one that users set and programs read."""
        if path != ("spec",):
            return list(node.properties)
        secret = "writeConnectionSecretToRef"
        is_read = self.subject.source.mentions(f"spec.{secret}") or self.subject.source.mentions(f"spec?.{secret}")
        is_varied = is_read or secret in self._declared("spec")
        return [key for key in node.properties if key not in MACHINERY or (key == secret and is_varied)]

    def _declared(self, part: str) -> Object:
        """Return the fields of `metadata` or `spec` that the XRD's author wrote."""
        versions, version = self.subject.xrd and self.subject.xrd.versions, self.subject.xr_type[0].rpartition("/")[2]
        return dig(versions, version, "properties", part, "properties") or {}


class _XrBuilder:
    """Makes one XR, and its edit."""

    def __init__(self, xrs: Xrs, random: Random | None, fullness: int) -> None:
        self._xrs, self._subject, self._random, self._fullness = xrs, xrs.subject, random, fullness
        self._made = 0

    @property
    def _root(self) -> SchemaNode:
        assert self._subject.kind
        return self._subject.kind.root

    def pick(self, values: Sequence[T]) -> T:
        return self._random.choice(values) if self._random else values[0]

    def chance(self, percent: int) -> bool:
        return self._made < _ENOUGH_VALUES and self.pick(range(100)) >= 100 - percent

    def fresh(self) -> Object | None:
        spec = self._subject.spec
        assert spec
        if spec.once(_least_size) > _MOST_VALUES:
            self._xrs.refused = f"{format_path(_largest(spec, ('spec',)))} demands more than {_MOST_VALUES:,} values"
            return None
        metadata: Object = {}
        for field in ("labels", "annotations"):
            for reads in self._subject.source.read("oxr", "metadata", field):
                for key in reads.keys:
                    if key.isprintable() and "crossplane.io/" not in key and self.chance(self._fullness):
                        compared = [each for each in self._subject.source.compared_with(key) if isinstance(each, str)]
                        metadata.setdefault(field, {})[key] = self.pick([*filter(None, compared), "alpha"])
        return self.accepted(merged(self._xrs.blank, {"metadata": metadata, "spec": self._value(spec, ("spec",), "")}))

    def varied(self, xr: Object, percent: int) -> Object | None:
        spec = self._subject.spec
        assert spec
        return self.accepted(xr | {"spec": self._vary(spec, xr.get("spec") or {}, ("spec",), percent)})

    def remade(self, xr: Object, path: FieldPath) -> Object | None:
        made = self._mended(self._root, xr, path, (), "")
        return None if any(value is ABSENT for _, value in leaves(made)) else self.accepted(made)

    def accepted(self, xr: Object) -> Object | None:
        """Make each refused part again until the XRD has nothing against it."""
        for _ in range(_REPAIRS):
            if not (violations := self._subject.verdict(xr).violations):
                return xr
            self._xrs.refused = str(violations[0])
            if time.monotonic() > self._xrs.deadline or self._made > 2 * _MOST_VALUES:
                break
            for found in violations[:_MOST_MENDED]:
                self._fullness = self.pick((50, 20, 80))
                xr = self._mended(self._root, xr, found.path or ("spec",), (), "")
        return None

    def _mended(self, node: SchemaNode, value: Any, rest: FieldPath, path: FieldPath, rules: str) -> Any:
        if path[:1] == ("metadata",) or rest == ("metadata", "name"):
            return value
        if not rest or not isinstance(value, dict | list):
            is_large = isinstance(value, dict) and len(value) > 3
            return (
                self._vary(node, value, path, 35) if is_large or path == ("spec",) else self._value(node, path, rules)
            )
        step = rest[0]
        if isinstance(value, list) and isinstance(step, int) and step < len(value) and node.items:
            entry = self._mended(node.items, value[step], rest[1:], (*path, step), rules)
            return [*value[:step], entry, *value[step + 1 :]]
        if isinstance(value, dict) and isinstance(step, str) and (child := node.field(step)):
            inner = scalars.rules_of(node, step)
            return value | {step: self._mended(child, value.get(step), rest[1:], (*path, step), inner)}
        return self._value(node, path, rules)

    def _vary(self, node: SchemaNode, value: Any, path: FieldPath, percent: int) -> Any:
        if isinstance(value, list) and node.items:
            return [self._vary(node.items, each, (*path, index), percent) for index, each in enumerate(value)]
        if not isinstance(value, dict):
            return value
        result = dict(value)
        for key in self._xrs.fields(node, path):
            child = node.field(key)
            assert child
            if not self.chance(percent):
                result |= {key: self._vary(child, value[key], (*path, key), percent)} if key in value else {}
            elif key in value and key not in node.keywords.get("required", ()) and self.chance(50):
                del result[key]
            elif (made := self._value(child, (*path, key), scalars.rules_of(node, key))) is not ABSENT:
                result[key] = made
        return result

    def _value(self, node: SchemaNode, path: FieldPath, rules: str) -> Any:
        rules = f"{rules}\n{scalars.rules_of(node)}"
        self._made += 1
        if node.once(_least_size) > _MOST_VALUES:
            return ABSENT
        if node.nullable and self._fullness < 100 and self.chance(10):
            return None
        if "array" in node.types:
            return self._list(node, path, rules)
        if "object" in node.types or node.properties or (not node.types and node.keeps_unknown):
            return self._map(node, path)
        choices = self._xrs.choices(node, path, rules)
        if not choices:
            return ABSENT
        # The entries of a list differ, unless the list asks for a repeat.
        offset = next((step for step in reversed(path) if isinstance(step, int)), 0)
        value = choices[(self.pick(range(len(choices))) + offset) % len(choices)]
        return value if offset < max(len(choices), 3) else scalars.spare(node, value, offset)

    def _map(self, node: SchemaNode, path: FieldPath) -> Any:
        get = node.keywords.get
        if not node.properties and not node.others:  # Only the author's own examples say what belongs here.
            known = [each for each in (*self._xrs.seen(path), node.default) if each is not None]
            return self.pick(known or [{}])
        required = set(get("required", ()))
        for keyword in ("oneOf", "anyOf"):
            required.update(dig(self.pick(get(keyword) or [None]), "required") or ())
        result = {}
        for key in self._xrs.fields(node, path):
            if (child := node.field(key)) and (key in required or self.chance(self._fullness)):
                result[key] = self._value(child, (*path, key), scalars.rules_of(node, key))
        if node.others:
            shown = [key for each in self._xrs.seen(path) if isinstance(each, dict) for key in each]
            named = [key for each in self._subject.source.read("oxr", *map(str, path)) for key in each.keys]
            names = list(dict.fromkeys([*shown, *(key for key in named if key.isprintable()), *sample_values.PLAIN]))
            first = self.pick(range(len(names)))
            for index in range(self._length(path, get("minProperties", 0), get("maxProperties"))):
                name = names[(first + index) % len(names)] + (str(index) if index >= len(names) else "")
                result[name] = self._value(node.others, (*path, index), "")
        return {key: value for key, value in result.items() if value is not ABSENT}

    def _list(self, node: SchemaNode, path: FieldPath, rules: str) -> list[Any]:
        get, items = node.keywords.get, node.items
        if not items:
            return []
        length, entries = self._length(path, get("minItems", 0), get("maxItems")), []
        known: set[str] = set()
        may_repeat = node.list_type == "atomic" and not get("uniqueItems")
        for index in range(3 * length):
            entry = self._value(items, (*path, index), rules if "all(" in rules else "")
            if entry is not ABSENT and not (marks := _marks(node, items, entry)) & known:
                known |= marks
                entries.append(entry)
            if len(entries) == length or index - len(entries) > 2 * _MOST_ENTRIES:
                break
        if not entries or not may_repeat:
            return entries
        has_repeat = len(entries) < get("maxItems", 99) and self._fullness < 100 and self.chance(12)
        return entries + entries[:1] * max(int(get("minItems", 0)) - len(entries), has_repeat)

    def _length(self, path: FieldPath, least: float, most: float | None) -> int:
        if self._made >= _ENOUGH_VALUES:
            return int(least)
        if self._fullness == 100:
            wanted = self.pick((2, 3))
        else:
            longest = int(most) if most and most <= _MOST_ENTRIES else self.pick((4, 7))
            wanted = self.pick((*_LENGTHS, longest))
        if depth := sum(isinstance(step, int) for step in path):  # The lengths of lists in lists multiply.
            wanted = min(wanted, 3 if depth == 1 else 2)
        return int(max(least, wanted if most is None else min(wanted, most)))


def _demanded(node: SchemaNode) -> list[tuple[str | int, SchemaNode, float]]:
    """Return what a value must hold: each part's step and schema, and how many of it."""
    get = node.keywords.get
    parts = [(key, node.field(key), 1) for key in get("required", ())]
    parts += [(0, node.items, get("minItems", 0)), (0, node.others, get("minProperties", 0))]
    return [(step, child, count) for step, child, count in parts if child and count > 0]


def _least_size(node: SchemaNode) -> float:
    """Return how many values the smallest instance has. A long string counts as one for every 50 characters."""
    own: float = 1 + node.keywords.get("minLength", 0) // 50
    return own + sum(count * float(child.once(_least_size)) for _, child, count in _demanded(node))


def _largest(node: SchemaNode, path: FieldPath) -> FieldPath:
    """Return the innermost field that is too large by itself."""
    inner = (
        _largest(child, (*path, step)) for step, child, _ in _demanded(node) if child.once(_least_size) > _MOST_VALUES
    )
    return next(inner, path)


def _marks(node: SchemaNode, items: SchemaNode, entry: Any) -> set[str]:
    """Return what must differ between a list's entries for a person to see them as different."""
    marks = {node.identity(defaulted(items, entry))}
    return marks | {f"{key}={entry[key]}" for key in ("name", "id", "key") if isinstance(entry, dict) and key in entry}


def _general(path: FieldPath) -> FieldPath:
    return tuple(0 if isinstance(step, int) else step for step in path)
