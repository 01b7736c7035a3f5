"""Sources that are one file or one archive at a URL."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import httpx

from function.errors import FunctionError, TransientError
from function.sources import web
from function.sources.archive import unpack
from function.sources.credentials import obtain
from function.sources.fetch import Fetch, Release, refused
from function.sources.locations import Http
from function.sources.places import naming
from function.sources.store import digest_of

_ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}  # By the length of their hexadecimal form.


def look_up(location: Http, fetch: Fetch) -> Release | None:
    """Return None if the known revision is still the one."""
    checksum = _expected_checksum(location, fetch)
    with _get(location, location.url, fetch, {"If-None-Match": fetch.known} if fetch.known else {}) as response:
        if response.status_code == 304:
            return None
        file = web.save(fetch, response)
        revision = response.headers.get("ETag", "")
    if checksum and (actual := web.file_digest(file, _ALGORITHMS[len(checksum)])) != checksum:
        raise TransientError(f"the download does not match its checksum: expected {checksum}, got {actual}")

    def fill(folder: Path) -> None:
        if location.file_name:
            shutil.move(file, folder / location.file_name)
        else:
            unpack(file, folder, fetch.settings.max_package_size, fetch.check)

    return Release(revision, digest_of("file", location.file_name, web.file_digest(file, "sha256")), fill)


@contextmanager
def _get(location: Http, url: str, fetch: Fetch, headers: dict[str, str]) -> Iterator[httpx.Response]:
    """Asks without the login first, since servers of public and of signed URLs reject one that they do not know."""
    with web.request(fetch, url, headers) as response:
        host, status = web.host_and_port(httpx.URL(url)), response.status_code
        if status == 200 or (status == 304 and "If-None-Match" in headers):
            yield response
            return
        failure = web.unexpected(response, host)
        is_own_host = web.same_origin(httpx.URL(location.url), httpx.URL(url))
    with_login = "Authorization" in headers
    # Some servers hide a private file behind a 404.
    may_log_in = status in (401, 403, 404) and is_own_host and not with_login
    if not may_log_in or not (login := obtain(fetch.access.identity, fetch.silence)):
        raise refused(host, with_login=with_login) if status in (401, 403) else failure
    with _get(location, url, fetch, {**headers, "Authorization": web.basic(login)}) as response:
        yield response


def _expected_checksum(location: Http, fetch: Fetch) -> str:
    algorithm, _, value = location.checksum.partition(":")
    if algorithm == "file":
        with naming("the checksum file"), _get(location, value, fetch, {}) as response:
            listing = web.read(fetch, response).decode(errors="replace")
        return _listed_checksum(listing, unquote(location.url.partition("?")[0].rpartition("/")[2]))
    checksum = (value or algorithm).lower()
    actual = _ALGORITHMS.get(len(checksum)) if re.fullmatch("[0-9a-f]+", checksum) else None
    if location.checksum and (not actual or (value and algorithm != actual)):
        raise FunctionError("a checksum is md5:, sha1:, sha256: or sha512: and its hexadecimal digits, or file:URL")
    return checksum


def _listed_checksum(listing: str, name: str) -> str:
    """Read the output of sha256sum and its kin, in GNU's or BSD's style, or a checksum by itself."""
    for line in listing.splitlines():
        words = [word.strip("*()").rpartition("/")[2] for word in line.split()]
        checksums = [word for word in words if len(word) in _ALGORITHMS and re.fullmatch("[0-9a-fA-F]+", word)]
        if checksums and (name in words or len(words) == 1):
            return checksums[0].lower()
    raise FunctionError("the checksum file does not list this file")
