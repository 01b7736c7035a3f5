"""`restart-on`: put a checksum of a workload's configuration on its pod template, so that pods roll when it changes.

A change to how the checksum is made would roll every such workload, so it must stay as it is.
"""

import json
from contextlib import suppress
from hashlib import sha256
from typing import Any

from function.call import annotations
from function.call.annotations import CHECKSUM, REPLACE_ON, RESTART_ON
from function.compose.patch import set_leaves
from function.compose.state import State
from function.objects.fieldpath import parse_paths, with_leaves, with_value
from function.objects.identity import MANIFEST
from function.objects.kubernetes import Ref
from function.objects.values import Object, dig, text_at

_WORKLOADS = ("DaemonSet", "Deployment", "Job", "ReplicaSet", "StatefulSet")
_NO_ROLLOUT = (("apps", "ReplicaSet"), ("", "ReplicationController"))


def add_checksums(state: State) -> None:
    # All are computed before any is written, since one workload may list another.
    known: dict[tuple[str, ...], str | None] = {}
    checksums = {}
    for key, values in state.annotations[RESTART_ON].items():
        if (sources := tuple(annotations.split_keys(values))) not in known:
            known[sources] = _checksum(state, key, sources)
        checksums[key] = known[sources]
    for key, digest in checksums.items():
        if digest is None:
            continue
        who = annotations.subject(key)
        workload = _unwrapped(state.desired.edit(key))
        patch = with_value({}, (*_template_path(workload, who), "metadata", "annotations", CHECKSUM), digest)
        set_leaves(workload, patch, f"{who}: annotation {RESTART_ON}")
        if (problem := _why_no_rollout(workload)) and not _is_replaced(state, key):
            state.instructions.object_to(str(annotations.fault(who, RESTART_ON, problem)), key=key)


def checksum(value: Any) -> str:
    # Protobuf has only doubles, and the checksum must not depend on which step made a resource.
    doubles = with_leaves(value, lambda leaf: leaf + 0.0 if type(leaf) in (int, float) else leaf)
    return sha256(json.dumps(doubles, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _is_replaced(state: State, key: str) -> bool:
    """Whether `replace-on` covers the checksum, so that a change makes a new workload."""
    inside = MANIFEST if _unwrapped(state.desired[key]) is not state.desired[key] else ()
    stamped = (*inside, "spec", "template", "metadata", "annotations", CHECKSUM)
    with suppress(ValueError):  # `replace-on` reports a bad path itself.
        paths = (path for text in state.annotations[REPLACE_ON].get(key, ()) for path in parse_paths(text))
        return any(stamped[: len(path)] == path for path in paths)
    return False


def _why_no_rollout(workload: Object) -> str | None:
    ref = Ref.of(workload)
    if ref.group_kind == ("batch", "Job"):
        return f"a Job's pod template is immutable, so the change will be refused; add {REPLACE_ON}: spec.template"
    if ref.group_kind in _NO_ROLLOUT:
        return f"a {ref.kind} restarts no pod when its template changes; use a Deployment"
    if ref.group == "apps" and dig(workload, "spec", "updateStrategy", "type") == "OnDelete":
        return (
            f"a {ref.kind} with the update strategy OnDelete restarts no pod when its template changes; "
            "use RollingUpdate, or remove the annotation"
        )
    return None


def _checksum(state: State, key: str, sources: tuple[str, ...]) -> str | None:
    contents = []
    for source in sources:
        if source in state.desired:
            resource = _unwrapped(state.desired[source])
            contents.append({name: value for name, value in resource.items() if name not in ("metadata", "status")})
        elif not state.may_come_later(source):
            raise annotations.resource_fault(key, RESTART_ON, annotations.unknown_key(source, state.desired))
    return checksum(contents) if sources else None


def _unwrapped(resource: Object) -> Object:
    """Look inside provider-kubernetes' Object."""
    manifest = dig(resource, *MANIFEST)
    return manifest if resource.get("kind") == "Object" and isinstance(manifest, dict) else resource


def _template_path(workload: Object, who: str) -> tuple[str, ...]:
    kind = text_at(workload, "kind")
    if kind == "CronJob":
        return ("spec", "jobTemplate", "spec", "template")
    if kind in _WORKLOADS or isinstance(dig(workload, "spec", "template"), dict):
        return ("spec", "template")
    raise annotations.fault(who, RESTART_ON, f"this {kind or 'resource'} has no pod template at spec.template")
