"""Notices when a step stops desiring a live resource.

A request does not say which steps follow, so a resource that is observed and not desired may be a later step's. What
tells the two apart is the step's last answer for that XR, which is remembered. Where there is none, an XR that has
been synced as it is has kept the resource once already, so that is reported only if it is gone at the next call.
"""

import threading
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from cachetools import LRUCache, TTLCache
from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf.struct_pb2 import Struct

from function.call.input import CALLS
from function.common.wording import quoted
from function.objects.kubernetes import Ref, condition_of, controller_of, is_being_deleted, meta
from function.objects.policies import deletes_external_resource, is_managed
from function.objects.structs import fields_at, text_at, to_dict, to_python
from function.objects.values import Object, dig

Fate = Literal["destroyed", "orphaned"]
Keys = frozenset[str]

_NAMES = ("namespace", "name")
_REVISION = ("compositionRevisionRef", "name")
_MOST_XRS = 50_000
_REPORTED_FOR = 600  # Seconds in which another step's report on the same object is a repeat.


class Deletion(NamedTuple):
    key: str
    ref: Ref
    uid: str
    fate: Fate
    revision: str
    is_done: bool = False
    """Whether it was noticed only once the resource had gone."""

    def __str__(self) -> str:
        subject = f"resource {quoted(self.key)} ({f'{self.ref.kind} {self.ref.full_name}'.strip()})"
        by = f" by the revision {self.revision}" if self.revision else ""
        what = "Crossplane has deleted it" if self.is_done else "Crossplane deletes it, unless a later step composes it"
        stays = "; its external resource stays" if self.fate == "orphaned" else ""
        return f"{subject} is no longer desired{by}, so {what}{stays}"


class _LastAnswer(NamedTuple):
    """What a step last answered for one XR."""

    revision: str
    given: Keys
    """What the earlier steps desired."""
    desired: Keys
    missing: Keys
    """What was observed and not desired."""
    asked: int
    """A digest of its requirements, or 0."""
    unconfirmed: Mapping[str, Deletion] = {}
    """Deletions that are reported only if the resource has gone by the next call."""
    is_final: bool = True
    is_known: bool = True
    """False until a call was seen whose answer counted."""


class Deletions:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._xrs = LRUCache[Hashable, dict[int, _LastAnswer]](_MOST_XRS)  # Each by a digest of the step's input.
        self._reported = TTLCache[Hashable, bool](_MOST_XRS, _REPORTED_FOR)

    def find(self, req: pb.RunFunctionRequest, rsp: pb.RunFunctionResponse) -> list[Deletion]:
        """Return the deletions that have not been reported yet. Call it with every answer that is not fatal."""
        xr = req.observed.composite.resource
        identity = text_at(xr, "metadata", "uid") or (text_at(xr, "kind"), *(_meta(xr, each) for each in _NAMES))
        revision = text_at(xr, "spec", "crossplane", *_REVISION) or text_at(xr, "spec", *_REVISION)
        desired = frozenset(rsp.desired.resources)
        asked = hash(rsp.requirements.SerializeToString(deterministic=True))
        now = _LastAnswer(
            revision, frozenset(req.desired.resources), desired, frozenset(req.observed.resources) - desired, asked
        )
        step = hash(req.input.SerializeToString(deterministic=True))
        with self._lock:
            steps = self._xrs.get(identity)
            if steps is None:
                steps = self._xrs[identity] = {}
            elif steps.get(step) == now:
                return []
            before = steps.pop(step, None) or _take_predecessor(steps, now)
            found, steps[step] = _compare(req, rsp, before, now)
            news = [each for each in found if (identity, each.key, each.uid) not in self._reported]
            self._reported.update({(identity, each.key, each.uid): True for each in news})
        return news


def _take_predecessor(steps: dict[int, _LastAnswer], now: _LastAnswer) -> _LastAnswer | None:
    """Find the step from before an edit of its input: of the former revision's, the one that answered most alike."""
    former = [step for step, each in steps.items() if each.revision != now.revision]

    def distance(step: int) -> tuple[int, int]:
        return len(steps[step].given ^ now.given), len(steps[step].desired ^ now.desired)

    return steps.pop(min(former, key=distance)) if former else None


def _compare(
    req: pb.RunFunctionRequest, rsp: pb.RunFunctionResponse, before: _LastAnswer | None, now: _LastAnswer
) -> tuple[list[Deletion], _LastAnswer]:
    """Return what to report, and what to remember."""
    observed = req.observed.resources
    found = [
        each._replace(is_done=True)
        for key, each in (before.unconfirmed if before else {}).items()
        if key not in observed or _meta(observed[key].resource, "deletionTimestamp")
    ]
    if before and before.is_known:
        dropped = now.missing & before.desired - (before.given - now.given)  # The rest, an earlier step dropped.
        unsure = now.missing - before.desired - before.missing
    elif now.missing and _is_synced(req):
        dropped, unsure = now.missing & now.given, now.missing - now.given
    else:
        dropped, unsure = now.missing, frozenset()
    if _is_provisional(req, rsp, before, now):
        unconfirmed = _described(req, dropped | unsure, now.revision)
        kept = before or now._replace(is_known=False)
        return found, kept._replace(revision=now.revision, asked=now.asked, unconfirmed=unconfirmed, is_final=False)
    found += _described(req, dropped, now.revision).values()
    unconfirmed = _described(req, unsure, now.revision)
    given, desired, missing = map(_shared, (now.given, now.desired, now.missing))
    return found, _LastAnswer(now.revision, given, desired, missing, now.asked, unconfirmed)


def _is_provisional(
    req: pb.RunFunctionRequest, rsp: pb.RunFunctionResponse, before: _LastAnswer | None, now: _LastAnswer
) -> bool:
    """Whether Crossplane may discard the answer and call again. A program often desires less until it has answers."""
    wanted = rsp.requirements
    pairs = (
        (wanted.resources, req.required_resources),
        (wanted.extra_resources, req.extra_resources),
        (wanted.schemas, req.required_schemas),
    )
    if CALLS in rsp.context.fields or any(name not in answers for names, answers in pairs for name in names):
        return True
    return before is not None and now.asked != before.asked and bool(now.asked or not before.is_final)


def _is_synced(req: pb.RunFunctionRequest) -> bool:
    """Whether a reconcile has succeeded with this spec and this revision."""
    xr = to_dict(req.observed.composite.resource)
    synced = condition_of(xr, "Synced")
    return synced.get("status") == "True" and synced.get("observedGeneration", -1) == dig(xr, "metadata", "generation")


def _described(req: pb.RunFunctionRequest, keys: Keys, revision: str) -> dict[str, Deletion]:
    found = {}
    for key in sorted(keys):
        live = _outline(req.observed.resources[key].resource)
        # Crossplane only forgets an object whose controller reference has been taken off.
        is_released = dig(live, "metadata", "managedFields") and not controller_of(live)
        if not is_being_deleted(live) and not is_released:
            stays = is_managed(live) and not deletes_external_resource(live)
            found[key] = Deletion(key, Ref.of(live), meta(live, "uid"), "orphaned" if stays else "destroyed", revision)
    return found


def _outline(resource: Struct) -> Object:
    """Convert only what says what a resource is and what its deletion does. Some programs drop all in a first call."""
    metadata = {name: _meta(resource, name) for name in (*_NAMES, "uid", "deletionTimestamp")}
    stored, spec = fields_at(resource, "metadata"), fields_at(resource, "spec")
    metadata |= {name: to_python(stored[name]) for name in ("ownerReferences",) if name in stored}
    policies = {name: to_python(spec[name]) for name in ("managementPolicies", "deletionPolicy") if name in spec}
    return {
        "apiVersion": text_at(resource, "apiVersion"),
        "kind": text_at(resource, "kind"),
        "metadata": metadata | {"managedFields": "managedFields" in stored},
        "spec": policies | {name: {} for name in ("forProvider", "crossplane", "compositionRef") if name in spec},
    }


def _meta(resource: Struct, name: str) -> str:
    return text_at(resource, "metadata", name)


@lru_cache(4096)
def _shared(keys: Keys) -> Keys:
    """Return one copy of equal sets, since the XRs of one Composition mostly have the same keys."""
    return keys
