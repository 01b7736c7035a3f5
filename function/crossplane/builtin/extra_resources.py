"""function-extra-resources: puts other resources in the context, as lists by name."""

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from pydantic import Field

from function.common.errors import FunctionError
from function.common.input_models import Entries, Foreign
from function.common.wording import quoted
from function.crossplane.builtin.selection import Policy, ResourceSource, answer, spec_of


class _ExtraSource(ResourceSource):
    api_version: str
    kind: str
    into: str
    namespace: str = ""


class _Context(Foreign):
    key: str = "apiextensions.crossplane.io/extra-resources"


class _ExtraResourcesSpec(Foreign):
    extra_resources: Entries[_ExtraSource] = Field(default_factory=list)
    policy: Policy = Policy()
    context: _Context = _Context()


def amend(req: fnv1.RunFunctionRequest, rsp: fnv1.RunFunctionResponse) -> None:
    spec = spec_of(req, _ExtraResourcesSpec)
    for entry in spec.extra_resources:
        if wanted := entry.ask(req, entry.api_version, entry.kind, entry.namespace):
            rsp.requirements.resources[entry.into].CopyFrom(wanted)
    if not req.required_resources:
        return
    selected = {}
    for entry in spec.extra_resources:
        # Also a selector that was left with no labels, as in the real function.
        if entry.into not in req.required_resources:
            raise FunctionError(f"cannot find expected extra resource {quoted(entry.into)}")
        found = answer(req, entry.into)
        if entry.name is None:
            selected[entry.into] = entry.selector.narrow(found, f"extra resource {quoted(entry.into)}")
        elif found:
            selected[entry.into] = found
        elif spec.policy.resolution == "Required":
            raise FunctionError(f"Required extra resource {quoted(entry.into)} not found")
    rsp.context[spec.context.key] = selected
