"""Digests, and which tag is the highest version."""

import re
from collections.abc import Iterable

DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")
# The lenient rule of the Go library that kpm uses. To it, the commit 9f3a9c2 is a pre-release of version 9.
_VERSION = re.compile(r"v?([0-9]{1,18}(?:\.[0-9]{1,18})*)(?:-([\w~.-]+)|([A-Za-z~][\w~.-]*))?(?:\+[\w~.-]+)?", re.ASCII)
_COMMIT = re.compile(r"(?=[0-9]*[a-f])[0-9a-f]{6,}(?![0-9a-z])")
_SURELY_A_VERSION = re.compile(r"v|[0-9]+\.[0-9]|[0-9]{1,2}$")  # Unlike a date or a build's number.


def highest(versions: Iterable[str]) -> str | None:
    """Return the highest version, pre-releases included. `latest`, a commit or a signature's tag is no version."""
    ranked = [
        (bool(_SURELY_A_VERSION.match(version)), _rank(match), version)
        for version in versions
        if (match := _VERSION.fullmatch(version[:256])) and not _COMMIT.match(version)
    ]
    return max(ranked)[-1] if ranked else None


def _rank(match: re.Match[str]) -> tuple[list[int], bool, list[tuple[bool, int, str]]]:
    numbers = [int(number) for number in match[1].split(".")]
    while numbers and numbers[-1] == 0:
        numbers.pop()
    prerelease = match[2] or match[3] or ""
    words = [(False, int(word), "") if word.isdigit() else (True, 0, word) for word in prerelease.split(".")]
    return numbers, not prerelease, words
