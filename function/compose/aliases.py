"""Resources that a program knows by another key than Crossplane does.

Crossplane deletes whatever it observes under a key that is not desired, so a live object can never change its key. One
that was moved keeps the old key, and says in an annotation what programs call it. A replacement needs a second key
while both exist, and then keeps it. A step runs on a request with the program's keys; `moves` changes them back.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.annotations import ADOPTION, HANDOVER, KNOWN_AS, RETAINED
from function.call.input import CALLS
from function.common.errors import FunctionError
from function.compose.calls import Calls
from function.compose.lifecycle.causes import ADOPTED
from function.compose.request import annotated, unmet_condition
from function.objects.kubernetes import annotation, is_being_deleted
from function.objects.structs import fields_at, to_dict, to_python
from function.objects.values import Object, text_at

_REPLACEMENT = re.compile(r"(.*)~([0-9]{1,9})-[0-9a-f]{8}", re.DOTALL)
_MOST_RUNS = 20

T = TypeVar("T")


@dataclass(frozen=True)
class Aliases:
    """Each map is by the program's key, and holds only what is out of the ordinary."""

    observed: Mapping[str, str] = field(default_factory=dict)
    """Crossplane's key for the observed resource."""
    desired: Mapping[str, str] = field(default_factory=dict)
    """Crossplane's key for what an earlier step desired."""
    others: Mapping[str, Mapping[str, Object]] = field(default_factory=dict)
    """The other generations that exist during a replacement, by Crossplane's key. Programs do not see them."""
    has_records: bool = False
    """Whether the request has a record of an adoption or a handover. The search for aliases finds that out for free."""


NO_ALIASES = Aliases()


class RekeyError(Exception):
    """The program must run again, since its items show that it knows a resource by another key."""

    def __init__(self, moved: Mapping[str, str], promoted: frozenset[str] = frozenset()) -> None:
        """`moved` gives the program's key by Crossplane's. `promoted` are the replacements that take over."""
        self.moved = moved
        self.promoted = promoted


def answer(req: pb.RunFunctionRequest, respond: Callable[[pb.RunFunctionRequest, Aliases], T]) -> T:
    """Call `respond` with a request that has the program's keys."""
    moved: dict[str, str] = {}
    promoted: set[str] = set()
    for _ in range(_MOST_RUNS):
        try:
            return respond(*_rekeyed(req, moved, promoted))
        except RekeyError as found:
            moved |= found.moved
            promoted |= found.promoted
    raise FunctionError(f"the items still move resources to other keys after {_MOST_RUNS} runs of the program")


def program_key(key: str, resource: Object) -> str:
    """Return what programs call the resource that Crossplane has under the key."""
    return _known_as(key, annotation(resource, KNOWN_AS))


def generation(key: str) -> tuple[str, int]:
    """Split one of Crossplane's keys into what it was made from and its generation, which is 1 until it is replaced."""
    found = _REPLACEMENT.fullmatch(key) if "~" in key else None
    return (found[1], int(found[2])) if found else (key, 1)


def _known_as(key: str, text: str | None) -> str:
    """Read `known-as`. It names Crossplane's key too, so a copy of it on another resource means nothing."""
    try:
        known = text_at(json.loads(text), key) if text else ""
    except (ValueError, RecursionError):
        known = ""
    return known or generation(key)[0]


def _program_keys(resources: Mapping[str, pb.Resource]) -> tuple[dict[str, str], bool]:
    """Return the program's key for each of Crossplane's, and whether any records an adoption or a handover."""
    keys, has_records = {}, False
    for key in resources:
        fields = fields_at(resources[key].resource, "metadata", "annotations")
        is_moved = KNOWN_AS in fields
        keys[key] = (
            _known_as(key, fields[KNOWN_AS].string_value if is_moved else None) if is_moved or "~" in key else key
        )
        has_records = has_records or ADOPTION in fields or HANDOVER in fields
    return keys, has_records


def _rekeyed(
    req: pb.RunFunctionRequest, moved: Mapping[str, str], promoted: set[str]
) -> tuple[pb.RunFunctionRequest, Aliases]:
    observed, in_observed = _program_keys(req.observed.resources)
    desired, in_desired = _program_keys(req.desired.resources)
    xr = req.observed.composite
    in_xr = HANDOVER in fields_at(xr.resource, "metadata", "annotations")
    has_records = in_observed or in_desired or in_xr or bool(unmet_condition(xr, ADOPTED))
    retained = _retained(req)
    if not moved and not retained and all(key == known for keys in (observed, desired) for key, known in keys.items()):
        return req, Aliases(has_records=True) if has_records else NO_ALIASES
    # What earlier steps merely retain, this step works out again. What they desire is the latest word on its key.
    observed |= {key: known for key, known in desired.items() if key in observed}
    desired = {key: known for key, known in desired.items() if key not in retained}
    # A key that is in use by itself is no alias, or one of the two resources would be dropped unseen.
    observed |= {key: generation(key)[0] for key, known in observed.items() if observed.get(known) == known != key}
    desired |= {key: known for key, known in moved.items() if key in desired}

    rekeyed = pb.RunFunctionRequest()
    rekeyed.CopyFrom(req)
    rekeyed.observed.resources.clear()
    rekeyed.desired.resources.clear()
    wanted = {known: key for key, known in sorted(desired.items(), key=lambda pair: generation(pair[0])[1])}
    for known, key in wanted.items():
        rekeyed.desired.resources[known].CopyFrom(req.desired.resources[key])

    groups = defaultdict(list)
    for key, known in {**observed, **moved}.items():
        groups[known].append(key)
    live, others = {}, {}
    for known, keys in groups.items():
        live[known] = keys[0]
        if len(keys) > 1:
            others[known] = {key: to_dict(req.observed.resources[key].resource) for key in keys}
            taken_over = promoted | (set() if retained.intersection(keys) else desired.keys())
            live[known] = _current(others[known], taken_over)
            del others[known][live[known]]
            if not retained.intersection(keys) or live[known] in promoted:  # Earlier steps may mean an old one.
                wanted[known] = live[known]
        rekeyed.observed.resources[known].CopyFrom(req.observed.resources[live[known]])
    return rekeyed, Aliases(_differing(live), _differing(wanted), others, has_records)


def _retained(req: pb.RunFunctionRequest) -> set[str]:
    """Return the keys that earlier steps retain. The annotation alone will not do, since functions copy annotations."""
    if RETAINED not in req.context.fields and CALLS not in req.context.fields:
        return set()
    context = {name: to_python(req.context.fields[name]) for name in (RETAINED, CALLS) if name in req.context.fields}
    listed = Calls(context, {}, {}, seeded=False).listed(RETAINED)
    return listed and listed.intersection(annotated(req.desired.resources, RETAINED))


def _current(generations: Mapping[str, Object], taken_over: set[str]) -> str:
    """Return the generation that serves: the oldest, until a newer one takes over or its own deletion has begun."""
    by_age = sorted(generations, key=lambda key: (generation(key)[1], key))
    staying = [key for key in by_age if not is_being_deleted(generations[key])] or by_age
    return next((key for key in reversed(staying) if key in taken_over), staying[0])


def _differing(keys: Mapping[str, str]) -> dict[str, str]:
    return {known: key for known, key in sorted(keys.items()) if known != key}
