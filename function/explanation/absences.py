"""Why a pipeline does not desire a resource."""

import re
from collections.abc import Iterator

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.call import annotations
from function.call.annotations import DEPENDS_ON
from function.common.wording import listed, nearest, quoted
from function.compose.lifecycle.health import is_healthy
from function.engine.causes import UNKNOWN, Decision
from function.engine.tracing import Omission
from function.explanation.answers import Absence
from function.explanation.explainer import Explained
from function.explanation.steps import TracedStep, key_of
from function.explanation.writes import CANNOT_TELL


def why_absent(explained: Explained, key: str, kind: str = "") -> Absence:
    """Explain a key that the reconcile does not desire. `kind` is the resource's, if it is known and not observed."""
    kind = kind or explained.observed.get(key, {}).get("kind", "")
    for step in reversed(explained.steps):
        if key in step.held:
            return _waiting(explained, step, key)
        if step.before(key) and not step.after(key):
            return _removed(explained, step, key)
    programs = [each for each in explained.steps if each.has_program and not each.target.startswith(("Patch", "XR"))]
    omitted = [(step, step.omissions(key)) for step in programs]
    candidates = [(step, each) for step, found in omitted for each in found or () if _may_be(each, key, kind)]
    exact = [pair for pair in candidates if UNKNOWN not in key_of(pair[1].header)]
    for step, omission in (exact or _best_matches(candidates))[:1]:
        conditions = explained.conditions(step, omission.decisions)
        if exact:
            message = "a condition leaves it out" if len(conditions) == 1 else "these conditions leave it out"
        elif conditions[-1].outcome is None:
            message = f"no entry gives its key, in the loop that makes keys like {_shown(omission)}"
        else:
            message = f"a condition leaves out the resource with a key like {_shown(omission)}"
        return Absence("condition", message, step.name, conditions[0].line, conditions)
    for step in (step for step, found in omitted if found is None):
        return Absence("unknown", CANNOT_TELL, step.name)
    keys = list(explained.reconcile.rendered.resources) if explained.reconcile.rendered else []
    for successor in _successors(explained, programs, key, kind):
        return successor
    hint = f"; the nearest key is {quoted(nearest(key, keys))}" if keys else ""
    return Absence("never", f"no step makes it, and no condition was found that leaves it out{hint}")


def dependencies(step: TracedStep, key: str) -> list[str]:
    """Return the keys that the step's `depends-on` names for the resource."""
    texts = [text for each in step.items_for(key) if isinstance(text := each.annotation(DEPENDS_ON), str)]
    if not texts or not step.call.response:
        return []
    keys = [*step.call.response.desired.resources, *step.held]
    found = [
        annotations.matching(each, keys) if annotations.is_glob(each) else [each]
        for each in annotations.split_keys(texts)
    ]
    return sorted({need for needs in found for need in needs} - {key})


def _waiting(explained: Explained, step: TracedStep, key: str) -> Absence:
    assert step.call.response
    desired, observed = step.call.response.desired.resources, explained.observed

    def is_ready(need: str) -> bool:
        stated = desired[need].ready if need in desired else fnv1.READY_FALSE
        return stated == fnv1.READY_TRUE or (not stated and need in observed and is_healthy(observed[need]))

    needs = [each for each in dependencies(step, key) if not is_ready(each)]
    message = f"depends-on waits for {listed(map(quoted, needs))}" if needs else "the step holds it back"
    item, line = step.annotated(key, DEPENDS_ON), explained.annotation_line(key, DEPENDS_ON)
    via = explained.via(step, step.annotation_origin(item, DEPENDS_ON) if item else None, besides=line)
    return Absence("waiting", message, step.name, line, waits_for=needs, via=via)


def _removed(explained: Explained, step: TracedStep, key: str) -> Absence:
    for item in step.instructions("Remove"):
        for index, pattern in enumerate(item.body.get("keys") or ()):
            if annotations.matching(pattern, [key]) and (origin := step.origin(item, ("keys", index))):
                decisions = sorted((each for each in origin.causes if isinstance(each, Decision)), key=str)
                line, conditions = explained.line(step, origin.place), explained.conditions(step, decisions)
                message = "an earlier step makes it, and a Remove takes it out"
                return Absence("removed", message, step.name, line, conditions, explained.inputs(step, origin))
    return Absence("removed", "an earlier step makes it, and this one takes it out", step.name)


def _may_be(omission: Omission, key: str, kind: str) -> bool:
    if UNKNOWN not in (own_key := key_of(omission.header)):
        return own_key == key and bool(key or omission.header.get("kind") == kind)
    pattern = ".*".join(map(re.escape, own_key.split(UNKNOWN)))
    is_of_kind = omission.header.get("kind") == kind or (not kind and own_key.strip(UNKNOWN))
    return bool(is_of_kind and re.fullmatch(pattern, key, re.DOTALL))


def _best_matches(candidates: list[tuple[TracedStep, Omission]]) -> list[tuple[TracedStep, Omission]]:
    """Of keys that are known only in part, return those with the most text, unless several conditions give one."""
    ranks = [(-len(key_of(each.header).replace(UNKNOWN, "")), len(each.decisions)) for _, each in candidates]
    best = [pair for pair, rank in zip(candidates, ranks, strict=True) if rank == min(ranks)]
    return best if len({each.decisions[-1].place for _, each in best}) == 1 else []


def _shown(omission: Omission) -> str:
    return quoted(re.sub(f"{UNKNOWN}+", "*", key_of(omission.header)))


def _successors(explained: Explained, programs: list[TracedStep], key: str, kind: str) -> Iterator[Absence]:
    """Yield a rename if just one resource of its kind is new: a key made from the inputs has probably changed."""
    rendered, observed = explained.reconcile.rendered, explained.observed
    resources = rendered.resources if rendered and key in observed else {}
    new = [name for name, each in resources.items() if each.get("kind") == kind and name not in observed]
    for step in programs if len(new) == 1 else ():
        for item in step.items_for(new[0]):
            if origin := step.origin(item, item.key_path):
                message = f"no step makes this key, and a new {kind} gets the key {quoted(new[0])}"
                line, via = explained.line(step, origin.place), explained.via(step, origin)
                yield Absence("renamed", message, step.name, line, inputs=explained.inputs(step, origin), via=via)
