"""Managed resources with schemas like a real provider's, and what their provider writes to them."""

from tests.real_crossplane.harness import kinds
from tests.real_crossplane.harness.api import holds

GROUP = "cloud.example.org"
API = f"{GROUP}/v1"
EXTERNAL_NAME = "crossplane.io/external-name"
TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}


def fields(*required, **properties):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def list_of(items, *keys):
    keyed = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(keys)} if keys else {}
    return {"type": "array", "items": items, **keyed}


def rule(text):
    return {"x-kubernetes-validations": [{"rule": text}]}


_TAGS = {"type": "object", "additionalProperties": TEXT}
_PARAMETERS = {
    "Database": fields(
        "region",
        region=TEXT | rule("self == oldSelf"),
        size=NUMBER | {"minimum": 1, "maximum": 100},
        engine=TEXT | {"enum": ["postgres", "mysql"], "default": "postgres"},
        version=TEXT | {"pattern": "^[0-9.]+$"},
        backup=fields(days=NUMBER | {"default": 7}, window=TEXT),
        note=TEXT | {"nullable": True},
        tags=_TAGS,
    ),
    "Network": fields(
        region=TEXT,
        public=FLAG | {"default": False},
        databaseId=TEXT,
        zones=list_of(TEXT) | {"x-kubernetes-list-type": "set", "maxItems": 3},
        rules=list_of(fields("name", name=TEXT, port=NUMBER, protocol=TEXT | {"default": "TCP"}), "name"),
        routes=list_of(fields(to=TEXT, weight=NUMBER | {"default": 1})),
        selector=_TAGS | {"x-kubernetes-map-type": "atomic"},
        tags=_TAGS,
    ),
}
_LATE = {"Database": {"version": "16.1", "backup": {"window": "night"}}, "Network": {"routes": [{"to": "all"}]}}


_READY = {"type": "Ready", "status": "True", "reason": "Available", "lastTransitionTime": "2026-01-01T00:00:00Z"}


def _crd(kind, scope):
    spec = fields(
        "forProvider",
        forProvider=_PARAMETERS[kind],
        deletionPolicy=TEXT | {"enum": ["Delete", "Orphan"], "default": "Delete"},
        providerConfigRef=fields("name", name=TEXT) | {"default": {"name": "default"}},
    )
    crd = kinds.crd(kind if scope == "Namespaced" else f"Cluster{kind}", scope, group=GROUP, spec=spec)
    (stored,) = crd["spec"]["versions"]
    crd["spec"]["versions"] += [
        stored | {"name": "v1beta1", "storage": False},
        stored | {"name": "v1alpha1", "storage": False, "served": False},
    ]
    return crd


DEFINITIONS = [_crd(kind, scope) for kind in _PARAMETERS for scope in ("Namespaced", "Cluster")]
KINDS = [crd["spec"]["names"]["kind"] for crd in DEFINITIONS]


def is_managed(obj):
    return obj["apiVersion"].startswith(f"{GROUP}/")


def is_new(obj):
    return is_managed(obj) and "atProvider" not in obj.get("status", {})


def identity(obj):
    """Return the name by which a provider finds the external resource."""
    return (obj["metadata"].get("annotations") or {}).get(EXTERNAL_NAME) or obj["metadata"]["name"]


def make_ready(api, obj):
    """Return whether there was anything to write."""
    return (
        not holds(obj, "Ready")
        and api.write(obj, {"status": {"conditions": [_READY]}}, "provider", "status").is_success
    )


def late_initialise(api, obj):
    """Name a new resource, fill in what its spec leaves open, and report its id. Return whether it was new."""
    if not is_new(obj):
        return False
    kind, given = obj["kind"].removeprefix("Cluster"), obj["spec"]["forProvider"]
    # A database is named by its user, and a network by the cloud.
    name = obj["metadata"]["name"] if kind == "Database" else f"net-{obj['metadata']['uid'][:8]}"
    named = {} if EXTERNAL_NAME in obj["metadata"].get("annotations", {}) else {EXTERNAL_NAME: name}
    filled = {key: value for key, value in _LATE[kind].items() if key not in given} | {"tags": {"managed": "yes"}}
    api.write(obj, {"metadata": {"annotations": named}, "spec": {"forProvider": filled}}, "provider")
    api.write(obj, {"status": {"atProvider": {"id": name}, "conditions": [_READY]}}, "provider", "status")
    return True
