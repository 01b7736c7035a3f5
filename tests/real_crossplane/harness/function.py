"""`function-kcl serve` with mutual TLS, installed in a control plane."""

import secrets
from contextlib import contextmanager

import grpc

from tests.server.running import running


@contextmanager
def serving(plane, *flags, name=None):
    """Yield the server, whose `name` is its Function's. Giving a name again replaces that Function's server."""
    files = [(plane.certificates / file).read_bytes() for file in ("ca.crt", "tls.key", "tls.crt")]
    flags = [f"--tls-certs-dir={plane.certificates}", "--timeout=100s", *flags]
    with running(*flags, credentials=grpc.ssl_channel_credentials(*files)) as server:
        server.name = name or f"function-kcl-{secrets.token_hex(3)}"
        plane.install(server.name, server.address)
        yield server
