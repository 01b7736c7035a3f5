"""Plain HTTP for Prometheus and for Kubernetes' probes, which cannot speak mutual TLS."""

import socket
import socketserver
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

import structlog
from prometheus_client import CollectorRegistry, generate_latest

from function.server.listener import addresses

log = structlog.get_logger()


def start(address: str, registry: CollectorRegistry, ready: Callable[[], bool]) -> str:
    """Serve until the process ends, and return the address. Failing to is a warning: calls matter more."""
    try:
        listener = addresses.listen(address)
    except OSError as error:
        log.warning("not serving metrics and probes", address=address, error=addresses.reason(error))
        return ""
    server = _Server(listener, registry, ready)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": None}, daemon=True).start()
    return addresses.join(*listener.getsockname()[:2])


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, listener: socket.socket, registry: CollectorRegistry, ready: Callable[[], bool]) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.registry = registry
        self.ready = ready

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.debug("a request for metrics or a probe failed", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10  # A silent client must not keep its thread.

    def do_GET(self) -> None:
        match self.path.partition("?")[0]:
            case "/metrics":
                self._reply(HTTPStatus.OK, generate_latest(self.server.registry))
            case "/readyz" if not self.server.ready():
                self._reply(HTTPStatus.SERVICE_UNAVAILABLE, b"not ready\n")
            case "/readyz" | "/healthz":
                self._reply(HTTPStatus.OK, b"ok\n")
            case _:
                self._reply(HTTPStatus.NOT_FOUND, b"not found; try /metrics, /healthz or /readyz\n")

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since probes come every few seconds and would drown the log."""

    def _reply(self, status: HTTPStatus, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
