"""`invalid`: output that the API server would refuse, or that has an unset value printed into a string."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from function.checking.findings import CheckRule, Finding
from function.checking.history import History
from function.checking.xr_history import XrHistory
from function.common.wording import quoted
from function.crossplane.rendered import Rendered
from function.objects.fieldpath import FieldPath, format_path, leaves, walk
from function.objects.kubernetes import is_secret, type_of
from function.objects.redaction import scrubbed
from function.objects.values import Object, without
from function.schemas.structure import RULES, SchemaNode
from function.simulator.diagnostics import Diagnostic
from function.workspace.diagnostics import FAULTS

_UNSET = re.compile(r"None|Undefined|(?<![a-zA-Z])(?:none|undefined)(?![a-zA-Z])")
_HINT = re.compile("none|undefined")  # Most resources have neither word, and need not be walked.
_AROUND = 4
_LIMITS = {"enum", "pattern", "format", "maxLength", RULES}
_DOUBT = "not judged, as the XRD or a status leaves the value open"


def find(history: History, xr: XrHistory) -> Iterator[Finding]:
    if xr.failure and (xr.failure.kind == "invalid" or not xr.failure.step):
        yield [xr.failed(RULE.name)]
    if not xr.now:
        return
    if unset := list(_unset(history, xr, xr.now)):
        yield unset
    explained = {(each.key, each.path) for each in unset}
    by_cause: defaultdict[str, list[Diagnostic]] = defaultdict(list)
    for found in xr.reconcile.diagnostics:
        if found.code not in FAULTS or (found.key, found.path) in explained:
            continue
        field = _general(found.path)
        if found.code == "refused" and _is_our_guess(history, found):
            history.notes.add(f"{_DOUBT}: {found.resource.kind if found.resource else ''} {field}")
            continue
        broken = found.rule if found.fault in ("rule", "required") else found.fault
        cause = f"{xr.pipeline.name} {found.code} {field} {broken}"
        message = f"would be refused by the API server: {found.message}" if found.code == "refused" else found.message
        by_cause[cause].append(replace(found, code=RULE.name, severity="error", message=message, cause=cause))
    yield from by_cause.values()


def _is_our_guess(history: History, found: Diagnostic) -> bool:
    """Whether the value came straight from a field that takes anything, or from a status that we made up."""
    if found.fault in ("metadata", "unknown", "required", "duplicate", "transition", "controller"):
        return False
    catalogue, kind = history.harness.catalogue, history.harness.subject.kind
    guesses: list[Any] = list(_loose(kind.root, history.root.observed.xr)) if kind and found.fault != "type" else []
    for resource in (each for xr in history.xrs.values() for each in xr.observed.composed.values()):
        if found.fault != "type" or not catalogue.find_or_native(*type_of(resource)):
            guesses += (value for path, value in walk(resource.get("status")) if path)
    return any(type(each) is type(found.value) and each == found.value for each in guesses)


def _unset(history: History, xr: XrHistory, now: Rendered) -> Iterator[Diagnostic]:
    details = {name: value.decode(errors="replace") for name, value in now.connection_details.items()}
    own = {"kind": now.xr["kind"], "status": without(now.xr["status"], "conditions"), "connectionDetails": details}
    for key, resource in (*now.asked.items(), (None, own)):
        kind = type_of(resource)[1]
        if not is_secret(resource) and not _HINT.search(f"{key or ''}{resource}".lower()):
            continue
        for path, text in (*_texts(resource), (("key",), key or "")):
            if _UNSET.search(text) and (word := _unexplained(text, history, xr, resource, path)):
                is_hidden = is_secret(resource) or path[0] == "connectionDetails"
                shown = word[0] if is_hidden else scrubbed(_line_at(text, word.start()), xr.observed.xr, resource)
                message = f"has an unset value in {format_path(path)}: {quoted(shown)}"
                found = xr.about(RULE.name, key, resource, message, path)
                yield replace(found, cause=f"{xr.pipeline.name} unset {kind} {_general(path)}")


def _unexplained(text: str, history: History, xr: XrHistory, resource: Object, path: FieldPath) -> re.Match[str] | None:
    """Find a `None` that is not meant. A real one, as in `clusterIP`, is in a literal, XR, fixture or schema."""
    source, observed = xr.text, xr.observed
    seen = [
        observed.xr.get("spec"),
        observed.xr["metadata"],
        *(each.get("status") for each in observed.composed.values()),
    ]
    given = "\n".join(
        {value for _, value in leaves(seen) if isinstance(value, str)} | history.harness.subject.given_strings
    )
    for word in _UNSET.finditer(text):
        start, end = word.span()
        around = {text[max(start - _AROUND, 0) : end], text[start : end + _AROUND]} - {word[0]}
        if word[0].islower():
            is_meant = word[0] in f"{source.literal_text}{given}".lower()
        elif text == word[0]:
            is_meant = text in source.literals or _is_choice(history, resource, path, text)
        else:
            is_meant = any(part in source.literal_text for part in around) or _is_key(source.code, text)
            is_meant = is_meant or ("\n" in text and word[0] in source.literals)  # Encoded YAML or JSON.
        if not is_meant and word[0] not in given:
            return word
    return None


def _is_choice(history: History, resource: Object, path: FieldPath, text: str) -> bool:
    kind = history.harness.catalogue.find(*type_of(resource))
    node = kind.root if kind else None
    for step in path:
        node = node and (node.field(step) if isinstance(step, str) else node.items)
    return bool(node and text in (node.default, *node.keywords.get("enum", ())))


def _texts(resource: Object) -> Iterator[tuple[FieldPath, str]]:
    for path, value in leaves(resource):
        if path and str(path[-1]).endswith(("None", "Undefined")):
            yield path, str(path[-1])
        if isinstance(value, str):
            is_encoded = is_secret(resource) and path[0] == "data"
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


def _loose(node: SchemaNode, value: Any) -> Iterator[str]:
    """Yield the strings of whose form the XRD says nothing. A number is never a wild guess."""
    if isinstance(value, dict | list):
        for _, child, entry, _ in node.children(value):
            yield from _loose(child, entry)
    elif isinstance(value, str) and _LIMITS.isdisjoint(node.keywords) and value != node.default:
        yield value


def _general(path: FieldPath) -> str:
    return format_path(tuple(... if isinstance(step, int) else step for step in path))


RULE = CheckRule("invalid", find, explains=("crash",), by_kind=True)
