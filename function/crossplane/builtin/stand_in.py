"""A step whose function is not run: it passes everything on, and adds what the user says that the function would."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.struct_pb2 import Struct

from function.objects import structs
from function.objects.values import Object, merged


@dataclass(frozen=True)
class StandIn:
    resources: Mapping[str, Object] = field(default_factory=dict)
    """By key. Each is merged over what earlier steps desired there."""
    context: Object = field(default_factory=dict)
    xr: Object = field(default_factory=dict)

    def __call__(self, req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
        rsp = fnv1.RunFunctionResponse(desired=req.desired, context=req.context)
        for key, resource in self.resources.items():
            _add(rsp.desired.resources[key].resource, resource)
        _add(rsp.context, self.context)
        _add(rsp.desired.composite.resource, self.xr)
        return rsp


def _add(struct: Struct, fields: Object) -> None:
    structs.fill(struct, merged(structs.to_dict(struct), fields))
