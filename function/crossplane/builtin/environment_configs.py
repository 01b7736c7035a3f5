"""function-environment-configs: merges the data of EnvironmentConfigs into the context."""

from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from pydantic import Field

from function.common.errors import FunctionError
from function.common.input_models import Entries, Foreign
from function.common.wording import quoted
from function.crossplane.builtin.selection import (
    ENVIRONMENT,
    Policy,
    ResourceSource,
    answer,
    environment,
    parse_path,
    spec_of,
)
from function.objects.kubernetes import meta
from function.objects.values import Object, merged

_CONFIG_TYPE = ("apiextensions.crossplane.io/v1beta1", "EnvironmentConfig")
_LONGEST_LIST = 1024  # crossplane-runtime's limit on an index in a path that is set.


class _ConfigSource(ResourceSource):
    to_field_path: str = ""


class _EnvironmentSpec(Foreign):
    environment_configs: Entries[_ConfigSource] | None = None
    default_data: Object = Field(default_factory=dict)
    policy: Policy = Policy()


def amend(req: fnv1.RunFunctionRequest, rsp: fnv1.RunFunctionResponse) -> None:
    spec = spec_of(req, _EnvironmentSpec)
    entries = {f"environment-config-{index}": entry for index, entry in enumerate(spec.environment_configs or ())}
    for name, entry in entries.items():
        if wanted := entry.ask(req, *_CONFIG_TYPE):
            rsp.requirements.resources[name].CopyFrom(wanted)
    if not entries or not req.required_resources:
        return
    selected: Object = {}
    for name, entry in entries.items():
        if name in req.required_resources:
            for config in _select(entry, answer(req, name), name, spec.policy):
                selected = merged(selected, _placed(config, entry.to_field_path))
    whole = merged(spec.default_data, merged(environment(req), selected))
    if not whole.get("apiVersion") and not whole.get("kind"):
        whole |= {"apiVersion": "internal.crossplane.io/v1alpha1", "kind": "Environment"}
    rsp.context[ENVIRONMENT] = whole


def _select(entry: _ConfigSource, found: list[Object], name: str, policy: Policy) -> list[Object]:
    if entry.name is not None:
        if not found and policy.resolution == "Required":
            raise FunctionError(
                f"Required environment config {quoted(entry.name)} not found ({' '.join(_CONFIG_TYPE)})"
            )
        return found
    if entry.selector.mode == "Multiple":
        return entry.selector.narrow(found, name)
    if len(found) != 1:
        raise FunctionError(f"{name}: expected exactly one required resource, got {len(found)}")
    return found


def _placed(config: Object, path: str) -> Any:
    data = config.get("data")
    for step in reversed(parse_path(path)) if path else ():
        if isinstance(step, int) and step > _LONGEST_LIST:
            raise FunctionError(f"toFieldPath {quoted(path)} has an index above {_LONGEST_LIST}")
        data = [*[None] * step, data] if isinstance(step, int) else {str(step): data}
    if not isinstance(data, dict):
        raise FunctionError(f"cannot get data from environment config {quoted(meta(config, 'name'))}")
    return data
