"""Small Compositions and resources."""

import json
from pathlib import Path

from function.common import yamlio

XR = {"apiVersion": "example.org/v1alpha1", "kind": "XBucket", "metadata": {"name": "my-bucket"}, "spec": {"size": 1}}
NAMESPACED_XR = XR | {"metadata": {"name": "my-bucket", "namespace": "team"}}
UID = "f70ef0ce-2b73-5b7b-a497-0ba62f7c6f04"
AUTO_READY = {"step": "ready", "functionRef": {"name": "function-auto-ready"}}


def write(name, *documents):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yamlio.dump(documents))
    return path


def composition(*steps):
    return {
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "buckets"},
        "spec": {"compositeTypeRef": {"apiVersion": XR["apiVersion"], "kind": XR["kind"]}, "pipeline": list(steps)},
    }


def kcl(source, name="make", **step):
    spec = {"source": source, **step.pop("spec", {})}
    return {"step": name, "functionRef": {"name": "any"}, "input": {"kind": "KCLInput", "spec": spec}, **step}


def emits(*items, **step):
    return kcl(f"import json\nitems = json.decode({json.dumps(json.dumps(items))})\n", **step)


def reports(expression, extra="", **step):
    """A step that puts a value, computed from the params `p`, in the XR's status.seen."""
    xr = f'{{apiVersion = "{XR["apiVersion"]}", kind = "{XR["kind"]}", status.seen = {expression}}}'
    return kcl(f'p = option("params")\nitems = [{xr}, {extra}]\n', **step)


def seen(rendered):
    return rendered.xr["status"]["seen"]


def thing(name="", *, kind="Thing", api_version="example.org/v1", fields=None, **metadata):
    metadata |= {"name": name} if name else {}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **(fields or {})}


def wanted(key, name="", *, ready=None, **rest):
    annotations = {"krm.kcl.dev/composition-resource-name": key} | ({"krm.kcl.dev/ready": ready} if ready else {})
    return thing(name, annotations=annotations, **rest)


def existing(key, name="", **rest):
    return thing(name, annotations={"crossplane.io/composition-resource-name": key}, **rest)


def secret(name, namespace, **fields):
    return thing(name, kind="Secret", api_version="v1", namespace=namespace, fields=fields)


def installed(name, package="registry.example.org/other:v1", **annotations):
    prefixed = {f"render.crossplane.io/{key.replace('_', '-')}": value for key, value in annotations.items()}
    fields = {"spec": {"package": package}}
    return thing(name, kind="Function", api_version="pkg.crossplane.io/v1", annotations=prefixed, fields=fields)
