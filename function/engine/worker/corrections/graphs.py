"""Walks of a directed graph, without recursion, since a chain of assignments can be thousands long."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

N = TypeVar("N", bound=Hashable)


def postorder(roots: Iterable[N], successors: Callable[[N], Iterable[N]], seen: set[N] | None = None) -> Iterator[N]:
    """Yield each node that can be reached and is not yet `seen`, after all its successors that are not in a cycle."""
    seen = set() if seen is None else seen
    for root in roots:
        stack = [] if root in seen else [(root, iter(successors(root)))]
        seen.add(root)
        while stack:
            node, rest = stack[-1]
            if (following := next((each for each in rest if each not in seen), None)) is None:
                stack.pop()
                yield node
            else:
                seen.add(following)
                stack.append((following, iter(successors(following))))


def components(edges: dict[N, list[N]]) -> dict[N, int]:
    """Number the nodes so that two have the same number if each can reach the other (Kosaraju's algorithm)."""
    finished = list(postorder(edges, lambda node: edges.get(node, ())))
    reverse: dict[N, list[N]] = {node: [] for node in finished}
    for node, successors in edges.items():
        for each in successors:
            reverse[each].append(node)
    seen: set[N] = set()
    return {
        node: number
        for number, root in enumerate(reversed(finished))
        for node in postorder([root], reverse.__getitem__, seen)
    }
