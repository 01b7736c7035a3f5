"""Plays the providers: what each resource reports, from its schema or else from the paths that the program reads."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from random import Random
from typing import Any

from function.call.annotations import ADOPTION
from function.compose.lifecycle.health import is_healthy
from function.crossplane.observing import connection_secret_ref
from function.engine.options.reads import ENTRY, KeyPath, Reads
from function.environment import kubernetes_statuses, sample_values
from function.environment.kubernetes_statuses import condition
from function.environment.managed import looks_managed
from function.objects.fieldpath import leaves
from function.objects.identity import EXTERNAL_NAME, external_name
from function.objects.kubernetes import annotations, type_of
from function.objects.secrets.finder import to_base64
from function.objects.values import Object, dig, merged
from function.schemas.catalogue import Catalogue
from function.schemas.structure import SchemaNode
from function.workspace.program_text import ProgramText, reads_under

Phase = str
"""`none`, `starting`, `ready`, `unready`, or `partial` with a number that decides which part."""

_Owner = tuple[str, Object]  # The key and the resource that a status is for.

_STATE = re.compile(r"\b(state|phase|status|health)$")
_GOOD = re.compile(
    r"(?i)(available|ready|running|runnable|active|succe\w+|healthy|synced|deployed|complete\w*|bound|true|ok|"
    r"provisioned|created|established|issued|online|approved|accepted|programmed|in.?use)$"
)
_WAITING = re.compile(r"(?i)(pending|creating|provisioning|progressing|starting|updating|modifying|unknown|outofsync)")
_BAD = re.compile(
    r"(?i)error|fail|degraded|stalled|delet|paused|suspend|disabled|unavailable|unhealthy|not.?ready|pending"
)
_NUMBER = re.compile(r"\b(port|count|replicas|generation|number|size|gb|total|ready|succeeded|weight|priority)$")
_BOOLEAN = re.compile(r"^(is|has) |\b(ready|enabled|healthy|available|done|completed?|synced|initialized|provisioned)$")
_STRING_METHODS = {
    name for name in dir(str) if name not in ("count", "index", "partition", "center", "title", "format")
}
_MAPS = ("atProvider", "manifest", "data", "tags", "tagsAll", "labels", "annotations", "outputs", "metadata")
_DEEPEST = 8
_SMALL = 30  # A status with no more fields than this is written whole.


class Provider:
    """Makes up the statuses and connection Secrets of one Composition's resources."""

    def __init__(self, text: ProgramText, catalogue: Catalogue) -> None:
        self.text, self._catalogue = text, catalogue
        self._ready: dict[str, Object | None] = {}
        self._literals = cache(text.compared_with)

    def status(self, key: str, resource: Object, phase: Phase) -> Object | None:
        if native := kubernetes_statuses.statuses(resource):
            return native[0 if phase == "none" else 2 if phase == "ready" else 1]
        token = json.dumps([key, type_of(resource), resource.get("spec"), resource["metadata"].get("name")])
        if token not in self._ready:
            self._ready[token] = self._when_ready(key, resource)
        ready = self._ready[token]
        if ready is None or phase == "none":
            return None
        if phase == "ready" and ADOPTION in annotations(resource):  # What it adopts is taken to be as it is desired.
            return ready | {"atProvider": merged(ready.get("atProvider"), dig(resource, "spec", "forProvider"))}
        if phase == "ready":
            return ready
        node = _schema(resource, self._catalogue)
        unready: Object = self._unready(ready, node, "", Random(f"{phase}?") if phase.startswith("partial") else None)
        if phase == "unready":
            return unready
        kept: Object = _part(unready, node, Random(phase), 0 if phase == "starting" else 0.5)
        kept |= {"atProvider": kept.get("atProvider", {})} if "atProvider" in ready else {}
        if conditions := unready.get("conditions"):
            waiting = [each | {"reason": "Creating"} if each["type"] == "Ready" else each for each in conditions]
            # A provider that cannot reach its cloud writes no Ready condition at all.
            options = [waiting, waiting, [condition("Synced", False, "ReconcileError")], None]
            chosen = waiting if phase == "starting" else Random(f"{phase}!").choice(options)
            kept = {name: value for name, value in kept.items() if name != "conditions"}
            kept |= {"conditions": chosen} if chosen else {}
        return kept

    def edit(self, key: str, resource: Object, phase: Phase) -> Object:
        """Return the external name that the provider writes, if the program may read it."""
        exists = phase in ("ready", "unready") or phase.startswith("partial")
        is_unnamed = exists and looks_managed(resource) and EXTERNAL_NAME not in annotations(resource)
        if not is_unnamed or not (self.text.mentions("external-name") or self.text.mentions("moved-from")):
            return {}
        return {"metadata": {"annotations": {EXTERNAL_NAME: _identifier(key, resource)}}}

    def secret(self, key: str, resource: Object) -> Object | None:
        """Return the Secret with a resource's connection details, if the program reads them."""
        if not (ref := connection_secret_ref(resource)) or not self.text.mentions("ConnectionDetails"):
            return None
        names = [name for each in self.text.read("ocds", key, "ConnectionDetails") for name in each.keys]
        names += re.findall(r"""ConnectionDetails\??(?:\.|\[["'])([\w.-]*\w)""", self.text.code)
        names = [*filter(str.isprintable, names), "endpoint", "password", "port", "username"]
        place = {"name": ref.name, "namespace": ref.namespace}
        data = {name: to_base64(sample_values.strings(name)[0]) for name in sorted(names)}
        return {"apiVersion": "v1", "kind": "Secret", "metadata": place, "data": data}

    def made_up(self, key: str, resource: Object, path: KeyPath) -> Any:
        """Return a value for a field of the status that has no schema, of the form that the program expects."""
        spelled = self.text.spelled
        reads = self.text.read("ocds", key, "Resource", *path)
        for step in path[1:]:
            spelled = spelled.under(step) or Reads()
        return (self._value if path[1:] else self._map)(None, path, reads, spelled, (key, resource))

    def _when_ready(self, key: str, resource: Object) -> Object | None:
        kind, node = self._catalogue.find(*type_of(resource)), _schema(resource, self._catalogue)
        if is_healthy({name: value for name, value in resource.items() if name != "status"}) or (kind and not node):
            return None
        reads = self.text.read("ocds", key, "Resource", "status")
        if any(each.whole for each in reads) or "status" in self.text.data or self.text.mentions("ready-when"):
            reads = [*reads, self.text.spelled]
        status: Object = self._map(node, ("status",), reads, self.text.spelled, (key, resource))
        if looks_managed(resource) and (not node or node.field("atProvider")):
            known = not node or dig(node.properties, "atProvider", "properties", "id", "type") == "string"
            status = merged({"atProvider": {"id": _identifier(key, resource)} if known else {}}, status)
        if node and not node.field("conditions") and not node.keeps_unknown:
            return status
        conditions = [condition("Synced", True, "ReconcileSuccess"), condition("Ready", True, "Available")]
        if not looks_managed(resource) and not self._catalogue.xrd(*type_of(resource)):
            awaited = [
                each for each in self._literals("type") if isinstance(each, str) and re.fullmatch("[A-Z]\\w+", each)
            ]
            others = [each for each in awaited if each not in ("Ready", "Synced") and not _BAD.search(each)]
            conditions += [condition(each, True, each) for each in others]
        return status | {"conditions": conditions}

    def _map(
        self, node: SchemaNode | None, path: KeyPath, reads: Sequence[Reads], spelled: Reads, of: _Owner
    ) -> Object:
        if any(each.whole for each in reads):
            reads = [*reads, spelled]
        names = {name for each in reads for name in each.keys if name.isprintable()}
        required = node.keywords.get("required", ()) if node else ()
        if node and not node.keeps_unknown and not node.others:
            is_whole = len(node.properties) <= _SMALL or any(each.whole or each.rest for each in reads)
            names = (
                set(node.properties) if is_whole and len(path) <= 3 else {*names, *required} & node.properties.keys()
            )
        elif node:
            names |= node.properties.keys()
        result = {}
        for name in sorted(names - ({"conditions"} if len(path) == 1 else set())) if len(path) < _DEEPEST else ():
            if _BAD.search(name) and name not in (*required, "deletionProtection"):
                continue
            child, below = node and node.field(name), reads_under(reads, name)
            result[name] = self._value(child, (*path, name), below, spelled.under(name) or Reads(), of)
        return result

    def _value(self, node: SchemaNode | None, path: KeyPath, reads: Sequence[Reads], spelled: Reads, of: _Owner) -> Any:
        key, resource = of
        name = next(step for step in reversed(path) if step != ENTRY)
        node = node if node and (node.types or node.properties) else None
        mirrored = dig(resource, "spec", "forProvider", *path[2:]) if path[1] == "atProvider" and path[2:] else None
        if mirrored is not None and not isinstance(mirrored, dict):
            return mirrored
        if name == "conditions" and path[-1] != ENTRY:
            awaited = [each for each in self._literals("type") if isinstance(each, str) and not _BAD.search(each)]
            return [condition(each, True, each) for each in dict.fromkeys(["Ready", *awaited])]
        shape = node.types[0] if node and node.types else "object" if node else self._guess(path, [*reads, spelled])
        if shape == "object":
            return merged(mirrored or {}, self._map(node, path, reads, spelled, of))
        if shape == "array":
            below = reads_under(reads, ENTRY)
            return [self._value(node and node.items, (*path, ENTRY), below, spelled.under(ENTRY) or Reads(), of)]
        choices = node.keywords.get("enum") if node else None
        # Many fields are called `status`, and each has its own values: Healthy for `health`, Synced for `sync`.
        likely = sorted(self._literals(name), key=lambda each: (path[-2][:4] not in str(each).lower(), each == "True"))
        literals = self._literals(*path[-2:]) or likely
        compared = [each for each in literals if each != "" and (not choices or each in choices)]
        if shape == "boolean":
            return not _BAD.search(name)
        if shape != "string":
            wanted = dig(resource, "spec", "replicas") if "eplicas" in name else None
            least = node.keywords.get("minimum", 1) if node else 1
            return wanted or max(
                sample_values.numbers(name)[0], least, *(each + 1 for each in compared if isinstance(each, int))
            )
        if choices or _STATE.search(sample_values.spaced(name)) or compared:
            options = [each for each in choices or compared if isinstance(each, str)]
            fine = [each for each in options if not _BAD.search(each) and not _WAITING.match(each)]
            if good := [*filter(_GOOD.match, fine), *fine, *(options if choices else ())]:
                return good[0]
            if _STATE.search(sample_values.spaced(name)):
                return "Ready"
        return _text(name, path, node, key, resource)

    def _guess(self, path: tuple[str, ...], reads: Sequence[Reads]) -> str:
        """Return the type of a field that has no schema, from what the program does with it and from its name."""
        name = next(step for step in reversed(path) if step != ENTRY)
        used, spaced = {key for each in reads for key in each.keys}, sample_values.spaced(name)
        if used & _STRING_METHODS:
            return "string"
        if path[-1] in _MAPS or any(map(str.isprintable, used - {"index", "count"})):
            return "object"
        is_plural = sample_values.singular(spaced) != spaced and not _NUMBER.search(spaced)
        is_iterated = ENTRY in used or any(each.rest for each in reads)
        if path[-1] != ENTRY and (is_plural or (is_iterated and sample_values.strings(name) == sample_values.PLAIN)):
            return "array"
        compared = self._literals(name)
        if any(isinstance(each, str) for each in compared) or path[-2] == "data":
            return "string"
        if _BOOLEAN.search(spaced) and not compared:
            return "boolean"
        is_number = compared or _NUMBER.search(sample_values.singular(spaced)) or _NUMBER.search(spaced)
        return "integer" if is_number else "string"

    def _unready(self, value: Any, node: SchemaNode | None, name: str, random: Random | None) -> Any:
        """Turn a ready status into an unready one. With `random`, a state is any known, not just the likeliest."""
        if name == "conditions" and isinstance(value, list):
            return [
                each if dig(each, "type") == "Synced" else each | {"status": "False", "reason": "Unavailable"}
                for each in value
            ]
        if isinstance(value, dict):
            return {key: self._unready(entry, node and node.field(key), key, random) for key, entry in value.items()}
        if value is True and _BOOLEAN.search(sample_values.spaced(name)) and "nabled" not in name:
            return False
        if isinstance(value, str) and _STATE.search(sample_values.spaced(name)):
            allowed = (node and node.keywords.get("enum")) or ()
            usual = "pending" if value.islower() else "PENDING" if value.isupper() else "Pending"
            known = allowed or (usual, *self._literals(name))
            others = [each for each in known if isinstance(each, str) and each not in ("", value)] or [value]
            return random.choice(others) if random else next(filter(_WAITING.match, others), others[0])
        return value


def is_ready(resource: Object, catalogue: Catalogue) -> bool:
    """Whether a person would call it ready. A kind whose schema has no conditions is, once it waits for nothing."""
    if is_healthy(resource):
        return True
    if not catalogue.find(*type_of(resource)) or kubernetes_statuses.statuses(resource):
        return False
    if not (node := _schema(resource, catalogue)):
        return True
    states = [
        value
        for path, value in leaves(resource.get("status"))
        if path and _STATE.search(sample_values.spaced(str(path[-1])))
    ]
    is_settled = not any(_WAITING.match(str(each)) or _BAD.search(str(each)) for each in states)
    return not node.field("conditions") and bool(resource.get("status")) and is_settled


def _schema(resource: Object, catalogue: Catalogue) -> SchemaNode | None:
    kind = catalogue.find(*type_of(resource))
    return kind.root.field("status") if kind else None


def _part(status: Any, node: SchemaNode | None, random: Random, share: float) -> Any:
    """Return a status with the fields that it must have, and a random share of the others."""
    if isinstance(status, list):
        return status if random.random() < 0.7 else []
    if not isinstance(status, dict):
        return status
    needed = {*(node.keywords.get("required", ()) if node else ()), "atProvider", "apiVersion", "kind"}
    kept = {key: value for key, value in status.items() if key in needed or random.random() < share}
    return {key: _part(value, node and node.field(key), random, share) for key, value in kept.items()}


def _text(name: str, path: tuple[str, ...], node: SchemaNode | None, key: str, resource: Object) -> str:
    guess = sample_values.strings(name, node.keywords.get("format", "") if node else "")
    if name == "id":
        text = _identifier(key, resource)
    elif guess[0].startswith("arn:"):
        service = type_of(resource)[0].partition(".")[0]
        text = f"arn:aws:{service}:us-east-1:123456789012:{_identifier(key, resource)}/alpha"
    elif guess == sample_values.PLAIN:
        text = f"{re.sub('[^a-z]', '', sample_values.spaced(name).split(' ')[0]) or 'value'}-{_short_hash(key)}"
    else:
        text = guess[0]
    return to_base64(text) if path[-2] == "data" else text


def _identifier(key: str, resource: Object) -> str:
    return external_name(resource) or f"{type_of(resource)[1].lower()}-{_short_hash(key)}"


def _short_hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:8]
