"""Pieces of messages. Each is bounded, since a message ends up in an XR's status."""

import json
from collections.abc import Iterable
from difflib import get_close_matches

from function.common.checkpoints import checkpoint

_LONGEST_VALUE = 300  # A Kubernetes name has up to 253 characters.
_JSON = json.JSONEncoder(ensure_ascii=False, default=str)


def quoted(value: object) -> str:
    """Write a value as JSON, which also keeps control characters out of terminals and logs."""
    return shortened(_JSON.encode(value), _LONGEST_VALUE)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}..."


def listed(parts: Iterable[str], separator: str = ", ", most: int = 20) -> str:
    shown = list(parts)
    if len(shown) > most:
        shown[most:] = [f"and {len(shown) - most} more"]
    return separator.join(shown)


def nearest(word: str, known: Iterable[str]) -> str:
    """Return the most similar of the known words, of which there must be one."""
    checkpoint()
    by_lower_case = {key.lower(): key for key in known}
    return by_lower_case[get_close_matches(word[:_LONGEST_VALUE].lower(), by_lower_case, n=1, cutoff=0)[0]]


def type_name(value: object) -> str:
    names = {dict: "a map", list: "a list", str: "a string", bool: "a boolean", int: "a number", float: "a number"}
    return "null" if value is None else names.get(type(value), "something else")


def printable(text: str) -> str:
    """Keep users' text from steering the terminal."""
    return "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in text)
