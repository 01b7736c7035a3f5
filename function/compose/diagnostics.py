"""Finds what Crossplane would accept, and then not handle as the program's author expects.

A mistake that loses something, or gives a wrong result, is fatal. Under `--like` it is a Warning, since function-kcl
lets it pass.
"""

from collections import Counter
from collections.abc import Iterator

from function.call import annotations
from function.call.annotations import ABANDON, KEY, MOVED_FROM, REPLACE_ON, subject
from function.call.input import Spec
from function.common.errors import FunctionError
from function.common.wording import listed, quoted, type_name
from function.compose.state import State
from function.objects.identity import EXTERNAL_NAME, external_identity, external_name, may_share_external_resource
from function.objects.kubernetes import Ref, annotation, meta, not_text, type_of
from function.objects.policies import deletes_external_resource, is_managed
from function.objects.values import Object, dig


def check_input(state: State, spec: Spec) -> None:
    if spec.ttl == 0 and state.xr_type:
        state.instructions.warn(
            "spec.ttl is 0s, which Crossplane takes as no limit: unless another step gives a ttl, "
            "it never polls this XR. To poll often, give a short one, such as 10s"
        )
    if spec.target == "PatchResources":
        for name, count in Counter(resource.name for resource in spec.resources).items():
            if count > 1:
                problem = f"spec.resources has the name {quoted(name)} {count} times, and all but the last are lost"
                state.instructions.object_to(f"{problem}; give each a name of its own", key=name)


def check_metadata(state: State) -> None:
    """Find labels and annotations that are no map of strings, which Crossplane takes for an empty one."""
    for key, resource in state.desired.written.items():
        for part in ("labels", "annotations"):
            values = dig(resource, "metadata", part)
            if not values:
                continue
            if not isinstance(values, dict):
                problem = f"metadata.{part} must be a map, not {type_name(values)}"
                state.instructions.object_to(f"{subject(key)}: {problem}", key=key)
            elif odd := not_text(resource, part):
                problem = (
                    f"the value of {listed(map(quoted, odd))} in metadata.{part} is not a string, "
                    f"so Crossplane drops all of its {part}; put it in quotes"
                )
                cautions = _dropped_so_far(state, key, resource) if part == "annotations" else ()
                state.instructions.object_to(". ".join([f"{subject(key)}: {problem}", *cautions]), key=key)
            elif not state.quirks.keeps_null_metadata:
                # Crossplane 2 reads null as "", but Crossplane 1 drops them all.
                values.update({name: "" for name, value in values.items() if value is None})


def check_types(state: State) -> None:
    """Find resources that lack a type or change their kind. Call it once the replacements are known."""
    for key in dict.fromkeys(state.placed):
        resource = state.desired.written.get(key)
        if resource is None:
            continue
        if missing := [name for name in ("apiVersion", "kind") if not resource.get(name)]:
            problem = f"has no {' and no '.join(missing)}; Crossplane will refuse it unless a later step completes it"
            state.instructions.warn(f"{subject(key)} {problem}")
        elif (before := state.observed_types.get(key)) and all(before) and before != type_of(resource):
            _check_change_of_kind(state, key, Ref.to(*before), Ref.to(*type_of(resource)))


def report(state: State) -> None:
    """Fail on the step's mistakes, unless they may come from an answer that the program still lacks."""
    mistakes = state.instructions.mistakes
    if state.quirks.allows_mistakes:
        for mistake in mistakes:
            state.instructions.warn(str(mistake))
    elif mistakes and not state.calls.wait():
        message = listed(dict.fromkeys(map(str, mistakes)), "; and ")
        raise FunctionError(message, kind=mistakes[0].kind, key=mistakes[0].key)


def _check_change_of_kind(state: State, key: str, was: Ref, now: Ref) -> None:
    abandoned = annotations.split_keys(state.annotations[ABANDON].get(key, []))
    if was.group_kind == now.group_kind or key in state.replacing or key in state.successors:
        return
    if state.aliases.desired.get(key, state.live_key(key)) != state.live_key(key):
        return  # An earlier step has made it a second object.
    old, new = state.observed[key], state.desired[key]
    are_managed = is_managed(old) and is_managed(new)
    hand_over = f"to keep its external resource, add {MOVED_FROM}: {key}"
    if {was.kind, was.full_kind} & set(abandoned):
        if are_managed and may_share_external_resource(old, new) and deletes_external_resource(old):
            problem = f"the old object and the new one could both delete {external_identity(old)}; {hand_over} instead"
            state.instructions.object_to(str(annotations.resource_fault(key, ABANDON, problem)), key=key)
        return
    state.instructions.object_to(
        f"{subject(key)} changes from a {was.full_kind} to a {now.full_kind}, so Crossplane forgets the old object and "
        f"leaves it behind; {f'{hand_over}; ' * are_managed}"
        f"to have it deleted, give the new one another {KEY}, or {REPLACE_ON}: "
        f"{'apiVersion' if was.kind == now.kind else 'kind'}; to leave it, add {ABANDON}: {was.full_kind}",
        kind="kind-change",
        key=key,
    )


def _dropped_so_far(state: State, key: str, resource: Object) -> Iterator[str]:
    """Warn of annotations that the live resource never got, and that would replace it once they take effect."""
    if key not in state.observed:
        return
    stated = state.stated_keys.get(key) or annotation(resource, KEY)
    if stated and stated != key == meta(resource, "name"):
        yield f"That hid its key {quoted(stated)} too, so also add {MOVED_FROM}: {quoted(key)}, or it is deleted"
    wanted, live = external_name(resource), external_name(state.observed[key])
    if wanted and live and wanted != live:
        yield f"Also set {EXTERNAL_NAME} to the live one's, {quoted(live)}, or its external resource is abandoned"
