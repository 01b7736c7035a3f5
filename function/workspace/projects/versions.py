"""Version constraints, as Crossplane and its CLI read them with Masterminds/semver. npm's ranges only look the same."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_SUFFIX = r"(?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
_VERSION = re.compile(rf"v?([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?{_SUFFIX}")
_PART = r"([0-9]+|[xX*])"
_PATTERN = rf"v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_SUFFIX}"
_TERM = re.compile(rf"(!=|>=|=>|<=|=<|~>|[=<>~^]|)\s*{_PATTERN}")
_SEPARATOR = re.compile(r"\s*,\s*|\s+")
_RANGE = re.compile(r"\s*([^\s,|]+)\s+-\s+([^\s,|]+)")
_LONGEST = 512


class _SemVer(NamedTuple):
    """Sorts as semantic versions do."""

    numbers: tuple[int, ...]
    is_release: bool
    prerelease: tuple[tuple[bool, int, str], ...]


class _Comparison(NamedTuple):
    operator: str
    version: _SemVer
    given: int
    """How many of the three numbers are written. The others are wildcards."""

    def allows(self, other: _SemVer) -> bool:
        own, given = self.version, self.given

        def shares(count: int) -> bool:
            return other.numbers[:count] == own.numbers[:count]

        if self.operator == "!=":
            return not shares(given or 3) or (given != 1 and other.prerelease != own.prerelease)
        if self.operator == ">":
            return other.numbers[:given] > own.numbers[:given] if given in (1, 2) else other > own
        if self.operator == "<":
            return other < own
        if self.operator in ("<=", "=<"):
            if given == 3:
                return other <= own
            return other.numbers[: given or 2] <= own.numbers[: given or 2]
        if other < own:
            return False
        if self.operator in (">=", "=>"):
            return True
        if self.operator == "^":
            return shares(1 if own.numbers[0] or given == 1 else 2 if own.numbers[1] or given == 2 else 3)
        if self.operator in ("", "=") and given == 3:
            return other == own
        return (given in (0, 3) and not any(own.numbers)) or shares(min(given, 2))


def is_exact(tag: str) -> bool:
    """Return whether a tag such as v1.2.3 names its version in full, so that no registry need list the others."""
    return bool(tag.startswith("v") and (match := _VERSION.fullmatch(tag)) and match[3] and "+" not in tag)


def newest_first(tags: Iterable[str]) -> list[str]:
    """Leave out those that are no versions. Of v2 and v2.0.0, the one that cannot move comes first."""
    versions = [(version, len(tag), tag) for tag in tags if (version := _tagged(tag))]
    return [tag for *_, tag in sorted(versions, reverse=True)]


def choose_tag(constraint: str, tags: list[str]) -> str | None:
    """Return the highest tag within a constraint such as `v2`, `>=v1.2.0, <v2` or `~1.4`. Other text is a tag."""
    alternatives = [_terms(text.strip()) for text in _RANGE.sub(r">=\1, <=\2", constraint[:_LONGEST]).split("||")]
    if len(constraint) > _LONGEST or not all(alternatives):
        return constraint if constraint in tags else None
    return next((tag for tag in newest_first(tags) if any(_meets(tag, terms) for terms in alternatives)), None)


def _meets(tag: str, terms: list[_Comparison]) -> bool:
    """Whether all the terms allow a tag. A prerelease counts only where one of them names a prerelease."""
    version = _tagged(tag)
    assert version
    counts = version.is_release or not all(term.version.is_release for term in terms)
    return counts and all(term.allows(version) for term in terms)


def _terms(text: str) -> list[_Comparison]:
    """Return nothing unless all of the text is terms."""
    terms, position = [], 0
    while match := _TERM.match(text, position):
        operator, *parts, prerelease = match.groups()
        given = next((index for index, part in enumerate(parts) if not (part or "").isdigit()), 3)
        if not (version := _version(parts[:given], prerelease)):
            break
        terms.append(_Comparison(operator, version, given))
        if match.end() == len(text):
            return terms
        if not (separator := _SEPARATOR.match(text, match.end())):
            break
        position = separator.end()
    return []


def _tagged(tag: str) -> _SemVer | None:
    match = _VERSION.fullmatch(tag)
    return _version([part for part in match.groups()[:3] if part], match[4]) if match else None


def _version(numbers: list[str], prerelease: str | None) -> _SemVer | None:
    words = prerelease.split(".") if prerelease else []
    if any(re.fullmatch("0[0-9]+", word) for word in words):
        return None
    ordered = tuple((False, int(word), "") if word.isdigit() else (True, 0, word) for word in words)
    return _SemVer((*map(int, numbers), 0, 0, 0)[:3], not words, ordered)
