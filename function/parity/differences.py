"""Lists the resources and fields in which function-kcl's answer would differ from ours."""

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.compose import aliases
from function.fn import Function
from function.items.reading import takes_inline_path
from function.like.quirks import BUNDLED, quirks_of
from function.objects.diff import ABSENT, diff_by_key
from function.objects.fieldpath import FieldPath, format_path
from function.objects.structs import to_dict
from function.objects.values import Object, dig
from function.outcome import Outcome


def find(function: Function, ours: Outcome) -> list[str]:
    """Return how the release with our default engine would compose the same output. Values are left out."""
    execution, quirks = ours.execution, quirks_of(BUNDLED)
    if ours.failure or not execution.output or function.executor.quirks(ours.options).release:
        return []
    parsed = function.executor.parse(ours.request)
    try:
        theirs = aliases.answer(ours.request, lambda req, keys: function.compose(req, keys, parsed, execution, quirks))
    except FunctionError:  # What fails there has no resources that the swap could change.
        return []
    found = between(theirs.response, ours.response)
    if parsed.input.spec.config.arguments and takes_inline_path(parsed.input.spec, quirks):
        found.append("the program gets config.arguments only here")
    return found


def between(theirs: pb.RunFunctionResponse, ours: pb.RunFunctionResponse) -> list[str]:
    if theirs.desired == ours.desired:
        return []
    found = []
    for name, changes in diff_by_key(_resources(theirs), _resources(ours)).items():
        if not changes[0].path:
            found.append(f"{name} exists only {'here' if changes[0].old is ABSENT else 'there'}")
        else:
            found.append(f"{name} differs in {listed(_field(*change) for change in changes)}")
    return found


def _field(path: FieldPath, old: object, new: object) -> str:
    return format_path(path) + (" (its last newline)" if isinstance(old, str) and new == f"{old}\n" else "")


def _resources(rsp: pb.RunFunctionResponse) -> Object:
    composed = {f"resource {quoted(key)}": _content(each) for key, each in sorted(rsp.desired.resources.items())}
    return {"the XR": _content(rsp.desired.composite), **composed}


def _content(resource: pb.Resource) -> Object:
    body = to_dict(resource.resource)
    # Crossplane adds to both maps, so an empty one changes nothing.
    if dig(body, "metadata", "annotations") == {}:
        del body["metadata"]["annotations"]
    for part in ("labels", "annotations"):  # Crossplane reads null as "".
        if isinstance(values := dig(body, "metadata", part), dict):
            values.update({name: "" for name, value in values.items() if value is None})
    if body.get("metadata") == {}:
        del body["metadata"]
    return body | {"readiness": resource.ready, "connectionDetails": dict(resource.connection_details)}
