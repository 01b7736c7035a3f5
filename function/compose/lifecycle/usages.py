"""`usages`: a Crossplane Usage for each dependency that exists, so that deletion runs in reverse order.

Keys and names are function-sequencer's, so a Composition that moves from it keeps its Usages.
"""

from hashlib import sha256
from typing import NamedTuple

from function.call import annotations
from function.call.annotations import DEPENDS_ON
from function.common.wording import quoted
from function.compose.lifecycle.ordering import Graph
from function.compose.state import State
from function.objects.values import Object, text_at

_API_VERSION = "protection.crossplane.io/v1beta1"
_LONGEST_NAME = 63


class _Identity(NamedTuple):
    api_version: str
    kind: str
    name: str
    namespace: str

    def reference(self) -> Object:
        return {"apiVersion": self.api_version, "kind": self.kind, "resourceRef": {"name": self.name}}


def add_usages(state: State, graph: Graph) -> None:
    for by_key, needs in graph.items():
        by = _identity(state, by_key)
        if by is None or _is_usage(state.desired[by_key]):
            continue
        for of_key in needs:
            if of := _identity(state, of_key):
                key = f"{by_key}-{of_key}-usage"
                if key in state.desired.written or (key in state.desired and not _is_usage(state.desired[key])):
                    problem = f"its Usage of {quoted(of_key)} needs the key {quoted(key)}, which is taken"
                    raise annotations.fault(annotations.subject(by_key), DEPENDS_ON, problem)
                state.desired[key] = _usage(by, of)
                state.ready[key] = True


def _identity(state: State, key: str) -> _Identity | None:
    """Identify a resource that exists. Crossplane may have chosen its name and namespace."""
    if key not in state.observed or key not in state.desired:
        return None
    paths = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))
    identity = _Identity(*(text_at(state.observed[key], *path) or text_at(state.desired[key], *path) for path in paths))
    return identity if identity.name else None


def _is_usage(resource: Object) -> bool:
    group = text_at(resource, "apiVersion").partition("/")[0]
    return group.endswith(".crossplane.io") and resource.get("kind") in ("Usage", "ClusterUsage")


def _usage(by: _Identity, of: _Identity) -> Object:
    return {
        "apiVersion": _API_VERSION,
        "kind": "Usage" if of.namespace else "ClusterUsage",
        "metadata": {"name": _name(by, of)} | ({"namespace": of.namespace} if of.namespace else {}),
        # Without the replay, a refused deletion waits for the garbage collector's back-off.
        "spec": {"by": by.reference(), "of": of.reference(), "reason": "dependency", "replayDeletion": True},
    }


def _name(by: _Identity, of: _Identity) -> str:
    base = f"{by.kind}-{by.name}-{of.kind}-{of.name}".lower()
    suffix = f"-{sha256(base.encode()).hexdigest()[:6]}-dependency"
    if len(base + suffix) > _LONGEST_NAME:
        base = base[: _LONGEST_NAME - len(suffix)].removesuffix("-")
    # RBAC names may hold colons, and the cut may end on a dot. Neither is valid in a Usage's name.
    return base.replace(":", "-").removesuffix(".") + suffix
