"""`rename`: what identifies a resource follows a status, or the order of a list."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from function.call.annotations import REPLACE_CHECKSUMS
from function.checking.findings import CheckRule, Finding
from function.checking.history import History
from function.checking.xr_history import XrHistory
from function.common.wording import quoted
from function.crossplane.rendered import Rendered
from function.objects.fieldpath import FieldPath, format_path, leaves
from function.objects.identity import EXTERNAL_NAME, MANIFEST, external_identity
from function.objects.kubernetes import annotations, meta
from function.objects.values import Object, dig, without

_Renamed = tuple[str, FieldPath, str]
"""The key, the field, and what happens."""


def find(history: History, xr: XrHistory) -> Iterator[Finding]:
    if xr.failure and xr.failure.kind == "kind-change":
        yield [xr.failed(RULE.name)]
    before, now, order = xr.before, xr.now, history.reordered
    if not history.should_keep_all or not before or not now or not xr.has_changed:
        return
    dropped, why = xr.dropped(), "although the XR is the same"
    renamed = [*_changed_keys(before, now, dropped), *_changed_names(xr, before, now)]
    if order:
        explained = {each[0] for each in renamed}
        renamed += [(key, (), "is deleted") for key in dropped if key not in explained]
        renamed = renamed or list(_traded_places(before, now, order[1]))
        why = f"when {format_path(('spec', *order[0]))} is put in another order"
    if renamed:
        yield [
            xr.about(RULE.name, key, xr.observed.composed.get(key) or now.asked[key], f"{what}, {why}", path)
            for key, path, what in renamed
        ]


def _changed_names(xr: XrHistory, before: Rendered, now: Rendered) -> Iterator[_Renamed]:
    """Compare with what exists: a program that copies a name from the observed resource changes nothing."""
    stored = {change.key: change.new for change in xr.reconcile.changes if change.new}
    for key, asked in now.asked.items():
        old, earlier = xr.observed.composed.get(key), before.asked.get(key)
        if not old or not earlier or asked == earlier or REPLACE_CHECKSUMS in annotations(old):
            continue
        if key in now.abandoned:
            yield key, ("kind",), _change("kind", old["kind"], asked["kind"])
        for field in ("name", "namespace"):
            was, wanted = meta(old, field), meta(asked, field)
            if was and wanted not in ("", was, meta(earlier, field)):
                yield key, ("metadata", field), _change(field, was, wanted)
        policies = dig(asked, "spec", "managementPolicies")
        only_finds = isinstance(policies, list) and not {"*", "Create", "Delete"}.intersection(map(str, policies))
        if key in stored and not only_finds:
            yield from _changed_identity(key, old, stored[key])


def _changed_identity(key: str, old: Object, new: Object) -> Iterator[_Renamed]:
    was, wanted = (annotations(each).get(EXTERNAL_NAME) or "" for each in (old, new))
    if wanted not in (was, dig(old, "status", "atProvider", "id")):
        yield key, ("metadata", "annotations", EXTERNAL_NAME), _change("external name", was, wanted)
    elif (
        was == wanted and (first := external_identity(old)) and (second := external_identity(new)) not in (first, None)
    ):
        yield key, (*MANIFEST, "metadata", "name"), f"changes what it manages from {first} to {second}"


def _changed_keys(before: Rendered, now: Rendered, dropped: dict[str, Object]) -> Iterator[_Renamed]:
    """Find the dropped resources that come back under a like key, or with the same content under any."""
    new = [key for key in now.asked if key not in before.asked] if dropped else []
    first = {mark: index for index, key in reversed([*enumerate(new)]) for mark in _marks(key, now.asked[key])}
    for key, old in dropped.items():
        if alike := [first[mark] for mark in _marks(key, before.asked.get(key, old)) if mark in first]:
            yield key, (), f"is deleted and made again as {quoted(new[min(alike)])}"


def _marks(key: str, resource: Object) -> list[tuple[object, str]]:
    """Return what a resource may be known again by, with its kind: its key's first word, and its content."""
    body = json.dumps(without(resource, "metadata"), sort_keys=True)
    return [(resource.get("kind"), each) for each in (*re.findall("[a-zA-Z]+", key)[:1], body)]


def _traded_places(before: Rendered, now: Rendered, entries: list[Any]) -> Iterator[_Renamed]:
    """Find keys that are numbered by position, and so pass their content on when the entries change places."""
    values = {str(value) for _, value in leaves(entries)}
    words = [value for value in values if not value.isdigit()]
    changed = [key for key in now.asked if key in before.asked and now.asked[key] != before.asked[key]]
    later: defaultdict[tuple[object, ...], dict[frozenset[str], str]] = defaultdict(dict)
    found = []
    for key in reversed(changed):
        # Keys of one family differ only in their numbers. One that is named after its entry has a family of its own.
        family = re.sub(r"\d+", "", key), frozenset(word for word in words if word in key)
        numbers, had = frozenset(re.findall(r"\d+", key)), dict(leaves(before.asked[key]))
        taken = (
            f"takes over the {format_path(path)} of {quoted(other)}, as its key is its position in the list"
            for path, value in reversed([*leaves(now.asked[key])])
            if value != had.get(path)
            for theirs, other in later[family, path, value].items()
            if not numbers ^ theirs <= values
        )
        if REPLACE_CHECKSUMS not in annotations(now.asked[key]) and (what := next(taken, None)):
            found.append((key, (), what))
        for path, value in had.items():
            later[family, path, value][numbers] = key
    return reversed(found)


def _change(what: str, old: str, new: str) -> str:
    return f"changes its {what} from {quoted(old) if old else 'none'} to {quoted(new) if new else 'none'}"


RULE = CheckRule("rename", find, explains=("crash", "deletion"), by_line=True)
