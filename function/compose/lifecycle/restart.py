"""`restart-on`: put a checksum of a workload's configuration on its pod template, so that pods roll when it changes.

A change to how the checksum is made would roll every such workload, so it must stay as it is.
"""

import json
from hashlib import sha256
from typing import Any

from function.call import annotations
from function.call.annotations import RESTART_ON
from function.compose.setting import set_leaves
from function.compose.state import State
from function.objects.values import Object, dig, text_at

CHECKSUM = "krm.kcl.dev/checksum"
_WORKLOADS = ("DaemonSet", "Deployment", "Job", "ReplicaSet", "StatefulSet")


def add_checksums(state: State) -> None:
    # All are computed before any is written, since one workload may list another.
    checksums = {key: _checksum(state, key, values) for key, values in state.annotations[RESTART_ON].items()}
    for key, checksum in checksums.items():
        if checksum is None:
            continue
        who = annotations.subject(key)
        workload = _unwrapped(state.desired.edit(key))
        patch: Object = {"metadata": {"annotations": {CHECKSUM: checksum}}}
        for step in reversed(_template_path(workload, who)):
            patch = {step: patch}
        set_leaves(workload, patch, f"{who}: annotation {RESTART_ON}")


def _checksum(state: State, key: str, values: list[str]) -> str | None:
    sources = annotations.split_keys(values)
    contents = []
    for source in sources:
        if source in state.desired:
            resource = _unwrapped(state.desired[source])
            contents.append({name: value for name, value in resource.items() if name not in ("metadata", "status")})
        elif not state.may_come_later(source):
            raise annotations.fault(
                annotations.subject(key), RESTART_ON, annotations.unknown_key(source, state.desired)
            )
    text = json.dumps(_as_doubles(contents), sort_keys=True, separators=(",", ":"))
    return sha256(text.encode()).hexdigest() if sources else None


def _as_doubles(value: Any) -> Any:
    """Protobuf has only doubles, and the checksum must not depend on which step made a resource."""
    if isinstance(value, dict):
        return {name: _as_doubles(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_as_doubles(part) for part in value]
    return value + 0.0 if type(value) in (int, float) else value


def _unwrapped(resource: Object) -> Object:
    """Look inside provider-kubernetes' Object."""
    manifest = dig(resource, "spec", "forProvider", "manifest")
    return manifest if resource.get("kind") == "Object" and isinstance(manifest, dict) else resource


def _template_path(workload: Object, who: str) -> tuple[str, ...]:
    kind = text_at(workload, "kind")
    if kind == "CronJob":
        return ("spec", "jobTemplate", "spec", "template")
    if kind in _WORKLOADS or isinstance(dig(workload, "spec", "template"), dict):
        return ("spec", "template")
    raise annotations.fault(who, RESTART_ON, f"this {kind or 'resource'} has no pod template at spec.template")
