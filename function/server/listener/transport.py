"""The gRPC server: RunFunction, health and reflection on one listener.

It is the threaded kind. `Function.run` blocks, and asyncio would add a hop to a thread and back to every call.
"""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as v1
from crossplane.function.proto.v1beta1 import run_function_pb2 as v1beta1
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from function.common.errors import FunctionError
from function.server.listener import addresses, tls
from function.settings.server import ServerSettings

_RUNNERS = [module.DESCRIPTOR.services_by_name["FunctionRunnerService"].full_name for module in (v1, v1beta1)]
_SPARE_THREADS = 32  # For refusals, health and reflection while every place in the queue is taken.
_LARGEST_OPTION = 2**31 - 1  # For a time, gRPC reads this as "never".
# protobuf parses by recursion, down to 65,535 levels, which overflows the usual 8 MiB. Untouched pages cost nothing.
_STACK_SIZE = 64 * 2**20


class _Threads(ThreadPoolExecutor):
    def _adjust_thread_count(self) -> None:
        """At a pod's limit on threads, let the call wait for one. An error here would end gRPC's one event loop."""
        with contextlib.suppress(RuntimeError):
            super()._adjust_thread_count()


def create(
    run_function: Callable[[bytes, grpc.ServicerContext], bytes], settings: ServerSettings
) -> tuple[grpc.Server, health.HealthServicer, str]:
    """Return the server, which holds its address but is not started, its health, and that address."""
    threading.stack_size(_STACK_SIZE)
    server = grpc.server(_Threads(settings.max_queue + _SPARE_THREADS), options=_options(settings))
    status = health.HealthServicer()
    handler: grpc.RpcMethodHandler[bytes, bytes] = grpc.unary_unary_rpc_method_handler(run_function)
    for name in _RUNNERS:
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, {"RunFunction": handler})])
        status.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection.enable_server_reflection([*_RUNNERS, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    return server, status, _bind(server, settings)


def _options(settings: ServerSettings) -> list[tuple[str, int]]:
    options = {
        # By default a second server would share a taken port, and get some of the calls.
        "grpc.so_reuseport": 0,
        # An oversized request can only get a fatal result once it is read. Past this, gRPC refuses it unread.
        "grpc.max_receive_message_length": max(4 * settings.max_request_size, 64 * 2**20),
        "grpc.max_connection_age_ms": round(settings.max_connection_age * 1000) or _LARGEST_OPTION,
        # gRPC would cancel part of a burst of more than 1,000 calls before we could answer them.
        "grpc.server.max_pending_requests": 10_000,
        "grpc.server.max_pending_requests_hard_limit": 10_000,
        # It would also cancel those that a server short of CPU has not picked up in 30 s. Each has its own deadline.
        "grpc.server_max_unrequested_time_in_server": _LARGEST_OPTION,
    }
    return [(name, min(value, _LARGEST_OPTION)) for name, value in options.items()]


def _bind(server: grpc.Server, settings: ServerSettings) -> str:
    credentials = tls.credentials(settings.tls_dir) if settings.tls_dir else None
    try:
        address = addresses.for_grpc(settings.address)
        port = server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    except OSError as error:
        raise FunctionError(f"cannot listen at {settings.address!r}: {addresses.reason(error)}") from None
    except RuntimeError:
        raise FunctionError(f"cannot listen at {settings.address!r}: gRPC refuses the address or the TLS key") from None
    return address if address.startswith("unix:") else f"{address.rpartition(':')[0]}:{port}"
