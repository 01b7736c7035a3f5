"""What a program reads through `option()`, converted from the request only as far as it can read it.

Turning a request into Python values costs ten times as much as parsing it, and most programs read a few fields.
"""

import base64
from collections.abc import Callable, Mapping
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf.struct_pb2 import Struct, Value

from function.call.credentials import REGISTRY_CREDENTIAL, without_logins
from function.call.input import CALLS, OWN_PREFIX, KCLInput
from function.call.parsed import ParsedInput
from function.engine.options.reads import ENTRY, EVERYTHING, Reads
from function.like.quirks import Quirks
from function.objects import structs
from function.objects.values import Object

# How far down in each option a resource can lie. The depth limit is on resources.
_RESOURCE_LEVEL = {"items": 1, "params": 4, "resource_list": 7}
_READY = {pb.READY_TRUE: "True", pb.READY_FALSE: "False"}
# Stands in for the entries of a map of which none is read, because `x or y` and `x?.y` ask whether it is empty.
_UNREAD = {"\0unread": None}


def options(req: pb.RunFunctionRequest, parsed: ParsedInput, max_depth: int, quirks: Quirks, reads: Reads) -> Object:
    """Return the options that come from the request, without those that are never read."""
    params, items = _params(req, parsed.input), parsed.manifests
    if quirks.lacks_required_resources and not _asked(req.required_resources):
        del params["requiredResources"]
    views = {
        "params": params,
        "items": items,
        "resource_list": lambda: _resource_list(req, parsed.input, params, items),
    }
    values = {name: _convert(view, under) for name, view in views.items() if (under := reads.under(name))}
    for name, value in values.items():
        structs.check_depth([value], max_depth, "the request", slack=_RESOURCE_LEVEL[name])
    return values


def _params(req: pb.RunFunctionRequest, input: KCLInput) -> Object:
    params = input.spec.params | {
        "oxr": req.observed.composite.resource,
        "dxr": lambda: _desired_xr(req),
        "ocds": _each(req.observed.resources, _observed),
        "dcds": _each(req.desired.resources, _desired),
        "ctx": lambda: {key: value for key, value in req.context.fields.items() if key != CALLS},
        "extraResources": _each(_asked(req.extra_resources), _required),
        "requiredResources": _each(_asked(req.required_resources), _required),
    }
    if credentials := {name: each for name, each in req.credentials.items() if name != REGISTRY_CREDENTIAL}:
        params["credentials"] = _each(credentials, lambda each: _base64(each.credential_data.data))
    if schemas := _asked(req.required_schemas):
        params["requiredSchemas"] = _each(schemas, lambda schema: schema.openapi_v3)
    return params


def _asked(answers: Mapping[str, Any]) -> Mapping[str, Any]:
    """Leave out the answers to the function's own requirements."""
    return {name: answers[name] for name in answers if not name.startswith(OWN_PREFIX)}


def _each(messages: Mapping[str, Any], view: Callable[[Any], Any]) -> Callable[[], Object]:
    return lambda: {key: lambda key=key: view(messages[key]) for key in messages}


def _desired_xr(req: pb.RunFunctionRequest) -> Object:
    observed = req.observed.composite.resource.fields
    return {
        **req.desired.composite.resource.fields,
        **{key: observed[key] for key in ("apiVersion", "kind") if key in observed},
    }


def _observed(resource: pb.Resource) -> Object:
    return {"Resource": resource.resource, "ConnectionDetails": lambda: _base64(resource.connection_details)}


def _desired(resource: pb.Resource) -> Object:
    return {"Resource": resource.resource, "Ready": _READY.get(resource.ready, "Unspecified")}


def _required(resources: pb.Resources) -> list[Object]:
    return [{"Resource": item.resource} for item in resources.items]


def _base64(data: Mapping[str, bytes]) -> Object:
    return {key: base64.b64encode(value).decode() for key, value in data.items()}


def _resource_list(req: pb.RunFunctionRequest, input: KCLInput, params: Object, items: list[Object]) -> Object:
    given = req.input.fields
    spec: Object = dict(given["spec"].struct_value.fields) if "spec" in given else {}
    spec |= {"source": input.spec.source, "target": input.spec.target, "params": params}
    if input.spec.dependencies:
        spec["dependencies"] = input.spec.dependencies
    config = {
        "metadata": {},
        **given,
        "apiVersion": "krm.kcl.dev/v1alpha1",
        "kind": "KCLRun",
        "spec": {"config": {}} | without_logins(spec),
    }
    return {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items, "functionConfig": config}


def _convert(node: Any, reads: Reads) -> Any:
    """Convert a tree of protobuf values, Python values and functions that give either. Keys come out sorted."""
    kind = type(node)
    if kind is Value:
        which = None if reads.whole else node.WhichOneof("kind")
        if which == "struct_value":
            return _convert_map(node.struct_value.fields, reads)
        return _convert_list(node.list_value.values, reads) if which == "list_value" else structs.to_python(node)
    if kind is Struct:
        return structs.to_dict(node) if reads.whole else _convert_map(node.fields, reads)
    if kind is dict:
        return _convert_map(node, reads)
    if kind is list:
        return _convert_list(node, reads)
    return _convert(node(), reads) if callable(node) else node


def _convert_map(entries: Mapping[str, Any], reads: Reads) -> Object:
    if rest := EVERYTHING if reads.whole else reads.rest:
        return {key: _convert(entries[key], reads.keys.get(key, rest)) for key in sorted(entries)}
    read = {key: _convert(entries[key], under) for key, under in reads.keys.items() if key in entries}
    return read or (_UNREAD if entries else {})


def _convert_list(entries: Any, reads: Reads) -> list[Any]:
    # Any other name under a list is a method, or a test of membership.
    if each := EVERYTHING if reads.keys.keys() - {ENTRY} else reads.under(ENTRY):
        return [_convert(entry, each) for entry in entries]
    return [None] if entries else []
