"""One pipeline step, from items to the answer. The order of these lines decides how the features interact."""

from function.call.annotations import ADOPT, ADOPTION, MOVED_FROM, ON_REMOVAL, RETAINED
from function.call.input import Spec
from function.compose import diagnostics
from function.compose.handover import adoption, nested, orphans
from function.compose.handover.records import read_adoption
from function.compose.instructions import is_instruction
from function.compose.items import read_items
from function.compose.lifecycle import deletion, moves, ordering, readiness, replace, usages, waiting
from function.compose.lifecycle.keep import keep_observed
from function.compose.lifecycle.restart import add_checksums
from function.compose.state import HELD_BACK, LEAVING, REPLACING, State
from function.compose.targets import TARGETS
from function.objects.values import Object, merged


def compose(state: State, spec: Spec, items: list[Object]) -> None:
    """Apply the items to the state. Both are changed, so after an exception neither is of any use."""
    state.xr.update({"apiVersion": "", "kind": ""} | state.xr_type if state.quirks.invents_an_xr else state.xr_type)
    rest = _follow_instructions(state, spec, items)
    lost_usages = usages.drop_usages(state, deletion.remove_earlier(state))
    TARGETS[spec.target](state, read_items(state, rest, spec.target), spec)
    if state.quirks.reads_ready_last:
        readiness.take_last(state, spec.target)
    moves.follow_moves(state)  # Before anything reads an observed resource by its key.
    diagnostics.check_input(state, spec)
    diagnostics.check_metadata(state)

    if spec.orphan or state.annotations[ON_REMOVAL]:
        orphans.mark_orphans(state, spec.orphan)
    keep_observed(state)
    add_checksums(state)  # After keep, since a kept value is content. Before anything is held back.

    readiness.mark_resources(state)
    if spec.auto_ready:
        readiness.mark_healthy(state)
    if state.aliases.has_records:
        adoption.mark_unready(state)  # Before depends-on is followed.

    graph = ordering.dependencies(state)
    replace.replace_changed(state)
    ordering.hold_back(state, graph)
    replace.wait_to_create(state, graph)  # After holding back, since what is held may be of a kind not yet installed.
    if state.aliases.has_records or state.annotations[ADOPT] or state.annotations[MOVED_FROM] or spec.orphan:
        _hand_over(state, spec)
    diagnostics.check_types(state)
    diagnostics.report(state)
    if spec.validation:
        from function.compose.validation import validate

        validate(state, fatal=spec.validation == "Fatal")
    if spec.usages:
        usages.add_usages(state, graph)
    if spec.protect:
        deletion.check_protected(state, spec.protect)
    if spec.usages or lost_usages or state.calls.listed(RETAINED):
        usages.retain_in_use(state)
    usages.stop_replays(state, manages_usages=spec.usages or lost_usages)

    held = {key for key in state.held if key not in state.desired}
    if held and state.xr_type:
        state.xr_ready = False
    if spec.auto_ready:
        waiting.report_root_cause(state)
    moves.restore_keys(state)
    lists = {HELD_BACK: held, REPLACING: state.replacing, RETAINED: state.retained, LEAVING: state.leaving}
    state.calls.finish(state.context, lists)


def _hand_over(state: State, spec: Spec) -> None:
    earlier = map(read_adoption, state.earlier_with(ADOPTION).values())
    are_all_done = all(each and each.stage == "done" for each in earlier) and not state.leaving & {*state.desired}
    state.leaving.difference_update(state.placed)  # An earlier step could not know that this one composes them.
    offers = nested.follow_parent(state) | nested.direct_moves(state)
    orphans.release_listed(state, spec.orphan)
    adoption.adopt_resources(state, offers)
    waiting.report_adoptions(state, are_all_done=are_all_done)


def _follow_instructions(state: State, spec: Spec, items: list[Object]) -> list[Object]:
    """Follow the items that are instructions, and return the others."""
    rest = []
    for item in items:
        if is_instruction(item, spec.target, state.quirks):
            state.instructions.add(item)
        else:
            rest.append(item)
    for data in state.instructions.context:
        for name, value in data.items():
            state.context[name] = merged(state.context.get(name), value)
    return rest
