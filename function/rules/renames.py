"""`rename`: what identifies a resource follows a status, or the order of a list."""

import json
import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from function.call.annotations import REPLACE_CHECKSUMS
from function.common.wording import quoted
from function.crossplane.rounds import Round, XrState
from function.objects.fieldpath import format_path
from function.objects.kubernetes import annotations, meta
from function.objects.values import Object, dig, leaves
from function.providers.statuses import EXTERNAL_NAME
from function.schemas.violations import Steps

Renamed = tuple[str, str, str]
"""The key, the field, and what happens."""


def changed_names(state: XrState, before: Round, now: Round) -> Iterator[Renamed]:
    """Compare with what exists: a program that copies a name from the observed resource changes nothing."""
    for key, asked in now.asked.items():
        old, earlier = state.composed.get(key), before.asked.get(key)
        if not old or not earlier or REPLACE_CHECKSUMS in annotations(old):
            continue
        if key in now.abandoned:
            yield key, "kind", _change("kind", old["kind"], asked["kind"])
        for field in ("name", "namespace"):
            was, wanted = meta(old, field), meta(asked, field)
            if was and wanted not in ("", was, meta(earlier, field)):
                yield key, f"metadata.{field}", _change(field, was, wanted)
        was, wanted = (annotations(each).get(EXTERNAL_NAME) or "" for each in (old, asked))
        is_kept = wanted in (was, dig(old, "status", "atProvider", "id")) or (
            not wanted and annotations(state.foreign.get(key, {})).get(EXTERNAL_NAME) == was
        )
        policies = dig(asked, "spec", "managementPolicies")
        only_finds = isinstance(policies, list) and not {"*", "Create", "Delete"}.intersection(map(str, policies))
        if not is_kept and not only_finds and wanted != (annotations(earlier).get(EXTERNAL_NAME) or ""):
            yield key, EXTERNAL_NAME, _change("external name", was, wanted)


def changed_keys(before: Round, now: Round, dropped: dict[str, Object]) -> Iterator[Renamed]:
    """Find the dropped resources that come back under a like key, or with the same content under any."""
    new = {key: resource for key, resource in now.asked.items() if key not in before.asked}
    for key, old in dropped.items():
        for other, resource in new.items():
            is_alike = _words(key) & _words(other) or _body(before.asked.get(key, {})) == _body(resource)
            if resource.get("kind") == old.get("kind") and is_alike:
                yield key, "", f"is deleted and made again as {quoted(other)}"
                break


def traded_places(before: Round, now: Round, entries: list[Any]) -> Iterator[Renamed]:
    """Find keys that are numbered by position, and so pass their content on when the entries change places."""
    values = {str(value) for _, value in leaves(entries)}
    changed = [key for key in now.asked if key in before.asked and now.asked[key] != before.asked[key]]
    for first, second in combinations(changed, 2):
        numbers = {*re.findall(r"\d+", first)} ^ {*re.findall(r"\d+", second)}
        named = any(
            value in key and value not in other
            for value in values
            for key, other in ((first, second), (second, first))
            if not value.isdigit()
        )
        if re.sub(r"\d+", "", first) != re.sub(r"\d+", "", second) or numbers <= values or named:
            continue
        was, got = dict(leaves(before.asked[second])), dict(leaves(now.asked[first]))
        own = dict(leaves(before.asked[first]))
        moved = [path for path, value in got.items() if value == was.get(path) != own.get(path)]
        if moved and REPLACE_CHECKSUMS not in annotations(now.asked[first]):
            field = format_path(moved[-1])
            yield first, "", f"takes over the {field} of {quoted(second)}, as its key is its position in the list"


def reordered(old: Any, new: Any, path: Steps = ()) -> tuple[Steps, list[Any]] | None:
    """Return the way to a list and its entries, if its order is all that differs."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        if old != new and _sorted(old) == _sorted(new):
            return path, new
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        steps = [step for step in old if old[step] != new[step]]
        return reordered(old[steps[0]], new[steps[0]], (*path, steps[0])) if len(steps) == 1 else None
    return None


def _sorted(entries: list[Any]) -> list[str]:
    return sorted(json.dumps(entry, sort_keys=True) for entry in entries)


def _change(what: str, old: str, new: str) -> str:
    return f"changes its {what} from {quoted(old) if old else 'none'} to {quoted(new) if new else 'none'}"


def _words(key: str) -> set[str]:
    return set(re.findall("[a-zA-Z]+", key)[:1])


def _body(resource: Object) -> Object:
    return {field: value for field, value in resource.items() if field != "metadata"}
