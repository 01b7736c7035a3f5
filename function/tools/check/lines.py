"""Finds the program's line behind a finding that is no crash. The engine names none, so this goes by the text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from function.common.errors import FunctionError, Place
from function.rules.sightings import Sighting, Spot
from function.rules.subject import Subject
from function.workspace.places import located
from function.workspace.program_text import Line

_IF = re.compile(r"\b(el)?if\b|^\s*else\b")
_REACH = 40  # Lines from a resource's key, within which a field is taken to be that resource's.


def with_line(sighting: Sighting, subject: Subject) -> Sighting:
    lines, spot = subject.source.lines, sighting.spots[0]
    if sighting.place:
        return sighting
    at = _resource(lines, spot)
    if sighting.name == "deletion":
        at = at if at is None else _condition(lines, at)
    elif sighting.name == "unstable" and (impure := _matching(lines, r"\b(datetime\.\w+|crypto\.uuid)\(")):
        at = _nearest(impure, at)
    elif field := "krm.kcl.dev/ready" if sighting.name == "never-ready" else _last_name(spot.field):
        own = _matching(lines, rf"""(?<![\w-]){re.escape(field)}(-when)?["']?\s*[:=](?!=)""")
        near = [index for index in own if at is None or len(own) == 1 or abs(index - at) <= _REACH]
        at = _nearest(near, at) if near else at
    if at is None:
        return sighting
    error = located(FunctionError(lines[at].place), subject.job.pipeline, lines[at].step, subject.job.wiring.position)
    return replace(sighting, place=next(part for part in error.parts if isinstance(part, Place)), excerpt=error.excerpt)


def _resource(lines: Sequence[Line], spot: Spot) -> int | None:
    """Return the line that gives the resource its key, or else its kind."""
    keyed = []
    for index, line in enumerate(lines):
        for text, pattern in _templates(line.text):
            is_reference = re.search(r"\bin\b|ocds|depends-on|restart-on", line.text.partition(text[:3])[0])
            if re.fullmatch(pattern, spot.key) and not is_reference:
                keyed.append(("composition-resource-name" not in line.text, -len(text), index))
    kinds = (
        _matching(lines, rf"""kind"?\s*[:=]\s*"{re.escape(spot.kind)}"|\.{re.escape(spot.kind)}\s*\{{""")
        if spot.kind
        else []
    )
    if keyed and (not min(keyed)[0] or not kinds):
        return min(keyed)[2]
    if keyed:
        return min((index for *_, index in keyed), key=lambda index: min(abs(index - each) for each in kinds))
    return kinds[0] if len(kinds) == 1 else None


def _templates(code: str) -> Iterator[tuple[str, str]]:
    """Yield the fixed text of each string that is no subscript, with a pattern for what the string may become."""
    code = re.sub(r"\$\{[^}]*\}", "\0", re.sub(r"(?<=[\w\])?])\[[^\]]*\]", "", code))
    for before, text, after in re.findall(r'(\+\s*)?"([^"\n]+)"(?=(\s*\+)?)', code):
        parts = text.replace("{}", "\0").split("\0")
        if re.search(r"\w", fixed := "".join(parts)):
            yield fixed, ".+" * bool(before) + ".+".join(map(re.escape, parts)) + ".+" * bool(after)


def _condition(lines: Sequence[Line], at: int) -> int:
    """Return the `if` around the line, or around a use of the variable that holds it."""
    chain = list(_enclosing(lines, at))
    variable = re.match(r"(\w+)\s*[:=]", lines[chain[-1]].text)
    uses = _matching(lines, rf"(?<![\w.\"'-]){variable[1]}\b(?!\s*[:=.\"'-])") if variable else []
    for index in (*chain, *(each for use in uses if use > at for each in _enclosing(lines, use))):
        for candidate in (index, _closing(lines, index)):
            if _IF.search(lines[candidate].text):
                return candidate
    return at


def _enclosing(lines: Sequence[Line], at: int) -> Iterable[int]:
    yield at
    depth = _depth(lines[at])
    for index in range(at - 1, -1, -1):
        if lines[index].text.strip() and _depth(lines[index]) < depth:
            depth = _depth(lines[index])
            yield index


def _closing(lines: Sequence[Line], at: int) -> int:
    if not lines[at].text.rstrip().endswith(("[", "{", "(")):
        return at
    later = range(at + 1, len(lines))
    return next(
        (index for index in later if lines[index].text.strip() and _depth(lines[index]) <= _depth(lines[at])), at
    )


def _depth(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _matching(lines: Sequence[Line], pattern: str) -> list[int]:
    return [index for index, line in enumerate(lines) if re.search(pattern, line.text)]


def _nearest(indexes: Sequence[int], at: int | None) -> int:
    """A resource's fields mostly follow its key."""
    return min(indexes, key=lambda index: 0 if at is None else index - at if index >= at else 3 * (at - index))


def _last_name(field: str) -> str:
    names = re.findall(
        r"\[(?!\d+\])([^\]]+)\]|([^.\[\]\d][^.\[\]]*)", field if "/" not in field or "[" in field else f"[{field}]"
    )
    return "".join(names[-1]) if names else ""
