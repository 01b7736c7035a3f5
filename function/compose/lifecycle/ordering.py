"""`depends-on`: hold a resource back until what it needs is ready.

Only creation waits. Withdrawing a resource that exists would make Crossplane delete it.
"""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from function.call import annotations
from function.call.annotations import DEPENDS_ON
from function.common.wording import listed, quoted
from function.compose.instructions import Condition, ConditionEntry
from function.compose.lifecycle.readiness import is_ready
from function.compose.state import State

HELD_BACK = "krm.kcl.dev/held-back"
# When Crossplane calls a step again with the answers to its requirements, the step gets its own context back. This
# entry tells that call which of the held-back keys were its own guess, and the final answer removes it.
_PROVISIONAL = "krm.kcl.dev/held-back-provisionally"

Graph = Mapping[str, list[str]]


def held_earlier(context: Mapping[str, Any]) -> frozenset[str]:
    return _keys(context.get(HELD_BACK)) - _keys(context.get(_PROVISIONAL))


def dependencies(state: State) -> Graph:
    """Return the keys that each resource depends on, with every resource after its dependencies."""
    graph = {key: annotations.split_keys(values) for key, values in state.annotations[DEPENDS_ON].items()}
    for key, needs in graph.items():
        for need in needs:
            if need not in state.desired and not state.may_come_later(need):
                problem = annotations.unknown_key(need, (other for other in state.desired if other != key))
                raise annotations.fault(annotations.subject(key), DEPENDS_ON, problem)
    try:
        return {key: graph[key] for key in TopologicalSorter(graph).static_order() if key in graph}
    except CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"there is a cycle: {listed(map(quoted, cycle), ' -> ')}"
        raise annotations.fault(annotations.subject(cycle[0]), DEPENDS_ON, problem) from None


def hold_back(state: State, graph: Graph) -> None:
    waiting: dict[str, list[str]] = {}
    ready = {need: is_ready(state, need) for need in {need for needs in graph.values() for need in needs}}
    for key, needs in graph.items():
        unready = [need for need in needs if need not in state.desired or not ready[need]]
        if unready and key not in state.observed:
            waiting[key] = unready
            del state.desired[key]
    earlier = {key for key in state.held_earlier if key not in state.desired and key not in waiting}
    _list_in_context(state, HELD_BACK, {*waiting, *earlier})
    _list_in_context(state, _PROVISIONAL, waiting.keys() - state.held_earlier if state.provisional else set())
    if (waiting or earlier) and state.xr_type:
        state.xr_ready = False
    if graph:
        state.instructions.conditions.append(ConditionEntry(condition=_condition(waiting, earlier)))


def _condition(waiting: Graph, earlier: set[str]) -> Condition:
    waits = [f"{key} waits for {listed(needs)}" for key, needs in sorted(waiting.items())]
    waits += [f"{key} is held back by an earlier step" for key in sorted(earlier)]
    if not waits:
        return Condition(type="DependenciesReady", status="True", reason="NothingHeldBack")
    return Condition(type="DependenciesReady", status="False", reason="Waiting", message=listed(waits, "; "))


def _list_in_context(state: State, name: str, keys: set[str]) -> None:
    if keys:
        state.context[name] = sorted(keys)
    elif name in state.context:
        del state.context[name]


def _keys(value: Any) -> frozenset[str]:
    return frozenset(key for key in value if isinstance(key, str)) if isinstance(value, list) else frozenset()
