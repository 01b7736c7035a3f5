"""HTTP for registries and downloads: bounded in size and time, with credentials kept to their own host."""

import hashlib
import io
import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import httpx

from function.common.errors import FunctionError
from function.common.units import format_size
from function.net import trust
from function.net.transfer import Outage, Transfer, is_loopback, too_large

_MOST_REDIRECTS = 10
_LARGEST_DOCUMENT = 4 * 2**20  # The OCI limit for a manifest.

for _library in ("httpx", "httpcore"):
    logging.getLogger(_library).setLevel(logging.WARNING)  # They log whole URLs, and those may be signed.


class NoConnection(Outage):
    """The server could not be reached, so nothing was sent."""


@contextmanager
def request(
    transfer: Transfer, url: str, headers: dict[str, str], *, method: str = "GET", form: dict[str, str] | None = None
) -> Iterator[httpx.Response]:
    """Yield the answer, after redirects, with its body still unread."""
    host = "the server"
    try:
        first = target = httpx.URL(url)
        host = host_and_port(first)
        for _ in range(_MOST_REDIRECTS):
            transfer.check()
            if not same_origin(first, target):
                headers = {name: value for name, value in headers.items() if name != "Authorization"}
            with (
                _client(transfer, target) as client,
                client.stream(method, target, headers=headers, data=form) as response,
            ):
                if form or not response.has_redirect_location:
                    yield response
                    return
                target = _redirected(transfer, response)
        raise Outage(f"{host} redirects too many times")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise _explain(error, host) from None


def parse_url(text: str) -> httpx.URL:
    try:
        return httpx.URL(text)
    except (httpx.InvalidURL, UnicodeError) as error:
        raise _explain(error, "the server") from None


def host_and_port(url: httpx.URL) -> str:
    return url.netloc.decode()


def same_origin(first: httpx.URL, other: httpx.URL) -> bool:
    """Whether two URLs may share credentials. A move from http to https on the same host counts as staying."""
    return first.netloc == other.netloc and other.scheme in (first.scheme, "https")


def unexpected(response: httpx.Response, host: str) -> FunctionError:
    status = response.status_code
    kind = Outage if status >= 500 or status in (408, 425, 429) else FunctionError
    return kind(f"{host} answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip())


def read(transfer: Transfer, response: httpx.Response) -> bytes:
    body = io.BytesIO()
    if not _copy(transfer, response, body, _LARGEST_DOCUMENT):
        raise FunctionError(f"the server's answer is larger than {format_size(_LARGEST_DOCUMENT)}")
    return body.getvalue()


def save(transfer: Transfer, response: httpx.Response) -> Path:
    path, limit = transfer.scratch / "download", transfer.settings.max_package_size
    with path.open("wb") as file:
        if not _copy(transfer, response, file, limit):
            raise too_large(limit)
    return path


def file_digest(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def _client(transfer: Transfer, url: httpx.URL) -> httpx.Client:
    try:
        return httpx.Client(
            headers={"User-Agent": "function-kcl-py", "Accept-Encoding": "identity"},
            verify=False if transfer.insecure else trust.context(transfer.settings.ca_files, trust.folders()),
            timeout=transfer.silence,
            trust_env=not is_loopback(host_and_port(url)),  # As in Go, a proxy is never for this machine.
        )
    except (ImportError, ValueError):
        raise Outage("HTTPS_PROXY, HTTP_PROXY and ALL_PROXY must name an http or https proxy") from None


def _copy(transfer: Transfer, response: httpx.Response, file: IO[bytes], limit: int) -> bool:
    """Return False, as early as can be, if the body passes the limit."""
    if int(response.headers.get("Content-Length", "0")) > limit:
        return False
    for chunk in response.iter_bytes():
        transfer.check()
        if file.tell() + len(chunk) > limit:
            return False
        file.write(chunk)
    return True


def _redirected(transfer: Transfer, response: httpx.Response) -> httpx.URL:
    target = response.url.join(response.headers["Location"])
    if target.scheme not in (response.url.scheme, "https") and not transfer.insecure:
        raise FunctionError(f"{host_and_port(response.url)} redirects to an address that is not https")
    return target


def _explain(error: Exception, host: str) -> FunctionError:
    """Put the failure in our own words, since httpx's may hold a whole URL."""
    if isinstance(error, httpx.ConnectTimeout):
        return NoConnection(f"timed out connecting to {host}")
    if isinstance(error, httpx.TimeoutException):
        return Outage(f"timed out waiting for {host}")
    if isinstance(error, httpx.InvalidURL | httpx.UnsupportedProtocol | httpx.LocalProtocolError | UnicodeError):
        return FunctionError(f"a URL or a token for {host} is not valid")
    if not isinstance(error, httpx.ConnectError | httpx.ProxyError):
        return Outage(f"the answer from {host} was cut off or garbled")
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return NoConnection(f"the certificate of {host} is not trusted: {cause.verify_message} (see --source-ca-file)")
    if isinstance(cause, ssl.SSLError):
        return NoConnection(
            f"{host} does not speak TLS; for a registry on plain HTTP, set OCI_REG_PLAIN_HTTP=on "
            "or the annotation krm.kcl.dev/allow-insecure-source"
        )
    reason = "no such host" if isinstance(cause, socket.gaierror) else getattr(cause, "strerror", None)
    return NoConnection(f"cannot connect to {host}: {reason or 'the proxy refused'}")
