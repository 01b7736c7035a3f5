"""Keeps secrets off the screen and out of files. `secrets/` says what counts as one."""

import base64
import hmac
import json
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from function.common.errors import FunctionError
from function.objects.fieldpath import leaves, with_leaves
from function.objects.kubernetes import SECRET, Ref
from function.objects.secrets.finder import SECRET_FIELDS, Finder, from_base64, to_base64
from function.objects.secrets.shapes import hide_shapes
from function.objects.values import Object

MASK = "***"
_GO_BYTES = re.compile(r"\[\]byte\{[^}]*\}?|\[\d+(?: \d+)+\]")
_DIGEST_PREFIX = "redacted-secret-"  # Part of the snapshot's and the recording's formats. 30 hexadecimal digits follow.
_DIGEST = re.compile(f"(?<={_DIGEST_PREFIX})[0-9a-f]{{30}}")
_WHOLE_DIGEST = re.compile(f"{_DIGEST_PREFIX}[0-9a-f]{{30}}")
# The prefix, and its base64 for each of the three places at which it can start.
_DIGEST_TRACES = re.compile(f"{_DIGEST_PREFIX}|cmVkYWN0ZWQtc2VjcmV0|ZGFjdGVkLXNlY3JldC|ZWRhY3RlZC1zZWNyZXQt")
_OTHER_DIGITS = str.maketrans("0123456789abcdef", "123456789abcdef0")
_SHORT = 8  # A shorter value may be part of an innocent word.


class Masked(str):
    """Reads as the mask, or as a text with masks in it, and compares as the value behind it."""

    hidden: object
    secrets: Sequence[object]

    def __new__(cls, shown: str, hidden: object = None, secrets: Sequence[object] = ()) -> "Masked":
        masked = super().__new__(cls, shown)
        masked.hidden, masked.secrets = hidden, secrets
        return masked

    def __eq__(self, other: object) -> bool:
        return self.hidden == (other.hidden if isinstance(other, Masked) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class _Masker(Finder):
    def __init__(self) -> None:
        self._secrets: list[str] = []

    def certain(self, value: Any, is_base64: bool) -> Masked:
        return Masked(MASK, value, [value])

    def recognised(self, secret: str) -> str:
        self._secrets.append(secret)
        return MASK

    def changed(self, old: Any, new: str) -> Masked:
        secrets, self._secrets = self._secrets, []
        return Masked(new, old, secrets)


class _Recogniser(Finder):
    def __init__(self) -> None:
        self.found: set[str] = set()

    def certain(self, value: Any, is_base64: bool) -> Any:
        return value

    def recognised(self, secret: str) -> str:
        if not holds_digest(secret):
            self.found.add(secret)
        return secret


def recognised_secrets(value: Any) -> set[str]:
    """Return the secrets that are in no Secret, but that their names or their shapes give away."""
    (recogniser := _Recogniser()).replaced(value)
    return recogniser.found


class Redactor(Finder):
    """Replaces secret values by digests. Equal values get equal ones. The key is not kept, so none can be guessed."""

    def __init__(self, on_secret: Callable[[bytes], None] = lambda _: None) -> None:
        """`on_secret` is told of the values of Secrets."""
        self._key = secrets.token_bytes(32)
        self._on_secret = on_secret
        self._recognised: dict[str, str] = {}
        self.public: set[str] = set()
        """What only looks secret, or is written in a program that is kept. Outside a Secret it stays as it is."""

    def digest(self, secret: bytes) -> bytes:
        """Return what stands for a secret. An empty value stays empty, since programs test for that."""
        return secret and _DIGEST_PREFIX.encode() + hmac.digest(self._key, secret, "sha256")[:15].hex().encode()

    def redacted(self, value: Any) -> Any:
        """Return a copy with a digest for each secret value. What was base64 is the digest in base64."""
        return self.replaced(value)

    def certain(self, value: Any, is_base64: bool) -> Any:
        if value is None:
            return None
        secret = str(value).encode(errors="surrogatepass")
        if is_base64:
            with suppress(ValueError):
                secret = base64.b64decode(secret, validate=True)
        self._on_secret(secret)
        return (base64.b64encode(self.digest(secret)) if is_base64 else self.digest(secret)).decode()

    def recognised(self, secret: str) -> str:
        if secret in self.public or _WHOLE_DIGEST.fullmatch(from_base64(secret) or secret):
            return secret
        self._recognised[digest := self.digest(secret.encode(errors="surrogatepass")).decode()] = secret
        return digest

    def as_name(self, text: str) -> str:
        """Return the name that a program looks something up by. If it was taken for a secret, it is public from now."""
        if text in self._recognised:
            self.public.add(text := self._recognised[text])
        return text


def holds_digest(value: Any) -> bool:
    """Say whether a digest is anywhere in the value, also as part of a text or of its base64."""
    return bool(_DIGEST_TRACES.search(value if isinstance(value, str) else json.dumps(value)))


def with_other_digests(value: Any) -> Any:
    """Return a copy as another key would have redacted it. What then comes out differently depends on a secret."""
    return with_leaves(value, _with_other_digest)


def _with_other_digest(leaf: Any) -> Any:
    if not isinstance(leaf, str) or not holds_digest(leaf):
        return leaf
    if decoded := from_base64(leaf):
        return to_base64(_with_other_digest(decoded))
    return _DIGEST.sub(lambda digits: digits[0].translate(_OTHER_DIGITS), leaf)


def masked(value: Any) -> Any:
    """Return a copy in which each value that is or holds a secret is Masked."""
    return _Masker().replaced(value)


def scrubbed(message: str, *objects: Object | None) -> str:
    """Return the message without any of the objects' secret values, and without what has a secret's shape."""
    return scrubber(*objects)(message)


def scrubber(*objects: Object | None) -> Callable[[str], str]:
    """Return `scrubbed` for many messages, with the objects searched only once."""
    masks = (leaf for obj in objects for _, leaf in leaves(masked(obj)) if isinstance(leaf, Masked))
    values = {" ".join(form.split()) for mask in masks for secret in mask.secrets for form in _forms(secret)}
    longest_first = sorted(values - {""}, key=len, reverse=True)

    def scrub(message: str) -> str:
        for value in [each for each in longest_first if each in message]:
            pattern = re.escape(value) if len(value) >= _SHORT else rf"(?<!\w){re.escape(value)}(?!\w)"
            message = re.sub(pattern, MASK, message)
        return hide_shapes(_GO_BYTES.sub(MASK, message) if values else message, lambda _: MASK)

    return scrub


def with_string_data_encoded(obj: Object) -> Object:
    """Move a Secret's `stringData` into `data`. If the server did, a key that we stop setting would stay for ever."""
    if Ref.of(obj).group_kind != SECRET:
        return obj
    for field in SECRET_FIELDS:
        if not isinstance(items := obj.get(field) or {}, dict):
            raise FunctionError(f"{field} must be a map")
        for key, value in items.items():
            if not isinstance(value, str | None):
                raise FunctionError(f"the value of {key!r} in {field} must be a string; quote it")
    encoded = {key: to_base64(text or "") for key, text in (obj.get("stringData") or {}).items()}
    rest = {key: value for key, value in obj.items() if key != "stringData"}
    return rest | {"data": (obj.get("data") or {}) | encoded} if encoded else rest


def _forms(value: object) -> Iterator[str]:
    """Yield the ways in which a server or a webhook might write the value."""
    texts = [str(value), to_base64(str(value))]
    with suppress(ValueError):
        texts.append(base64.b64decode(texts[0]).decode())
    for text in texts:
        yield from (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
        yield from (line for line in text.splitlines() if len(line) >= _SHORT)
