"""The types that every test shares. A spec takes any field, and so does an XR's `status.out`."""

GROUP = "test.example.org"
API = f"{GROUP}/v1"
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_OUT = {"type": "object", "properties": {"out": ANYTHING}}  # Crossplane closes the status itself.


def xrd(kind, scope="Namespaced", *, group=GROUP, spec=ANYTHING, status=_OUT, claim=None):
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}}
    return {
        "apiVersion": f"apiextensions.crossplane.io/{'v1' if scope == 'LegacyCluster' else 'v2'}",
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": f"{_names(kind)['plural']}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": _names(kind),
            "versions": [{"name": "v1", "served": True, "referenceable": True, "schema": schema}],
            **({"claimNames": _names(claim)} if claim else {}),
        },
    }


def crd(kind, scope="Namespaced", *, group=GROUP, spec=ANYTHING):
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": ANYTHING}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{_names(kind)['plural']}.{group}"},
        "spec": {"group": group, "scope": scope, "names": _names(kind), "versions": [version]},
    }


def _names(kind):
    return {"kind": kind, "plural": f"{kind.lower()}s"}


_ZONE = {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "zone is immutable"}]}
_MANAGED = ANYTHING | {"properties": {"zone": _ZONE}}

DEFINITIONS = [
    xrd("XApp"),
    xrd("XPart"),  # For nesting.
    xrd("XPlatform", "Cluster"),
    xrd("XLegacy", "LegacyCluster", claim="Legacy"),
    # These stand for managed resources, and the test is their provider.
    crd("Thing", spec=_MANAGED),
    crd("ClusterThing", "Cluster", spec=_MANAGED),
]
