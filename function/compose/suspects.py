"""Warnings about what Crossplane accepts, and then does not handle as its author expects."""

from collections.abc import Iterator

from function.call.annotations import KEY, REPLACE_ON, subject
from function.call.input import Spec
from function.common.wording import listed, quoted
from function.compose.state import State
from function.objects.kubernetes import Ref, type_of
from function.objects.values import Object, dig


def warn(state: State, spec: Spec) -> None:
    placed = set(state.placed)
    for key, resource in state.desired.written.items():
        if key in placed:
            for problem in _of_type(state, key, resource):
                state.instructions.warn(f"{subject(key)} {problem}")
        for problem in _of_metadata(resource):
            state.instructions.warn(f"{subject(key)}: {problem}")
    if spec.ttl == 0 and state.xr_type:
        state.instructions.warn(
            "spec.ttl is 0s, which Crossplane takes as no limit: unless another step gives a ttl, "
            "it never polls this XR. To poll often, give a short one, such as 10s"
        )


def _of_type(state: State, key: str, resource: Object) -> Iterator[str]:
    if missing := [name for name in ("apiVersion", "kind") if not resource.get(name)]:
        yield f"has no {' and no '.join(missing)}; Crossplane will refuse it unless a later step completes it"
    elif (before := state.observed_types.get(key)) and all(before) and before != type_of(resource):
        was, now = Ref.to(*before), Ref.to(*type_of(resource))
        if was.group_kind != now.group_kind and key not in state.replacing:
            yield (
                f"changes from a {was.full_kind} to a {now.full_kind}, so Crossplane forgets the old object and "
                f"leaves it behind; to have it deleted, give the new one another {KEY}, or {REPLACE_ON}: "
                f"{'apiVersion' if was.kind == now.kind else 'kind'}"
            )


def _of_metadata(resource: Object) -> Iterator[str]:
    for part in ("labels", "annotations"):
        values = found if isinstance(found := dig(resource, "metadata", part), dict) else {}
        if odd := [quoted(name) for name, value in values.items() if not isinstance(value, str | None)]:
            yield (
                f"the value of {listed(odd)} in metadata.{part} is not a string, "
                f"so Crossplane drops all of its {part}; put it in quotes"
            )
