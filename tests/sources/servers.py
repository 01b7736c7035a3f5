"""Servers on loopback: a real registry, real git over HTTP, and a plain server that a test can make misbehave."""

import base64
import hashlib
import http.client
import json
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.programs import need
from tests.sources.packages import tar

USER, PASSWORD = "robot", "p@ss:w/rd 100%s3cr3t"


def basic(user=USER, password=PASSWORD):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def authorization(self):
        return self.headers.get("Authorization")


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None


class Server:
    """Answers with whatever `answer(request)` returns, and hangs if that is None."""

    def __init__(self, answer, tls=None):
        self.answer = answer
        self.requests = []
        self.tunnel = None
        self.closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self._server.handle_error = lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.host = f"{'127.0.0.1' if tls else 'localhost'}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def count(self, word):
        return sum(word in request.path for request in self.requests)

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        owner.requests.append(request := Request(self.command, self.path, self.headers, body))
        reply = owner.answer(request)
        if reply is None:
            owner.closed.wait()
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body[: reply.cut_at])

    def do_CONNECT(self):
        """As a proxy, play the host that is asked for."""
        self.send_response(200)
        self.end_headers()
        with self.server.owner.tunnel.wrap_socket(self.connection, server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


def static(files):
    return lambda request: Reply(body=files[path]) if (path := request.path.partition("?")[0]) in files else Reply(404)


def with_password(answer, expected=None):
    challenge = Reply(401, headers={"WWW-Authenticate": 'Basic realm="test"'})
    return lambda request: answer(request) if request.authorization == (expected or basic()) else challenge


def git_backend(root):
    """Serve the repositories under a folder with git's own HTTP server."""

    def answer(request):
        path, _, query = request.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": request.method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        output = subprocess.run([need("git"), "http-backend"], input=request.body, env=variables, capture_output=True)
        head, _, body = output.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), body, headers)

    return answer


class Registry:
    """Debian's docker-registry, filled by oras."""

    def __init__(self, port, folder):
        self.port = port
        self.host = f"localhost:{port}"
        self._folder = folder

    def oras(self, *arguments):
        command = [need("oras"), *arguments, "--plain-http", "-u", USER, "-p", PASSWORD]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def push(self, reference, content, *, gzip=True):
        """Push files, or a ready archive, as kpm does. Return the manifest's digest."""
        name, kind = ("package.tgz", "tar+gzip") if gzip else ("package.tar", "tar")
        archive = content if isinstance(content, bytes) else tar(content, "gz" if gzip else "")
        return self.push_layers(reference, {name: archive}, f"application/vnd.oci.image.layer.v1.{kind}")

    def push_xpkg(self, reference, package_yaml, *, others=None, marked=True):
        """Push a Crossplane package: its base layer, and then one layer for each set of files in `others`."""
        layers = {"base": tar({"package.yaml": package_yaml}, "gz")}
        layers |= {f"other-{number}": tar(files, "gz") for number, files in enumerate(others or ())}
        notes = {"base": {"io.crossplane.xpkg": "base"}} if marked else {}
        (self._folder / "notes.json").write_text(json.dumps(notes))
        kind = "application/vnd.oci.image.layer.v1.tar+gzip"
        return self.push_layers(reference, layers, kind, "--annotation-file", "notes.json")

    def push_layers(self, reference, layers, kind="application/octet-stream", *flags):
        for name, data in layers.items():
            (self._folder / name).write_bytes(data)
        files = [f"{name}:{kind}" for name in layers]
        output = self.oras(
            "push", f"{self.host}/{reference}", *files, *flags, "--artifact-type", kind, "--format", "json"
        )
        return json.loads(output)["digest"]

    def forward(self, request):
        """As a Server's answer, this puts that server in front of the registry."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(request.method, request.path, headers={"Accept": request.headers.get("Accept", "*/*")})
        with connection.getresponse() as response:
            kept = {name: response.getheader(name) for name in ("Content-Type", "Docker-Content-Digest")}
            reply = Reply(response.status, response.read(), kept)
        connection.close()
        return reply


@contextmanager
def daemon(command_for_port):
    """Run a program that listens on the port it is given."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        assert process.poll() is None
        return False

    process = subprocess.Popen(command_for_port(port), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        eventually(listening)
        yield port
    finally:
        process.kill()
        process.wait()


@contextmanager
def running_registry(folder, *, password):
    config = {"version": "0.1", "storage": {"filesystem": {"rootdirectory": str(folder / "data")}}}
    if password:
        subprocess.run([need("htpasswd"), "-Bbc", folder / "users", USER, PASSWORD], check=True, capture_output=True)
        config["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "users")}}

    def command(port):
        (folder / "config.yml").write_text(json.dumps({**config, "http": {"addr": f"127.0.0.1:{port}"}}))
        return [need("docker-registry"), "serve", folder / "config.yml"]

    with daemon(command) as port:
        yield Registry(port, folder)
