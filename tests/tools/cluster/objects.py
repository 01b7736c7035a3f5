"""Small valid objects."""

OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def resource(api_version, kind, name, metadata=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def namespace(name):
    return resource("v1", "Namespace", name)


def config_map(name, metadata=None, **data):
    return resource("v1", "ConfigMap", name, metadata, data=data or {"key": "value"})


def secret(name, metadata=None, **fields):
    return resource("v1", "Secret", name, metadata, **fields)


def service(name, **spec):
    return resource("v1", "Service", name, spec={"ports": [{"name": "http", "port": 80}], **spec})


def deployment(name, image="web:1", container=None, **spec):
    containers = [{"name": "web", "image": image, **(container or {})}]
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template, **spec}
    return resource("apps/v1", "Deployment", name, spec=spec)


def crd(group, kind, scope="Namespaced", versions=("v1",), spec=OPEN, plural=None):
    plural = plural or f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": OPEN}}}
    common = {"served": True, "schema": schema, "subresources": {"status": {}}}
    listed = [{"name": version, "storage": version == versions[0], **common} for version in versions]
    definition = {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": listed}
    return resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=definition)


def owned_by(live, controller=True):
    reference = {key: live[key] for key in ("apiVersion", "kind")} | {k: live["metadata"][k] for k in ("name", "uid")}
    return {"ownerReferences": [reference | ({"controller": True, "blockOwnerDeletion": True} if controller else {})]}
