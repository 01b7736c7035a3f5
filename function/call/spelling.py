"""Tells a misspelling of one of this function's annotations from somebody else's annotation."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from function.call import annotations
from function.call.annotations import DESCRIPTIONS, MOVED_FROM, ON_REMOVAL, PREFIX, REPLACE_ON
from function.common.checkpoints import checkpoint
from function.common.wording import nearest

# KCL's other tools and function-kcl's examples put these on their own objects, which a program may compose.
_OF_OTHER_TOOLS = {PREFIX + name for name in ("version", "type", "allow-insecure-source", "default_ready")}
_KNOWN = {*DESCRIPTIONS, *annotations.WRITTEN, *_OF_OTHER_TOOLS}
_MEANINGS = {name.removeprefix(PREFIX): name for name in DESCRIPTIONS} | {"protect": "spec.protect"}
_MEANINGS |= dict.fromkeys(("orphan", "deletion-policy", "on-delete", "on-deletion"), ON_REMOVAL)
_LONGEST = 317  # Kubernetes refuses a longer name.
_ALIKE = 0.75


def is_unknown(name: str) -> bool:
    """Whether the name has our prefix, and means nothing."""
    return name.startswith(PREFIX) and name not in _KNOWN


def meant_by(name: str) -> str | None:
    """Return what was most likely meant, if the name is nearly one of ours."""
    return None if name in _KNOWN or len(name) > _LONGEST else _meant_by(name)


@lru_cache(4096)
def _meant_by(name: str) -> str | None:
    checkpoint()
    words = _words(name)
    # The others are too common a word without a prefix.
    if (prefixed := PREFIX + "-".join(words)) in (MOVED_FROM, REPLACE_ON, ON_REMOVAL):
        return prefixed
    before, slash, after = name.partition("/")
    prefix, last = (_words(before), _words(after)) if slash else (words[:3], words[3:])
    ours, given = _words(PREFIX), "-".join(last)
    is_near = _are_alike(".".join(prefix), ".".join(ours)) or ("kcl" in prefix and "-" in given)
    if is_near and _are_alike(given, closest := nearest(given, _MEANINGS)):
        return _MEANINGS[closest]
    # Under our very prefix, one word in common is enough, as in `renamed-from`.
    sharing = [known for known in _MEANINGS if set(last) & set(known.split("-")) - {"on"}]
    return _MEANINGS[nearest(given, sharing)] if prefix == ours and sharing else None


def _words(text: str) -> list[str]:
    """Split at punctuation, and where camelCase does."""
    return [word.lower() for word in re.findall("[A-Z]+(?![a-z])|[A-Za-z][a-z]*|[0-9]+", text)]


def _are_alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one, other).ratio() >= _ALIKE
