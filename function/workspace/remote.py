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


class _UnavailableError(FunctionError):
    """There is no connection, perhaps because the function is still starting."""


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
        try:
            # Without waiting for the connection first: a channel that has been watched takes 0.2 s to close.
            return _call(channel, target, timeout, req)
        except _UnavailableError:
            if _connects(channel, patience := min(timeout, _CONNECT_TIMEOUT)):
                return _call(channel, target, timeout, req)
    raise FunctionError(
        f"no function answered at {target} within {format_duration(patience)}; start it there with --insecure"
    )


def _call(channel: grpc.Channel, target: str, timeout: float, req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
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
                failure = _UnavailableError if error.code() == grpc.StatusCode.UNAVAILABLE else FunctionError
                raise failure(f"calling {target} failed: {error.code().name}: {error.details()}") from None
    raise FunctionError(f"the server at {target} is not a composition function")
