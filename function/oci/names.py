"""Digests, and which tag is the highest version by the lenient rules of the Go library that kpm uses."""

import re
from collections.abc import Iterable

DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")
_VERSION = re.compile(r"v?([0-9]{1,18}(?:\.[0-9]{1,18})*)(?:-([\w~.-]+)|([A-Za-z~][\w~.-]*))?(?:\+[\w~.-]+)?", re.ASCII)


def highest(versions: Iterable[str]) -> str | None:
    """Pre-releases count. What is no version, such as `latest` or a signature's tag, does not."""
    ranked = [(_rank(match), version) for version in versions if (match := _VERSION.fullmatch(version[:256]))]
    return max(ranked)[1] if ranked else None


def _rank(match: re.Match[str]) -> tuple[list[int], bool, list[tuple[bool, int, str]]]:
    numbers = [int(number) for number in match[1].split(".")]
    while numbers and numbers[-1] == 0:
        numbers.pop()
    prerelease = match[2] or match[3] or ""
    words = [(False, int(word), "") if word.isdigit() else (True, 0, word) for word in prerelease.split(".")]
    return numbers, not prerelease, words
