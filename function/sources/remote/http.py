"""Sources that are one file or one archive at a URL."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import httpx

from function.common.errors import FunctionError, TransientError
from function.net import web
from function.net.transfer import Outage, Refusal, refused
from function.sources.disk import naming
from function.sources.locations import Http
from function.sources.remote.fetch import Fetch, RemoteTree
from function.sources.store.archive import Damaged, unpack
from function.sources.store.cache import digest_of

_ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}  # By the length of their hexadecimal form.
_NO_PROGRAM = re.compile(rb"(\xef\xbb\xbf)?\s*(<|\Z)")


def look_up(location: Http, fetch: Fetch) -> RemoteTree | None:
    checksum = _expected_checksum(location, fetch)
    with _get(location, location.url, fetch, {"If-None-Match": fetch.known} if fetch.known else {}) as response:
        if response.status_code == 304:
            return None
        file = web.save(fetch, response)
        revision = response.headers.get("ETag", "")
        has_length = "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
    if checksum and (actual := web.file_digest(file, _ALGORITHMS[len(checksum)])) != checksum:
        raise TransientError(f"the download does not match its checksum: expected {checksum}, got {actual}")
    if location.file_name and not checksum:
        _check_program(location, fetch, file, has_length=has_length)

    def fill(folder: Path) -> None:
        if location.file_name:
            shutil.move(file, folder / location.file_name)
            return
        try:
            unpack(file, folder, fetch.settings.max_package_size, fetch.check)
        except Damaged as error:
            raise (error if checksum else Outage(str(error))) from None

    return RemoteTree(revision, digest_of("file", location.file_name, web.file_digest(file, "sha256")), fill)


def _check_program(location: Http, fetch: Fetch, file: Path, *, has_length: bool) -> None:
    """Refuse a web page, or a download that was cut off: half a program may compile, and compose too little."""
    body = file.read_bytes()
    if _NO_PROGRAM.match(body):
        raise Outage(f"{location.host} answered with a web page or with nothing, not with the file")
    if has_length:
        return
    # Such an answer ends when the connection does, so a cut shows only by comparison.
    copy = fetch.cached()
    before = (copy.folder / location.file_name).read_bytes() if copy else None
    if body == before:
        return
    with _get(location, location.url, fetch, {}) as response:
        again = web.save(fetch, response).read_bytes()
    if again != body or (before and before.startswith(body)):
        raise Outage(f"the answer from {location.host} has no length and seems cut off; add ?checksum=")


@contextmanager
def _get(location: Http, url: str, fetch: Fetch, headers: dict[str, str]) -> Iterator[httpx.Response]:
    """Yield a successful answer.

    The login goes with the first request, since a server that hides a private file never asks for it. If it is
    rejected, the request is sent again without, since servers of public and signed URLs reject one they do not know.
    """
    origin, target = web.parse_url(location.url), web.parse_url(url)
    login = fetch.login() if web.same_origin(origin, target) else None
    failures = []
    for authorization in ({"Authorization": login.basic}, {}) if login else ({},):
        with web.request(fetch, url, headers | authorization) as response:
            host, status = web.host_and_port(target), response.status_code
            if status == 200 or (status == 304 and "If-None-Match" in headers):
                yield response
                return
            failure = web.unexpected(response, host)
        if status in (401, 403):
            failure = refused(host, with_login=bool(login))
        failures.append(Refusal(*failure.parts) if status in (404, 410) else failure)
        if status not in (400, 401, 403, 404):
            break
    raise next((each for each in failures if isinstance(each, Refusal | Outage)), failures[0])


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
