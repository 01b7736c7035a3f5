"""Starts the server, serves until a signal comes, and lets the calls under way finish."""

import os
import signal
import threading
import time

import grpc
import structlog

from function.fn import Function
from function.server.listener import transport
from function.server.service import Service
from function.server.telemetry import monitoring
from function.settings import Settings
from function.settings.server import ServerSettings

log = structlog.get_logger()

# With these function-kcl restarts itself before the engine's leak fills its memory.
_RECYCLING_VARIABLES = ("FUNCTION_KCL_MAX_", "FUNCTION_KCL_RECYCLE_")
_MOMENT = 0.1  # Seconds; many round trips within a cluster.
_LAST_ANSWERS = 3.0  # Seconds for the calls that were stopped to send their results.


def serve(settings: Settings, server_settings: ServerSettings) -> None:
    """Serve until SIGTERM or SIGINT. Raise FunctionError if the server cannot start."""
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _frame: signals.append(number))

    with Function(settings) as function:
        service = Service(function, server_settings)
        server, health, address = transport.create(service.run_function, server_settings)
        ready = threading.Event()
        metrics_address = server_settings.metrics_address and monitoring.start(
            server_settings.metrics_address, service.metrics.registry, ready.is_set
        )
        function.executor.start()
        server.start()
        ready.set()
        _explain_recycling_variables()
        log.info("serving", address=address, tls=bool(server_settings.tls_dir), metrics=metrics_address)

        with service.background_work():
            while not signals:  # A signal that reaches another thread would not wake this one from an endless wait.
                time.sleep(_MOMENT)
            ready.clear()
            health.enter_graceful_shutdown()
            log.info("shutting down", signal=signal.Signals(signals[0]).name)
            _drain(server, service, server_settings.shutdown_grace)
    log.info("stopped")


def _drain(server: grpc.Server, service: Service, grace: float) -> None:
    """Send callers elsewhere for new calls, and give those under way `grace` seconds."""
    deadline = time.monotonic() + grace
    # gRPC cancels the calls that are on their way in when it stops. Callers who wait for an answer send no more, so
    # we keep answers back until none has come for a moment, and until the callers have heard that we are going.
    service.answering.clear()
    for _ in range(10):
        time.sleep(_MOMENT)
        if time.monotonic() - service.last_arrival >= _MOMENT:
            break
    server.stop(grace + 2 * _LAST_ANSWERS).wait(_MOMENT)
    service.answering.set()

    # gRPC would also wait for streams that never end, such as a health watch.
    while service.under_way() and time.monotonic() < deadline:
        time.sleep(_MOMENT)
    service.out_of_time.set()
    server.stop(_LAST_ANSWERS).wait()


def _explain_recycling_variables() -> None:
    for name in sorted(os.environ):
        if name.startswith(_RECYCLING_VARIABLES):
            log.info(
                "ignoring a variable: KCL runs in short-lived processes here, so the server needs no restarts",
                variable=name,
            )
