"""Finds the program's line behind a finding that is no crash. The engine names none, so this goes by the text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from function.simulator.diagnostics import Diagnostic
from function.workspace.program_text import ProgramLine

Finder = Callable[[Sequence[ProgramLine], Diagnostic], int | None]

_IF = re.compile(r"\b(el)?if\b|^\s*else\b")
_REACH = 40  # Lines from a resource's key, within which a field is taken to be that resource's.


def of_field(lines: Sequence[ProgramLine], found: Diagnostic) -> int | None:
    """Return the line that sets the field, or else the resource's."""
    at, names = of_resource(lines, found), [step for step in found.path if isinstance(step, str)]
    own = matching(lines, rf"""(?<![\w-]){re.escape(names[-1])}(-when)?["']?\s*[:=](?!=)""") if names else []
    near = [index for index in own if at is None or len(own) == 1 or abs(index - at) <= _REACH]
    return nearest(near, at) if near else at


def of_condition(lines: Sequence[ProgramLine], found: Diagnostic) -> int | None:
    """Return the line that decides whether the resource is composed."""
    at = of_resource(lines, found)
    return at if at is None else _condition(lines, at)


def of_resource(lines: Sequence[ProgramLine], found: Diagnostic) -> int | None:
    """Return the line that gives the resource its key, or else its kind."""
    keyed, kind = [], found.resource.kind if found.resource else ""
    for index, line in enumerate(lines):
        for text, pattern in _templates(line.text):
            is_reference = re.search(r"\bin\b|ocds|depends-on|restart-on", line.text.partition(text[:3])[0])
            if re.fullmatch(pattern, found.key or "") and not is_reference:
                keyed.append(("composition-resource-name" not in line.text, -len(text), index))
    kinds = matching(lines, rf"""kind"?\s*[:=]\s*"{re.escape(kind)}"|\.{re.escape(kind)}\s*\{{""") if kind else []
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


def _condition(lines: Sequence[ProgramLine], at: int) -> int:
    """Return the `if` around the line, or around a use of the variable that holds it."""
    chain = list(_enclosing(lines, at))
    variable = re.match(r"(\w+)\s*[:=]", lines[chain[-1]].text)
    uses = matching(lines, rf"(?<![\w.\"'-]){variable[1]}\b(?!\s*[:=.\"'-])") if variable else []
    for index in (*chain, *(each for use in uses if use > at for each in _enclosing(lines, use))):
        for candidate in (index, _closing(lines, index)):
            if _IF.search(lines[candidate].text):
                return candidate
    return at


def _enclosing(lines: Sequence[ProgramLine], at: int) -> Iterable[int]:
    yield at
    depth = _depth(lines[at])
    for index in range(at - 1, -1, -1):
        if lines[index].text.strip() and _depth(lines[index]) < depth:
            depth = _depth(lines[index])
            yield index


def _closing(lines: Sequence[ProgramLine], at: int) -> int:
    if not lines[at].text.rstrip().endswith(("[", "{", "(")):
        return at
    later = range(at + 1, len(lines))
    return next(
        (index for index in later if lines[index].text.strip() and _depth(lines[index]) <= _depth(lines[at])), at
    )


def _depth(line: ProgramLine) -> int:
    return len(line.text) - len(line.text.lstrip())


def matching(lines: Sequence[ProgramLine], pattern: str) -> list[int]:
    return [index for index, line in enumerate(lines) if re.search(pattern, line.text)]


def nearest(indexes: Sequence[int], at: int | None) -> int:
    """A resource's fields mostly follow its key."""
    return min(indexes, key=lambda index: 0 if at is None else index - at if index >= at else 3 * (at - index))
