"""Walks a JSON value and replaces each secret in it. What takes a secret's place is up to a subclass."""

import base64
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import lru_cache
from typing import Any

from function.objects.kubernetes import is_secret
from function.objects.secrets import embedded, names, shapes
from function.objects.values import Object

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
SECRET_FIELDS = ("data", "stringData")
# What objects are found and matched by. A digest there would change what a program or Crossplane does.
_IDENTITY = frozenset(("labels", "matchLabels", "nodeSelector", "managedFields", "crossplane.io/external-name"))
_NAME_FIELDS = ("name", "key", "parameterName", "Name", "Key")  # Beside a `value`, as in a container's `env`.
_BASE64 = re.compile(r"[A-Za-z0-9+/]{22,}={0,2}")
_COMMENT = re.compile(r"(?<!\S)#.*")
_SHORT = 100
_DEEPEST_TEXT = 8  # How often a text may be held in another.


class Finder(ABC):
    @abstractmethod
    def certain(self, value: Any, is_base64: bool) -> Any:
        """Return what stands for a value of a Secret."""

    @abstractmethod
    def recognised(self, secret: str) -> str:
        """Return what stands for a text, or a part of one, that its name or its shape shows to be a secret."""

    def changed(self, old: Any, new: str) -> Any:
        """Return what stands for a value in which secrets were recognised."""
        return new

    def replaced(self, value: Any, name: str = "", depth: int = 0) -> Any:
        """Return a copy. `name` is that of the field which holds the value."""
        if isinstance(value, str):
            if len(value) <= _SHORT and _is_innocent(name, str(value)):
                return value
            new = self.recognised(value) if names.is_secret(name, value) else self._in_text(value, depth)
            return value if new == value else self.changed(value, new)
        if isinstance(value, dict):
            return self._in_map(value, name, depth)
        if isinstance(value, list):
            flags = [name, *(each if _is_flag(each) else name for each in value)]  # As in `[--password, VALUE]`.
            pairs = zip(flags, value, strict=False)
            return [self.replaced(item, "" if _is_flag(item) else flag, depth) for flag, item in pairs]
        if type(value) in (int, float) and value > 99 and names.sense(name) == "password":
            return self.changed(value, self.recognised(f"{value:.0f}"))
        return value

    def _in_map(self, value: Object, name: str, depth: int) -> Object:
        copy = {
            key: item if key in _IDENTITY else self.replaced(item, _name_of(key, value, name), depth)
            for key, item in value.items()
            if key != LAST_APPLIED and not (key in SECRET_FIELDS and _is_core_secret(value))
        }
        if len(copy) == len(value) and not _is_core_secret(value):
            return copy
        copy = value | copy
        if LAST_APPLIED in value:
            copy[LAST_APPLIED] = self.certain(value[LAST_APPLIED], False)
        if _is_core_secret(value):
            for field in filter(value.get, SECRET_FIELDS):
                if isinstance(items := value[field], dict):
                    copy[field] = {key: self.certain(each, field == "data") for key, each in items.items()}
                else:
                    copy[field] = self.certain(items, False)
            with suppress(AttributeError, KeyError, TypeError):  # Other tools also keep a copy in an annotation.
                notes = value["metadata"]["annotations"].items()
                copies = {key: self.certain(text, False) for key, text in notes if str(text)[:1] == "{"}
                copy["metadata"]["annotations"] |= copies
        return copy

    def _in_text(self, text: str, depth: int) -> str:
        if depth < _DEEPEST_TEXT and (decoded := from_base64(text)):
            new = self._in_text(decoded, depth + 1)
            return text if new == decoded else to_base64(new)
        if not shapes.may_hold_secret(text):
            return text
        if depth < _DEEPEST_TEXT and (documents := embedded.documents(str(text))):
            (inner := _InEmbedded(self)).replaced(documents, "", depth + 1)
            text = embedded.edited(text, inner.edits)
            return _COMMENT.sub(lambda comment: self._in_prose(comment[0]), text)
        return self._in_prose(text)

    def _in_prose(self, text: str) -> str:
        return shapes.hide_settings(shapes.hide_shapes(text, self.recognised), self.recognised)


class _InEmbedded(Finder):
    """Notes what another finder would replace in the documents of a text."""

    def __init__(self, outer: Finder) -> None:
        self._outer = outer
        self.edits: list[tuple[embedded.Scalar, str]] = []

    def certain(self, value: Any, is_base64: bool) -> Any:
        if isinstance(value, embedded.Scalar) and value:
            with suppress(ValueError):
                if is_base64:
                    secret = base64.b64decode(value, validate=True).decode(errors="surrogateescape")
                    return self.changed(value, to_base64(self.recognised(secret)))
            return self.changed(value, self.recognised(value))
        return value

    def recognised(self, secret: str) -> str:
        return self._outer.recognised(str(secret))

    def changed(self, old: Any, new: str) -> Any:
        if new != old:
            self.edits.append((old, new))
        return new


@lru_cache(2**14)  # A fleet's objects say much the same.
def _is_innocent(name: str, text: str) -> bool:
    return not (names.sense(name) or shapes.may_hold_secret(text) or from_base64(text))


def from_base64(text: str) -> str:
    """Return the text that a longer value encodes, as `userData` does, or nothing."""
    if len(text) % 4 == 0 and _BASE64.fullmatch(text):
        with suppress(ValueError):
            return base64.b64decode(text).decode()
    return ""


def to_base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


def _is_core_secret(value: Object) -> bool:
    return is_secret(value) and value.get("apiVersion", "v1") == "v1"


def _is_flag(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("--") and not value.startswith("---") and "=" not in value


def _name_of(key: str, holder: Object, holder_name: str) -> str:
    """Return the name that says what the value under the key is."""
    if key in ("value", "Value", "parameterValue"):
        return next((name for field in _NAME_FIELDS if isinstance(name := holder.get(field), str)), holder_name)
    if key == "secretKey" and "remoteRef" in holder:  # An ExternalSecret names the key that it writes so.
        return ""
    return "password" if holder_name == "stringData" else str(key)
