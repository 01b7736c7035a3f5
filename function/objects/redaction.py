"""Keeps the values of Secrets off the screen and out of files, also where one is embedded in another object."""

import base64
import hmac
import json
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from function.common.errors import FunctionError
from function.objects.kubernetes import Ref
from function.objects.values import Object

MASK = "***"
_FIELDS = ("data", "stringData")
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_GO_BYTES = re.compile(r"\[\]byte\{[^}]*\}?|\[\d+(?: \d+)+\]")
_DIGEST_PREFIX = "redacted-secret-"  # Part of the snapshot's and the recording's formats. 30 hexadecimal digits follow.
_DIGEST = re.compile(f"(?<={_DIGEST_PREFIX})[0-9a-f]{{30}}")
_ENCODED_DIGEST = re.compile("cmVkYWN0ZWQtc2VjcmV0L[A-Za-z0-9+/]{41}==")
# The prefix, and its base64 for each of the three places at which it can start.
_DIGEST_TRACES = re.compile(f"{_DIGEST_PREFIX}|cmVkYWN0ZWQtc2VjcmV0|ZGFjdGVkLXNlY3JldC|ZWRhY3RlZC1zZWNyZXQt")
_OTHER_DIGITS = str.maketrans("0123456789abcdef", "123456789abcdef0")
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


class Redactor:
    """Replaces secret values by digests. Equal values get equal ones. The key is not kept, so none can be guessed."""

    def __init__(self, on_secret: Callable[[bytes], None] = lambda _: None) -> None:
        self._key = secrets.token_bytes(32)
        self._on_secret = on_secret

    def digest(self, secret: bytes) -> bytes:
        """An empty value stays empty, since programs test for that."""
        self._on_secret(secret)
        return secret and _DIGEST_PREFIX.encode() + hmac.digest(self._key, secret, "sha256")[:15].hex().encode()

    def redacted(self, value: Any) -> Any:
        """Return a copy with a digest for each secret value. What was base64 is the digest in base64."""
        return _replaced(value, self._hide)

    def _hide(self, value: Any, is_base64: bool) -> Any:
        if value is None:
            return None
        secret = str(value).encode(errors="surrogatepass")
        if not is_base64:
            return self.digest(secret).decode()
        with suppress(ValueError):
            secret = base64.b64decode(secret, validate=True)
        return base64.b64encode(self.digest(secret)).decode()


def holds_digest(value: Any) -> bool:
    """Say whether a digest is anywhere in the value, also as part of a text or of its base64."""
    return bool(_DIGEST_TRACES.search(value if isinstance(value, str) else json.dumps(value)))


def with_other_digests(value: Any) -> Any:
    """Return a copy as another key would have redacted it. What then comes out differently depends on a secret."""
    if isinstance(value, dict):
        return {key: with_other_digests(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_other_digests(item) for item in value]
    if isinstance(value, str) and _ENCODED_DIGEST.fullmatch(value):
        return _encode(with_other_digests(base64.b64decode(value).decode(errors="replace")))
    return _DIGEST.sub(lambda digits: digits[0].translate(_OTHER_DIGITS), value) if isinstance(value, str) else value


def masked(value: Any) -> Any:
    """Return a copy in which each secret value is Masked."""
    return _replaced(value, lambda item, _: Masked(item))


def _replaced(value: Any, hide: Callable[[Any, bool], Any]) -> Any:
    """`hide` is also told whether the value is in base64."""
    if isinstance(value, list):
        return [_replaced(item, hide) for item in value]
    if not isinstance(value, dict):
        return value
    copy: Object = {key: item if type(item) is str else _replaced(item, hide) for key, item in value.items()}
    if LAST_APPLIED in value:
        copy[LAST_APPLIED] = hide(value[LAST_APPLIED], False)
    if _is_secret(value):
        for field in filter(value.get, _FIELDS):
            items, is_base64 = value[field], field == "data"
            is_map = isinstance(items, dict)
            copy[field] = {key: hide(each, is_base64) for key, each in items.items()} if is_map else hide(items, False)
        with suppress(AttributeError, KeyError, TypeError):  # Other tools also keep a copy in an annotation.
            notes = value["metadata"]["annotations"].items()
            copy["metadata"]["annotations"] |= {key: hide(text, False) for key, text in notes if str(text)[:1] == "{"}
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
