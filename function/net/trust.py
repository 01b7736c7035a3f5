"""The certificate authorities that are trusted: Go's, and those of --source-ca-file."""

import functools
import os
import ssl
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import certifi

FOLDERS_VARIABLE = "SSL_CERT_DIR"
_GO_FOLDERS = "/etc/ssl/certs:/etc/pki/tls/certs"


def folders() -> str:
    return os.environ.get(FOLDERS_VARIABLE) or _GO_FOLDERS


@functools.cache
def context(ca_files: tuple[Path, ...], folders: str) -> ssl.SSLContext:
    trusted = ssl.create_default_context()
    for file in (Path(certifi.where()), *ca_files):  # Python has no roots of its own on macOS.
        trusted.load_verify_locations(file)
    for file in files_in(folders):
        with suppress(OSError):  # As in Go, a file of another kind is passed over.
            trusted.load_verify_locations(file)
    return trusted


def files_in(folders: str) -> Iterator[Path]:
    """Yield each file once. Go reads them all, where OpenSSL finds only those that are named after their hash."""
    for folder in filter(None, folders.split(os.pathsep)):
        files = {os.path.realpath(file) for file in Path(folder).glob("*")}
        yield from (Path(file) for file in sorted(files) if os.access(file, os.R_OK) and Path(file).is_file())
