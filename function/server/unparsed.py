"""A fatal answer to a request that is too large or too deep to parse.

The desired state and the context must come back unchanged all the same, so their bytes are copied across unread.
"""

from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from function.common.errors import FunctionError
from function.compose import response
from function.engine.wire import LENGTH_DELIMITED, encode_field

_PASSED_ON = {
    pb.RunFunctionRequest.DESIRED_FIELD_NUMBER: pb.RunFunctionResponse.DESIRED_FIELD_NUMBER,
    pb.RunFunctionRequest.CONTEXT_FIELD_NUMBER: pb.RunFunctionResponse.CONTEXT_FIELD_NUMBER,
}


def fatal(data: bytes, error: FunctionError) -> tuple[str, bytes]:
    """Return the request's tag and the serialized response. Raise DecodeError if `data` is no message at all."""
    req = pb.RunFunctionRequest()
    passed_on = []
    for field in UnknownFieldSet(Empty.FromString(data)):  # type: ignore[attr-defined]
        if field.wire_type != LENGTH_DELIMITED:
            continue
        if field.field_number == req.META_FIELD_NUMBER:
            req.meta.MergeFromString(field.data)
        elif number := _PASSED_ON.get(field.field_number):
            passed_on.append(encode_field(number, field.data))
    return req.meta.tag, b"".join([response.fatal(req, error).SerializeToString(), *passed_on])
