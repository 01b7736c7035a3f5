"""Listening addresses, as Go and the Python SDK write them.

gRPC reports a failure to listen as several lines of its internals, and is content with one of a name's addresses.
So we try the address with a plain socket first.
"""

import errno
import os
import re
import socket
from pathlib import Path

_HOST = r"(?:[-\w]{1,63}\.)*[-\w]{0,63}"
_HOST_AND_PORT = re.compile(rf"(?:\[(?P<v6>[:.%\w]{{2,63}})\]|(?P<host>{_HOST})):(?P<port>\d{{1,5}})", re.ASCII)


def split(address: str) -> tuple[str, int]:
    """Return the host, which is empty for every interface, and the port."""
    match = _HOST_AND_PORT.fullmatch(address)
    if not match or int(match["port"]) > 65535:
        raise OSError(errno.EINVAL, "not an address such as :9443 or 127.0.0.1:9443")
    return match["v6"] or match["host"], int(match["port"])


def join(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def listen(address: str) -> socket.socket:
    host, port = split(address)
    if host in ("", "::") and socket.has_dualstack_ipv6():
        return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def for_grpc(address: str) -> str:
    """Return the address in gRPC's spelling, or raise OSError if we could not listen there."""
    if address.startswith("unix:"):
        _check_socket_file(Path(address.removeprefix("unix:").removeprefix("//")))
        return address
    listen(address).close()
    host, port = split(address)
    return join(host or "::", port)  # gRPC falls back to IPv4 by itself.


def reason(error: OSError) -> str:
    """Say what went wrong without the details that Python appends."""
    return (error.strerror or str(error)).partition(" (while")[0]


def _check_socket_file(path: Path) -> None:
    with socket.socket(socket.AF_UNIX) as probe:
        if not path.is_socket():
            probe.bind(str(path))
            path.unlink()
        elif probe.connect_ex(str(path)) == 0:  # gRPC would take the file from a server that is still alive.
            raise OSError(errno.EADDRINUSE, os.strerror(errno.EADDRINUSE))
