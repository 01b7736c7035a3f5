"""Stands between a command and the real API server, to record its requests and to disturb chosen ones."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = "drop the connection"


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def is_write(self):
        return self.method != "GET" and "dryRun=All" not in self.target


@dataclass
class Proxy:
    url: str = ""
    requests: list = field(default_factory=list)
    disturb: object = None
    """Called with each request. It returns None to pass it on, DROP, or a status, headers and body to answer with."""

    def writes(self):
        """Return each write as its method and the object's name, or the kind's where it has none yet."""
        return [f"{request.method} {request.path.rpartition('/')[2]}" for request in self.requests if request.is_write]


@contextmanager
def proxying(upstream):
    proxy = Proxy()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle_any(self):
            request = Request(self.command, self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            proxy.requests.append(request)
            answer = proxy.disturb(request) if proxy.disturb else None
            if answer == DROP:
                self.close_connection = True
                return
            if answer is None:
                response = upstream.request(self.command, self.path, content=request.body, headers=self.headers.items())
                warnings = {name: value for name, value in response.headers.items() if name == "warning"}
                answer = response.status_code, warnings, response.content
            status, headers, body = answer
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PATCH = do_DELETE = handle_any

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        proxy.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()
