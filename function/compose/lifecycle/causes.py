"""Why an observed resource is not ready, in words. The XR's condition and `explain` both go by this."""

import re
from typing import NamedTuple

from function.compose.lifecycle.health import is_healthy, is_stale
from function.objects.kubernetes import conditions_of, is_being_deleted, type_of
from function.objects.values import Object, dig, text_at

RESOURCES_READY = "ResourcesReady"
"""The type of the condition in which an XR names the resource that it waits for."""
ADOPTED = "Adopted"
"""The type of the condition in which an XR says how far its adoptions and moves have got."""

# In the order in which they get to the root: a provider's error is in Synced, while Ready only says "Creating".
_BAD = (
    ("Synced", "False"),
    ("LastAsyncOperation", "False"),
    (ADOPTED, "False"),
    (RESOURCES_READY, "False"),
    ("DependenciesReady", "False"),
    ("Failed", "True"),
    ("Stalled", "True"),
    ("ReplicaFailure", "True"),
    ("Suspended", "True"),
    ("PodScheduled", "False"),
    ("AbleToScale", "False"),
    ("ScalingActive", "False"),
    ("Progressing", "False"),
    ("Ready", "False"),
    ("Ready", "Unknown"),
    ("Available", "False"),
    ("Established", "False"),
)
_RULES = {
    "Service": "it has no address",
    "Ingress": "it has no address",
    "Job": "it is not complete",
    "CronJob": "it has not run, or its last run failed",
} | dict.fromkeys(
    ("DaemonSet", "Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"),
    "not all of its pods are up to date and available",
)
# What differs from one attempt to the next, while the cause stays the same.
_VOLATILE = re.compile(
    r"""(?ix) (?P<name>\b(?:request|host|trace|correlation|operation|activity)[ _-]?id\b["']?[:=][ ]?["']?) [\w+/=:.-]+
    | \b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[ ]?[+-]\d\d:?\d\d)?
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b | \b(?:0x)?[0-9a-f]{24,}\b | \b0x[0-9a-f]{6,}\b
    | (?<![\w.-])(?:\d+h)?(?:\d+m)?\d+(?:\.\d+)?(?:ms|µs|ns|s)\b
    | (?<=\d:)\d{4,5}(?=->)
    | (?P<count>\b(?:attempt|retry|try)[ ]\#?)\d+
    | (?<![\w+/-])[\w+/-]{100,}=*"""
)


class Cause(NamedTuple):
    rule: str
    """Such as `Synced is False (ReconcileError)`, or `it has no address`."""
    message: str = ""
    """What the resource itself says. It may hold a secret."""
    condition: str = ""
    """The type of the condition that says so, if one does."""

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}" if self.message else self.rule


def why_not_ready(resource: Object | None, ready_when: str = "") -> Cause:
    """Explain a resource that is known not to be ready. `ready_when` is the expression that judged it, if one did."""
    if resource is None:
        return Cause("it does not exist yet")
    if is_being_deleted(resource):
        return Cause("it is being deleted")
    if cause := complaint(resource):
        return cause
    if ready_when:
        return Cause(f"ready-when does not hold: {ready_when}")
    if is_healthy(resource):
        return Cause("it is healthy, but the pipeline does not mark it ready")
    if is_stale(resource):
        return Cause("its controller has not seen its latest spec")
    if phase := text_at(resource, "status", "phase"):
        return Cause(f"its phase is {phase}")
    api_version, kind = type_of(resource)
    is_built_in = api_version in ("v1", "apps/v1", "batch/v1", "networking.k8s.io/v1")
    if is_built_in and kind in _RULES:
        return Cause(_RULES[kind])
    return Cause("it has no Ready condition" if dig(resource, "status") else "it has no status yet")


def complaint(resource: Object) -> Cause | None:
    """Return the condition that says best what is wrong with the resource, if any does."""
    found = {(text_at(each, "type"), text_at(each, "status")): each for each in conditions_of(resource)}
    for name, status in _BAD:
        if (name, status) in found:
            reason, message = (text_at(found[name, status], part) for part in ("reason", "message"))
            return Cause(f"{name} is {status}" + (f" ({reason})" if reason else ""), message, name)
    return None


def without_volatile_parts(message: str) -> str:
    """Return a message on one line, without the request ids, times and counts that change with each attempt."""
    return _VOLATILE.sub(lambda found: f"{found['name'] or found['count'] or ''}…", " ".join(message.split()))
