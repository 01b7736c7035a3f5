"""`unknown-field`: a program reads a status field that the schema does not have, so it never gets a value.

The program's text gives such reads. Each field is then given a value, and counts only if that changes the answer.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from function.checking.findings import CheckRule, Finding
from function.checking.history import Harness, History
from function.checking.xr_history import XrHistory
from function.compose.aliases import program_key
from function.engine.options.reads import ENTRY, KeyPath, Reads
from function.explanation.answers import SourceLine
from function.objects.fieldpath import EVERY, PathPattern, format_path, with_value
from function.objects.kubernetes import type_of
from function.objects.values import Object
from function.schemas.catalogue import Catalogue, KindSchema
from function.schemas.structure import RESOURCE_FIELDS, SchemaNode
from function.simulator.diagnostics import Diagnostic
from function.workspace.program_text import ProgramText, reads_under

_API_VERSION = re.compile(r"([a-z0-9.]+/)?v\d\w*")


class _UnknownRead(NamedTuple):
    """A read of a field that the schema lacks."""

    key: str | None
    """None for the XR."""
    path: KeyPath
    known: Sequence[str]
    """The fields that the schema has in its place."""


class _UnknownReads(dict[object, list[_UnknownRead]]):
    """By the pipeline, and the keys and kinds of its resources."""


def find(history: History, xr: XrHistory) -> Iterator[Finding]:
    if not history.is_quiet or not xr.now or not history.is_first((RULE.name, xr.path)):
        return
    observed, known = _observed(xr), history.harness.memory(_UnknownReads)
    if (token := (xr.pipeline.name, *((key, type_of(each)) for key, each in observed.items()))) not in known:
        known[token] = list(_unknown_reads(observed, xr.text, history.harness))
    for key, path, fields in _first_of_each_path(history, xr, known[token]):
        shown = format_path(_pattern(path))
        likely = "".join(f"; did you mean {name}?" for name in get_close_matches(path[-1], fields, 1))
        found = xr.about(RULE.name, key, observed[key], f"has no {shown} in its schema, but it is read{likely}", path)
        yield [found]


def _observed(xr: XrHistory) -> dict[str | None, Object]:
    return dict([(None, xr.observed.xr), *xr.observed.composed.items()])


def _unknown_reads(observed: dict[str | None, Object], text: ProgramText, harness: Harness) -> Iterator[_UnknownRead]:
    catalogue = harness.catalogue
    schemas = {key: harness.platform.kind(*type_of(each)) for key, each in observed.items()}
    reads = {key: _reads(key, each, text) for key, each in observed.items()}
    composed = {each["kind"] for each in observed.values()}
    # The same key may be of another kind for another XR.
    absent = [kind.root for kind in _kinds_named(text, catalogue) if kind.kind not in composed and kind.schema]
    for key, schema in schemas.items():
        if not schema.is_known:
            continue
        for path, fields in _missing(schema.root, [Reads(keys={"status": each}) for each in reads[key]], text, ()):
            others = [schemas[other] for other in observed if other != key and reads_under(reads[other], *path[1:])]
            # A helper may read it of any resource, and some of them have it.
            is_shared = any(not other.is_known or _has(other.root, path) for other in others)
            is_excused = key is not None and any(_has(root, path) for root in absent)
            if not is_excused and (not is_shared or _is_spelled_out(key, observed[key], path[-1], text)):
                yield _UnknownRead(key, path, fields)


def _kinds_named(text: ProgramText, catalogue: Catalogue) -> Iterator[KindSchema]:
    for group, kind in catalogue.group_kinds():
        yield from catalogue.versions(group, kind).values() if kind in text.words else ()
    for api_version in filter(_API_VERSION.fullmatch, text.literals):
        yield from filter(None, (catalogue.find_or_native(api_version, kind) for kind in text.literals))


def _reads(key: str | None, resource: Object, text: ProgramText) -> list[Reads]:
    if key is None:
        return text.read("oxr", "status")
    return text.read("ocds", program_key(key, resource), "Resource", "status")


def _missing(
    node: SchemaNode, reads: Sequence[Reads], text: ProgramText, path: KeyPath
) -> Iterator[tuple[KeyPath, list[str]]]:
    if any(each.whole for each in reads):  # The engine cannot say more, but the text may.
        reads = [each for each in reads if not each.whole] + reads_under([text.spelled], *path[1:])
        reads.append(Reads(rest=Reads(whole=True)))
    if node.items:
        yield from _missing(node.items, reads_under(reads, ENTRY), text, (*path, ENTRY)) if reads else ()
    elif "object" in node.types or node.properties:
        for name in sorted({name for each in reads for name in each.keys if name.isprintable()}):
            if child := node.field(name):
                yield from _missing(child, reads_under(reads, name), text, (*path, name))
            elif not _is_open(node, name):
                yield (*path, name), list(node.properties)


def _is_open(node: SchemaNode, name: str) -> bool:
    is_free = node.keeps_unknown or node.keywords.get("additionalProperties") is True
    return is_free or (node.is_resource and name in RESOURCE_FIELDS)


def _has(node: SchemaNode, path: KeyPath) -> bool:
    if not path:
        return True
    child = node.items if path[0] == ENTRY else node.field(path[0])
    return _has(child, path[1:]) if child else _is_open(node, path[0])


def _is_spelled_out(key: str | None, resource: Object, field: str, text: ProgramText) -> bool:
    """Whether one expression goes from the resource's own key to the field."""
    start = r"\boxr" if key is None else rf"""ocds\??(\.|\[["']){re.escape(program_key(key, resource))}\b"""
    return bool(re.search(rf"""{start}[\w.?"'\[\]]*\b{re.escape(field)}\b""", text.code))


def _first_of_each_path(history: History, xr: XrHistory, reads: Sequence[_UnknownRead]) -> Iterator[_UnknownRead]:
    """Confirm one read of each path. A line may read it of hundreds of resources, and each costs reconciles."""
    while found := next(_confirmed(history, xr, reads), None):
        yield found
        reads = [each for each in reads[reads.index(found) :] if each.path != found.path]


def _confirmed(history: History, xr: XrHistory, reads: Sequence[_UnknownRead]) -> Iterator[_UnknownRead]:
    """Try them by halves. A program that copies a whole status changes with any field, which proves nothing."""
    if not reads or not _matters(history, xr, reads):
        return
    if len(reads) > 1:
        yield from _confirmed(history, xr, reads[: len(reads) // 2])
        yield from _confirmed(history, xr, reads[len(reads) // 2 :])
    elif not _matters(history, xr, reads, suffix="Unread"):
        yield reads[0]


def _matters(history: History, xr: XrHistory, reads: Sequence[_UnknownRead], suffix: str = "") -> bool:
    observed, planted = _observed(xr), _observed(xr)
    for key, path, _ in reads:
        name = "" if key is None else program_key(key, observed[key])
        value = xr.provider.made_up(name, observed[key], path)
        if path == ("status",) and suffix:
            path, value = ("status", suffix.lower()), suffix
        planted[key] = with_value(planted[key], _pattern((*path[:-1], path[-1] + suffix)), value)
    return history.would_answer_otherwise(xr, {key: planted[key].get("status") for key, *_ in reads})


def _pattern(path: KeyPath) -> PathPattern:
    return tuple(EVERY if step == ENTRY else step for step in path)


def _lines(xr: XrHistory, found: Diagnostic) -> list[SourceLine]:
    """Return the line that looks for the field."""
    wanted = ("params", *(("oxr",) if found.key is None else ("ocds", found.key, "Resource")), *found.path)
    for step in xr.explained.steps:
        for path, place in step.misses.items():
            if tuple(ENTRY if isinstance(each, int) else each for each in path) == wanted:
                return list(filter(None, [xr.explained.line(step, place)]))
    return []


RULE = CheckRule("unknown-field", find, lines=_lines, by_line=True)
