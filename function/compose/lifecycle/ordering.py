"""`depends-on`: hold a resource back until what it needs is ready.

Only creation waits. Withdrawing a resource that exists would make Crossplane delete it.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter

from function.call import annotations
from function.call.annotations import DEPENDS_ON
from function.common.wording import listed, quoted
from function.compose.lifecycle.readiness import is_ready
from function.compose.state import State
from function.objects.kubernetes import Ref
from function.objects.values import Object

USAGE_KINDS = ("Usage", "ClusterUsage")
_MOST_DEPENDENCIES = 250_000

Graph = Mapping[str, list[str]]


def dependencies(state: State) -> Graph:
    """Return the keys that each resource depends on, with every resource after its dependencies."""
    if not state.annotations[DEPENDS_ON]:
        return {}
    matches = cache(partial(_matches, state, {*state.desired, *state.held}))
    graph, size = {}, 0
    for key, values in state.annotations[DEPENDS_ON].items():
        patterns = annotations.split_keys(values)
        graph[key] = sorted({need for pattern in patterns for need in _needs(state, key, pattern, matches)})
        if (size := size + len(graph[key])) > _MOST_DEPENDENCIES:
            problem = f"the step has more than {_MOST_DEPENDENCIES} dependencies in all; use narrower patterns"
            raise annotations.resource_fault(key, DEPENDS_ON, problem)
    try:
        return {key: graph[key] for key in TopologicalSorter(graph).static_order() if key in graph}
    except CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"there is a cycle: {listed(map(quoted, cycle), ' -> ')}"
        raise annotations.resource_fault(cycle[0], DEPENDS_ON, problem) from None


def hold_back(state: State, graph: Graph) -> None:
    if not graph:
        return
    earlier = {key for key in state.held if key not in state.desired} - state.replacing
    waiting: dict[str, list[str]] = {}
    ready = {need: is_ready(state, need) for need in {need for needs in graph.values() for need in needs}}
    for key, needs in graph.items():
        unready = [need for need in needs if need not in state.desired or not ready[need]]
        if unready and key not in state.observed:
            waiting[key] = unready
            state.hold(key)
    for key in () if state.xr_type else waiting:
        problem = f"an Operation observes nothing and runs once, so it would wait for {listed(waiting[key])} for ever"
        fault = annotations.resource_fault(key, DEPENDS_ON, f"{problem}; remove the annotation")
        state.instructions.object_to(str(fault), key=key)
    waits = [f"{key} waits for {listed(needs)}" for key, needs in sorted(waiting.items())]
    waits += [f"{key} is held back by an earlier step" for key in sorted(earlier)]
    if waits:
        state.instructions.set_condition("DependenciesReady", "False", "Waiting", listed(waits, "; "))
    else:
        state.instructions.set_condition("DependenciesReady", "True", "NothingHeldBack")


def is_usage(resource: Object) -> bool:
    ref = Ref.of(resource)
    return ref.group.endswith(".crossplane.io") and ref.kind in USAGE_KINDS


def _matches(state: State, keys: set[str], pattern: str) -> list[str]:
    # A Usage's key starts with its dependent's, so it would match by accident.
    return [key for key in annotations.matching(pattern, keys) if not is_usage(state.desired.get(key, {}))]


def _needs(state: State, key: str, pattern: str, matches: Callable[[str], list[str]]) -> list[str]:
    if pattern in state.desired or pattern in state.held:
        return [pattern]
    if found := [need for need in matches(pattern) if need != key]:
        return found
    if state.calls.wait():
        return [pattern]
    others = sorted({*state.desired, *state.held} - {key})
    raise annotations.resource_fault(key, DEPENDS_ON, annotations.unknown_key(pattern, others))
