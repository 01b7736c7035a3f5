"""XRs that the XRD accepts, and edits of them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeVar

from hypothesis import strategies as st

from function.checking.generating import scalars
from function.checking.subject import Subject
from function.crossplane.composed import CLAIM_LABELS
from function.environment import sample_values
from function.environment.kubernetes_statuses import STAMPS
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath, leaves
from function.objects.values import Object, dig, merged
from function.schemas.defaulting import defaulted
from function.schemas.structure import SchemaNode
from function.schemas.violations import Violation
from function.schemas.xrd import MACHINERY

T = TypeVar("T")

_FULLNESS = (0, 50, 100, 85, 25, 70, 95)  # The percentage of optional fields that one XR has.
_LENGTHS = (0, 1, 2, 2, 3, 1)
_MOST_ENTRIES = 20  # A higher maxItems stands for "no limit".
_REPAIRS = 12
_PERCENT = st.integers(0, 99)


class Xrs:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.refused: Violation | None = None
        """Why the XRD refused the last XR that could not be mended."""
        self._choices: dict[FieldPath, list[Any]] = {}
        self._seen: defaultdict[FieldPath, list[Any]] = defaultdict(list)
        for example in subject.examples:
            self._note(example.get("spec"), ("spec",))

    def pairs(self, fullness: int | None = None) -> st.SearchStrategy[tuple[Object, Object] | None]:
        """Each is an XR and the same after an edit, or None where the XRD's rules could not be met."""

        @st.composite
        def pair(draw: st.DrawFn) -> tuple[Object, Object] | None:
            maker = _Maker(self, draw, draw(st.sampled_from(_FULLNESS)) if fullness is None else fullness)
            if examples := self.subject.examples:
                if not self.subject.kind:  # Nothing says what else a cluster would take.
                    return (example := maker.pick(examples)), example
                if fullness is None and maker.chance(35):
                    xr = maker.varied(maker.pick(examples), 15)
                    return (xr, maker.varied(xr, 25) or xr) if xr else None
            xr = maker.accepted(maker.fresh())
            return (xr, maker.varied(xr, 25) or xr) if xr else None

        return pair()

    def remade(self, xr: Object, path: FieldPath) -> st.SearchStrategy[Object | None]:
        """Each is the XR with another value at the path, or None where the XRD's rules could not be met."""

        @st.composite
        def one(draw: st.DrawFn) -> Object | None:
            return _Maker(self, draw, draw(st.sampled_from((100, 70)))).remade(xr, path)

        return one()

    def choices(self, node: SchemaNode, path: FieldPath, rules: str) -> list[Any]:
        general = general_path(path)
        if general not in self._choices:
            name = next(step for step in reversed(general) if isinstance(step, str))
            self._choices[general] = scalars.choices(node, name, self._seen[general], self.subject.source, rules)
        return self._choices[general]

    def seen(self, path: FieldPath) -> list[Any]:
        return self._seen[general_path(path)]

    @cached_property
    def blank(self) -> Object:
        """An XR with only what Crossplane and the API server give it."""
        subject, xrd = self.subject, self.subject.xrd
        assert subject.kind and xrd
        name = dig(xrd.versions[subject.xr_type[0].rpartition("/")[2]], "properties", "metadata", "properties", "name")
        limit = name.get("maxLength") if isinstance(name, dict) else None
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
        return {"crossplane": read} if read and subject.xrd and not subject.xrd.legacy else read

    def fields(self, node: SchemaNode, path: FieldPath) -> list[str]:
        """Of Crossplane's own fields, only the one that users set and programs read is varied."""
        if path != ("spec",):
            return list(node.properties)
        own = dig(self.subject.xrd and self.subject.xrd.versions, self.subject.xr_type[0].rpartition("/")[2])
        declared = dig(own, "properties", "spec", "properties") or {}
        secret = "writeConnectionSecretToRef"
        is_read = self.subject.source.mentions(f"spec.{secret}") or self.subject.source.mentions(f"spec?.{secret}")
        return [
            key for key in node.properties if key not in MACHINERY or (key == secret and (is_read or key in declared))
        ]

    def _note(self, value: Any, path: FieldPath) -> None:
        self._seen[general_path(path)].append(value)
        for step, entry in (
            value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ())
        ):
            self._note(entry, (*path, step))


class _Maker:
    def __init__(self, xrs: Xrs, draw: st.DrawFn, fullness: int) -> None:
        self._xrs, self._draw, self._fullness = xrs, draw, fullness
        self._subject = xrs.subject

    @property
    def _root(self) -> SchemaNode:
        assert self._subject.kind
        return self._subject.kind.root

    def pick(self, values: Sequence[T]) -> T:
        return values[self._draw(st.integers(0, len(values) - 1))] if len(values) > 1 else values[0]

    def chance(self, percent: int) -> bool:
        return percent >= 100 or (percent > 0 and self._draw(_PERCENT) >= 100 - percent)

    def fresh(self) -> Object:
        metadata: Object = {}
        for field in ("labels", "annotations"):
            for reads in self._subject.source.read("oxr", "metadata", field):
                for key in reads.keys:
                    if key.isprintable() and "crossplane.io/" not in key and self.chance(self._fullness):
                        compared = [each for each in self._subject.source.compared_with(key) if isinstance(each, str)]
                        metadata.setdefault(field, {})[key] = self.pick([*filter(None, compared), "alpha"])
        spec = self._root.field("spec")
        assert spec
        made: Object = merged(self._xrs.blank, {"metadata": metadata, "spec": self._value(spec, ("spec",), "")})
        return made

    def varied(self, xr: Object, percent: int) -> Object | None:
        spec = self._root.field("spec")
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
            self._xrs.refused = violations[0]
            for found in violations:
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
                result[names[(first + index) % len(names)]] = self._value(node.others, (*path, index), "")
        return {key: value for key, value in result.items() if value is not ABSENT}

    def _list(self, node: SchemaNode, path: FieldPath, rules: str) -> list[Any]:
        get, items = node.keywords.get, node.items
        if not items:
            return []
        length, entries = self._length(path, get("minItems", 0), get("maxItems")), []
        known: set[str] = set()
        for index in range(3 * length):
            entry = self._value(items, (*path, index), rules if "all(" in rules else "")
            if entry is not ABSENT and not (marks := _marks(node, items, entry)) & known:
                known |= marks
                entries.append(entry)
            if len(entries) == length:
                break
        may_repeat = node.list_type == "atomic" and not get("uniqueItems") and len(entries) < get("maxItems", 99)
        return (
            [*entries, entries[0]] if entries and may_repeat and self._fullness < 100 and self.chance(12) else entries
        )

    def _length(self, path: FieldPath, least: float, most: float | None) -> int:
        if self._fullness == 100:
            wanted = self.pick((2, 3))
        else:
            longest = int(most) if most and most <= _MOST_ENTRIES else self.pick((4, 7))
            wanted = self.pick((*_LENGTHS, longest))
        if depth := sum(isinstance(step, int) for step in path):  # The lengths of lists in lists multiply.
            wanted = min(wanted, 3 if depth == 1 else 2)
        return int(max(least, wanted if most is None else min(wanted, most)))


def _marks(node: SchemaNode, items: SchemaNode, entry: Any) -> set[str]:
    """Return what must differ between a list's entries for a person to see them as different."""
    marks = {node.identity(defaulted(items, entry))}
    return marks | {f"{key}={entry[key]}" for key in ("name", "id", "key") if isinstance(entry, dict) and key in entry}


def general_path(path: FieldPath) -> FieldPath:
    return tuple(0 if isinstance(step, int) else step for step in path)
