"""One pipeline step, from items to the answer. The order of these lines decides how the features interact."""

from function.call import annotations
from function.call.input import INSTRUCTION_API, Spec
from function.compose.items import read_item
from function.compose.lifecycle import ordering, readiness
from function.compose.lifecycle.keep import keep_observed
from function.compose.lifecycle.protect import check_protected
from function.compose.lifecycle.restart import add_checksums
from function.compose.lifecycle.usages import add_usages
from function.compose.state import State
from function.compose.targets import TARGETS
from function.objects.values import Object, merged


def compose(state: State, spec: Spec, items: list[Object]) -> None:
    """Apply the items to the state. Both are changed, so after a FunctionError neither is of any use."""
    state.xr.update(state.xr_type)
    state.held_earlier = ordering.held_earlier(state.context)
    _follow_instructions(state, [item for item in items if _is_instruction(item)])
    TARGETS[spec.target](state, [read_item(item) for item in items if not _is_instruction(item)], spec)
    _warn_of_untyped(state)

    keep_observed(state)
    add_checksums(state)  # After keep, since a kept value is content. Before anything is held back.

    readiness.mark_resources(state)
    if spec.auto_ready:
        readiness.mark_healthy(state)

    graph = ordering.dependencies(state)
    ordering.hold_back(state, graph)
    if spec.usages:
        add_usages(state, graph)
    if spec.protect and not state.provisional:
        check_protected(state, spec.protect)


def _is_instruction(item: Object) -> bool:
    return item.get("apiVersion") == INSTRUCTION_API


def _follow_instructions(state: State, items: list[Object]) -> None:
    for item in items:
        state.instructions.add(item)
    for data in state.instructions.context:
        for name, value in data.items():
            state.context[name] = merged(state.context.get(name), value)
    asked = state.instructions.requirements
    state.provisional = any(name not in answers for kind, answers in state.answered.items() for name in asked[kind])


def _warn_of_untyped(state: State) -> None:
    for key in state.placed:
        if missing := [name for name in ("apiVersion", "kind") if not state.desired[key].get(name)]:
            state.instructions.warn(
                f"{annotations.subject(key)} has no {' and no '.join(missing)}; "
                "Crossplane will refuse it unless a later step completes it"
            )
