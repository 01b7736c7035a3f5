"""Places an XR's resources. Those that arrows join make one cluster, in which what is needed stands to the left."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from fast_sugiyama import from_edges

from function.reports.html.nodes import Node

WIDTH, HEIGHT = 196, 58
"""Of a card, in pixels."""
_COLUMN, _ROW = WIDTH + 52, HEIGHT + 12
_MOST_ARROWS = 2000  # Two globs can ask for an arrow between any two resources.
_MOST_ROUTED = 150  # With more arrows than this, they go straight, and not round the cards in their way.

Point = tuple[int, int]


class Arrow(NamedTuple):
    source: int
    target: int
    is_read: bool
    """The target reads the source's fields, and has no `depends-on` for it."""
    curve: str
    """An SVG path."""


class Subgraph(NamedTuple):
    cards: Sequence[tuple[int, int, int]]
    """Each resource's index among its siblings, and its top left corner."""
    arrows: Sequence[Arrow] = ()


def clusters(siblings: Sequence[Node]) -> tuple[list[Subgraph], int]:
    """Return the clusters in the order of their first resources, and how many arrows are left out."""
    indexes = {each.key: index for index, each in enumerate(siblings)}
    needs = [
        {indexes[key]: key not in stated for key in (*each.depends_on, *each.reads) if indexes.get(key, own) != own}
        for own, each in enumerate(siblings)
        for stated in [set(each.depends_on)]
    ]
    total = sum(map(len, needs))
    most = max(_MOST_ARROWS // len(siblings), 1) if total > _MOST_ARROWS else total
    edges = tuple((need, own, is_read) for own, each in enumerate(needs) for need, is_read in [*each.items()][:most])
    return _arranged(len(siblings), edges), total - len(edges)


@lru_cache(maxsize=256)
def _arranged(count: int, edges: tuple[tuple[int, int, bool], ...]) -> list[Subgraph]:
    touching: list[dict[tuple[int, int], bool]] = [{} for _ in range(count)]
    for source, target, is_read in edges:
        touching[source][source, target] = touching[target][source, target] = is_read
    found, placed = [], set[int]()
    for first in (each for each in range(count) if each not in placed):
        members = [first]
        placed.add(first)
        for member in members:
            members += (new := {end for pair in touching[member] for end in pair} - placed)
            placed |= new
        kinds = {pair: is_read for member in members for pair, is_read in touching[member].items()}
        found.append(_joined(sorted(members), kinds) if kinds else Subgraph([(first, 0, 0)]))
    return found


def _joined(members: Sequence[int], kinds: dict[tuple[int, int], bool]) -> Subgraph:
    """Lay out one cluster. Its cards are numbered from 0, or the library would give a bend a card's number."""
    numbers = {index: number for number, index in enumerate(members)}
    pairs = [(numbers[source], numbers[target]) for source, target in kinds]
    is_routed = len(pairs) <= _MOST_ROUTED
    ((positions, _, _, routed),) = from_edges(
        pairs, vertex_spacing=_ROW, ranking_type="up", dummy_vertices=is_routed, transpose=is_routed, check_layout=False
    )
    top, first = min(x for _, (x, _) in positions), max(y for _, (_, y) in positions)
    at = {int(node): (round((first - y) / _ROW) * _COLUMN, round(x - top)) for node, (x, y) in positions}
    links = [(int(a), int(b)) for a, b in routed or pairs]
    onward, arrows = {a: b for a, b in links if a >= len(members)}, []
    for route in ([a, b] for a, b in links if a < len(members)):
        while route[-1] in onward:
            route.append(onward[route[-1]])
        for each in (route, route[::-1]):  # The library turns arrows round to break a ring.
            if (pair := (members[each[0]], members[each[-1]])) in kinds:
                arrows.append(Arrow(*pair, kinds.pop(pair), _curve([at[node] for node in each])))
    return Subgraph([(index, *at[number]) for index, number in numbers.items()], arrows)


def _curve(corners: Sequence[Point]) -> str:
    """Return an arrow's SVG path, from a card's side, level through the columns between, to a card's side."""
    leaving, entering = (WIDTH, 0) if corners[0][0] < corners[-1][0] else (0, WIDTH)
    level = HEIGHT // 2 + (0 if leaving else 10)  # An arrow back must not hide the one forth.
    parts: list[str] = []
    for (x1, y1), (x2, y2) in pairwise(corners):
        start, end = f"{x1 + leaving} {y1 + level}", f"{x2 + entering} {y2 + level}"
        middle = (x1 + x2 + WIDTH) // 2
        parts.append(f"{'L' if parts else 'M'}{start}C{middle} {y1 + level} {middle} {y2 + level} {end}")
    return "".join(parts)
