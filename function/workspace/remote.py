"""Calls a function that the user runs, as Crossplane's Development runtime does: in plain text, v1 before v1beta1."""

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.errors import FunctionError
from function.common.units import format_duration

_CONNECT_TIMEOUT = 3.0  # Enough for a function started in the same breath, and short for one that was forgotten.
_OPTIONS = (
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 250),
)


def answers(target: str, within: float) -> bool:
    """Return whether a gRPC server accepts a connection in time."""
    with grpc.insecure_channel(target, _OPTIONS) as channel:
        return _connects(channel, within)


def _connects(channel: grpc.Channel, within: float) -> bool:
    try:
        grpc.channel_ready_future(channel).result(within)
    except grpc.FutureTimeoutError:
        return False
    return True


def call_remote(target: str, timeout: float, req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
    with grpc.insecure_channel(target, _OPTIONS) as channel:
        patience = min(timeout, _CONNECT_TIMEOUT)
        if not _connects(channel, patience):
            raise FunctionError(
                f"no function answered at {target} within {format_duration(patience)}; start it there with --insecure"
            )
        for version in ("v1", "v1beta1"):
            method: grpc.UnaryUnaryMultiCallable[fnv1.RunFunctionRequest, fnv1.RunFunctionResponse]
            method = channel.unary_unary(
                f"/apiextensions.fn.proto.{version}.FunctionRunnerService/RunFunction",
                fnv1.RunFunctionRequest.SerializeToString,
                fnv1.RunFunctionResponse.FromString,
            )
            try:
                return method(req, timeout=timeout)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNIMPLEMENTED:
                    raise FunctionError(f"calling {target} failed: {error.code().name}: {error.details()}") from None
    raise FunctionError(f"the server at {target} is not a composition function")
