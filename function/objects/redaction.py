"""Keeps the values of Secrets off the screen, also where one is embedded in another object or quoted in an error."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from function.common.errors import FunctionError
from function.objects.kubernetes import Ref
from function.objects.values import Object

MASK = "***"
_FIELDS = ("data", "stringData")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_GO_BYTES = re.compile(r"\[\]byte\{[^}]*\}?|\[\d+(?: \d+)+\]")
_SHORT = 8  # A shorter value may be part of an innocent word.


class Masked(str):
    """Reads as the mask, and compares as the value behind it."""

    hidden: object

    def __new__(cls, hidden: object) -> "Masked":
        masked = super().__new__(cls, MASK)
        masked.hidden = hidden
        return masked

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Masked) and self.hidden == other.hidden

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def masked(value: Any) -> Any:
    """Return a copy in which each secret value is Masked."""
    if isinstance(value, list):
        return [masked(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy: Object = {key: Masked(item) if key == _LAST_APPLIED else masked(item) for key, item in value.items()}
    if _is_secret(value):
        for field in filter(value.get, _FIELDS):
            items = value[field]
            copy[field] = (
                {key: Masked(item) for key, item in items.items()} if isinstance(items, dict) else Masked(items)
            )
        with suppress(AttributeError, KeyError, TypeError):  # Other tools also keep a copy in an annotation.
            notes = copy["metadata"]["annotations"]
            notes |= {key: Masked(text) for key, text in notes.items() if str(text).startswith("{")}
    return copy


def scrubbed(message: str, *objects: Object | None) -> str:
    """Return the message without any of the objects' secret values."""
    values = {" ".join(form.split()) for obj in objects for value in _hidden(masked(obj)) for form in _forms(value)}
    for value in sorted(values - {""}, key=len, reverse=True):
        pattern = re.escape(value) if len(value) >= _SHORT else rf"(?<!\w){re.escape(value)}(?!\w)"
        message = re.sub(pattern, MASK, message) if value in message else message
    return _GO_BYTES.sub(MASK, message) if values else message


def with_string_data_encoded(obj: Object) -> Object:
    """The server moves `stringData` into `data`, where a key that we stop setting would stay for ever."""
    if Ref.of(obj).group_kind != ("", "Secret"):
        return obj
    for field in _FIELDS:
        if not isinstance(items := obj.get(field) or {}, dict):
            raise FunctionError(f"{field} must be a map")
        for key, value in items.items():
            if not isinstance(value, str | None):
                raise FunctionError(f"the value of {key!r} in {field} must be a string; quote it")
    encoded = {key: _encode(text or "") for key, text in (obj.get("stringData") or {}).items()}
    rest = {key: value for key, value in obj.items() if key != "stringData"}
    return rest | {"data": (obj.get("data") or {}) | encoded} if encoded else rest


def _is_secret(value: Object) -> bool:
    return value.get("kind") == "Secret" and value.get("apiVersion", "v1") == "v1"


def _hidden(value: Any) -> Iterator[object]:
    if isinstance(value, Masked):
        yield value.hidden
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _hidden(item)


def _forms(value: object) -> Iterator[str]:
    """Yield the ways in which a server or a webhook might write the value."""
    texts = [str(value), _encode(str(value))]
    with suppress(ValueError):
        texts.append(base64.b64decode(texts[0]).decode())
    for text in texts:
        yield from (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
        yield from (line for line in text.splitlines() if len(line) >= _SHORT)


def _encode(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
