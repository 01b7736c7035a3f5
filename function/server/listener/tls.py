"""Mutual TLS from a folder that is renewed while we run.

The files are read again for each new connection. That costs less than the handshake, and needs no watcher that
understands how Kubernetes swaps a Secret's files.
"""

import codecs
import ssl
from pathlib import Path
from typing import NamedTuple

import grpc
import structlog

from function.common.errors import FunctionError

log = structlog.get_logger()


class _Files(NamedTuple):
    key: bytes
    certificate: bytes
    authority: bytes


def credentials(folder: Path) -> grpc.ServerCredentials:
    """Return credentials that follow the folder, and keep the last usable files while it holds others."""
    current = _read(folder)
    _check(folder, current)
    complaint = ""

    def renewed() -> grpc.ServerCertificateConfiguration | None:
        nonlocal current, complaint
        try:
            files = _read(folder)
            if files == current:
                return None
            _check(folder, files)
            if files != _read(folder):  # OpenSSL checked the files on disk, which are still being written.
                return None
        except FunctionError as error:
            if complaint != str(error):
                complaint = str(error)
                log.warning("keeping the previous TLS certificates", error=complaint)
            return None
        current, complaint = files, ""
        log.info("loaded renewed TLS certificates")
        return _configuration(files)

    return grpc.dynamic_ssl_server_credentials(
        _configuration(current),
        renewed,  # type: ignore[arg-type]  # The stubs lack None, which means no change.
        require_client_authentication=True,
    )


def _read(folder: Path) -> _Files:
    try:
        contents = [(folder / name).read_bytes() for name in ("tls.key", "tls.crt", "ca.crt")]
    except OSError as error:
        raise FunctionError(f"cannot read {error.filename}: {error.strerror}") from None
    return _Files(*(content.removeprefix(codecs.BOM_UTF8) for content in contents))


def _check(folder: Path, files: _Files) -> None:
    """Find what gRPC would only report by failing every handshake."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_verify_locations(cadata=files.authority.decode("ascii", "ignore"))
    except (OSError, ValueError):
        raise FunctionError(f"{folder / 'ca.crt'} holds no PEM certificate") from None
    try:
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key", password="")
    except OSError:
        raise FunctionError(
            f"tls.crt and tls.key in {folder} are not a PEM certificate and its unencrypted private key"
        ) from None


def _configuration(files: _Files) -> grpc.ServerCertificateConfiguration:
    return grpc.ssl_server_certificate_configuration([(files.key, files.certificate)], files.authority)
