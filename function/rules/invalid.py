"""`invalid`: output that the API server would refuse, or that has an unset value printed into a string."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cachetools import LRUCache

from function.common.wording import listed, quoted
from function.crossplane.composite import misplacement
from function.crossplane.rounds import Round, XrState
from function.objects.fieldpath import format_path
from function.objects.kubernetes import type_of
from function.objects.values import Object, leaves
from function.rules.sightings import Sighting, Spot
from function.rules.subject import Subject
from function.schemas.structure import RULES, Node
from function.schemas.violations import Steps, Violation
from function.workspace.validating import Validation

_UNSET = re.compile(r"None|Undefined|(?<![a-zA-Z])(?:none|undefined)(?![a-zA-Z])")
_AROUND = 4
_LIMITS = {"enum", "pattern", "format", "maxLength", RULES}
_MOST_REMEMBERED = 1024


class Validity:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._validation = Validation(subject.workspace.catalogue, strict=True)
        self.doubts: set[str] = set()
        """Fields that were refused for a value that we made up, where nothing said what it should look like."""
        self._known = LRUCache[str, list[Violation]](_MOST_REMEMBERED)
        fixtures = [
            subject.workspace.store.objects(),
            subject.job.context,
            *map(vars, subject.job.wiring.stand_ins.values()),
        ]
        self._given = {value for _, value in leaves(fixtures) if isinstance(value, str)}

    def sightings(self, state: XrState, round_: Round) -> Iterator[Sighting]:
        unset = list(self._unset(state, round_))
        if unset:
            yield Sighting("invalid", unset)
        grouped: defaultdict[str, list[Spot]] = defaultdict(list)
        for spot in (*_misfits(round_), *self._refused(state, round_, {(each.key, each.field) for each in unset})):
            grouped[spot.cause].append(spot)
        yield from (Sighting("invalid", spots) for spots in grouped.values())

    def unchecked(self) -> set[str]:
        return {str(rule) for _, rule in self._validation.unchecked if rule.rule}

    def _refused(self, state: XrState, round_: Round, explained: set[tuple[str, str]]) -> Iterator[Spot]:
        for key, resource in (*round_.resources.items(), (None, round_.xr)):
            for found in self._violations(state, round_, key):
                field, kind = format_path(found.path), type_of(resource)[1]
                is_our_status = key is not None and found.path[:1] == ("status",) and "status" not in resource
                if is_our_status or (key or "", field) in explained:
                    continue
                if self._is_our_guess(found, state):
                    self.doubts.add(f"{kind} {_general(found.path)}")
                    continue
                cause = f"{_general(found.path)} {found.rule if found.fault in ('rule', 'required') else found.fault}"
                yield Spot(cause, f"the API server would refuse {_name(key)}: {found}", key or "", kind, field)

    def _violations(self, state: XrState, round_: Round, key: str | None) -> list[Violation]:
        """Most rounds repeat most resources, and validating costs more than rendering."""
        if key is None:
            token, alone = [round_.xr["status"], state.xr], replace(round_, resources={})
        else:
            token = [round_.resources[key], state.composed.get(key, {}) | {"status": None}]
            alone = replace(round_, resources={key: round_.resources[key]}, xr={})
        if (text := json.dumps(token)) not in self._known:
            self._known[text] = [found for _, found in self._validation.violations(state, alone, played=True)]
        return self._known[text]

    def _is_our_guess(self, found: Violation, state: XrState) -> bool:
        """Whether the value came straight from a field that takes anything, or from a status that we made up."""
        if found.fault in ("metadata", "unknown", "required", "duplicate", "transition"):
            return False
        catalogue, kind = self._subject.workspace.catalogue, self._subject.kind
        guesses: list[Any] = list(_loose(kind.root, state.xr)) if kind and found.fault != "type" else []
        for resource in state.composed.values():
            if found.fault != "type" or not catalogue.find_or_native(*type_of(resource)):
                guesses += _parts(resource.get("status") or {})
        return any(type(each) is type(found.value) and each == found.value for each in guesses)

    def _unset(self, state: XrState, round_: Round) -> Iterator[Spot]:
        details = {name: value.decode(errors="replace") for name, value in round_.connection_details.items()}
        status = {name: value for name, value in round_.xr["status"].items() if name != "conditions"}
        own = {"kind": round_.xr["kind"], "status": status, "connectionDetails": details}
        for key, resource in (*round_.asked.items(), (None, own)):
            kind = type_of(resource)[1]
            for path, text in (*_texts(resource), (("key",), key or "")):
                if (word := _UNSET.search(text)) and (word := self._unexplained(text, state, resource, path)):
                    field, is_secret = format_path(path), kind == "Secret" or path[0] == "connectionDetails"
                    shown = quoted(word[0] if is_secret else _line_at(text, word.start()))
                    message = f"{_name(key)} has an unset value in {field}: {shown}"
                    yield Spot(f"unset {kind} {_general(path)}", message, key or "", kind, field)

    def _unexplained(self, text: str, state: XrState, resource: Object, path: Steps) -> re.Match[str] | None:
        """`None` is a real value too, as in `clusterIP`. It then stands in a literal, the XR, a fixture or a schema."""
        source = self._subject.source
        observed = [
            state.xr.get("spec"),
            state.xr["metadata"],
            *(each.get("status") for each in state.composed.values()),
        ]
        given = "\n".join({value for _, value in leaves(observed) if isinstance(value, str)} | self._given)
        for word in _UNSET.finditer(text):
            start, end = word.span()
            around = {text[max(start - _AROUND, 0) : end], text[start : end + _AROUND]} - {word[0]}
            if word[0].islower():
                is_meant = word[0] in f"{source.literal_text}{given}".lower()
            elif text == word[0]:
                is_meant = text in source.literals or self._is_choice(resource, path, text)
            else:
                is_meant = any(part in source.literal_text for part in around) or _is_key(source.code, text)
                is_meant = is_meant or ("\n" in text and word[0] in source.literals)  # Encoded YAML or JSON.
            if not is_meant and word[0] not in given:
                return word
        return None

    def _is_choice(self, resource: Object, path: Steps, text: str) -> bool:
        kind = self._subject.workspace.catalogue.find(*type_of(resource))
        node = kind.root if kind else None
        for step in path:
            node = node and (node.field(step) if isinstance(step, str) else node.items)
        return bool(node and text in (node.default, *node.keywords.get("enum", ())))


def _misfits(round_: Round) -> Iterator[Spot]:
    def spot(cause: str, key: str, message: str, field: str = "") -> Spot:
        return Spot(cause, message, key, type_of(round_.resources[key])[1], field)

    if "" in round_.resources:
        advice = "give it the annotation krm.kcl.dev/composition-resource-name, or a metadata.name"
        yield spot(
            "no key", "", f"a {type_of(round_.resources[''])[1]} has no key, so Crossplane fails on it; {advice}"
        )
    for key in round_.misplaced:
        yield spot("misplaced", key, misplacement(key, round_.resources[key]))
    for key, field, culprits in round_.stripped:
        message = f"{_name(key)} has {field} that are no strings, so Crossplane drops them all: {listed(culprits)}"
        yield spot(f"stripped {field}", key, message, format_path(("metadata", field, culprits[0])))


def _texts(resource: Object) -> Iterator[tuple[Steps, str]]:
    for path, value in leaves(resource):
        if path and str(path[-1]).endswith(("None", "Undefined")):
            yield path, str(path[-1])
        if isinstance(value, str):
            is_encoded = resource.get("kind") == "Secret" and path[0] == "data"
            yield path, _decoded(value) if is_encoded else value


def _decoded(text: str) -> str:
    try:
        return base64.b64decode(text, validate=True).decode()
    except ValueError:
        return text


def _is_key(code: str, text: str) -> bool:
    return text.isidentifier() and bool(re.search(rf"\b{text}\s*[:=]", code))


def _line_at(text: str, index: int) -> str:
    return text[text.rfind("\n", 0, index) + 1 :].partition("\n")[0]


def _loose(node: Node, value: Any) -> Iterator[str]:
    """Yield the strings of whose form the XRD says nothing. A number is never a wild guess."""
    if isinstance(value, dict | list):
        for _, child, entry, _ in node.children(value):
            yield from _loose(child, entry)
    elif isinstance(value, str) and _LIMITS.isdisjoint(node.keywords) and value != node.default:
        yield value


def _parts(value: Any) -> Iterator[Any]:
    for entry in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield entry
        yield from _parts(entry)


def _general(path: Steps) -> str:
    return format_path(tuple(... if isinstance(step, int) else step for step in path))


def _name(key: str | None) -> str:
    return "the XR" if key is None else quoted(key)
