"""Finds the copies of credentials, as when a program has put a password into a chart's values."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from function.objects.fieldpath import with_leaves
from function.objects.redaction import Redactor
from function.objects.secrets.finder import to_base64
from function.objects.values import Object

# A connection Secret also holds hosts, ports and names. Elsewhere those are no secret, and programs need them.
_CREDENTIAL_KEY = re.compile(r"(?i)(pass(word|wd|phrase)?|secret|token|key|credentials?|kubeconfig)$")
_SHORTEST, _SHORTEST_WORD = 8, 16  # The password `postgres` is also the name of an engine.
_IDENTITY = ("apiVersion", "kind", "name", "generateName", "namespace", "labels")


def copy_hider(secrets: Iterable[Object], recognised: Iterable[str], redactor: Redactor) -> Callable[[Any], Any]:
    """Return a function that gives each copy in a value its original's digest.

    `secrets` are maps from name to base64, and `recognised` are in no Secret.
    """
    digests: dict[str, str] = {}
    for text in ({*recognised} - redactor.public) | {*_credentials(secrets)}:
        if len(text.strip()) >= (_SHORTEST_WORD if text.isalpha() else _SHORTEST):
            digest = redactor.digest(text.encode(errors="surrogateescape")).decode()
            digests |= {text: digest, to_base64(text): to_base64(digest)}
    if not digests:
        return lambda value: value
    by_start: dict[str, list[str]] = {}
    for text in digests:
        by_start.setdefault(text[:_SHORTEST], []).append(text)

    @lru_cache(2**16)  # A fleet's objects say much the same.
    def hide_in(value: str) -> str:
        windows = {value[at : at + _SHORTEST] for at in range(len(value) - _SHORTEST + 1)}
        for text in sorted((text for start in windows & by_start.keys() for text in by_start[start]), key=len)[::-1]:
            value = value.replace(text, digests[text])
        return value

    return partial(with_leaves, change=lambda leaf: hide_in(leaf) if isinstance(leaf, str) else leaf, skip=_IDENTITY)


def _credentials(secrets: Iterable[Object]) -> Iterator[str]:
    for data in secrets:
        for key in filter(_CREDENTIAL_KEY.search, data):
            with suppress(ValueError, TypeError):
                yield base64.b64decode(data[key]).decode()
