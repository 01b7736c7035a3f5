"""KCL packages in OCI registries: from a tag or a digest to the one layer that holds the files."""

import functools
import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from function.common.errors import FunctionError, TransientError
from function.sources import web
from function.sources.archive import unpack
from function.sources.fetch import Fetch, Refusal, Release
from function.sources.locations import DIGEST, Oci
from function.sources.registry import Repository
from function.sources.store import digest_of
from function.sources.versions import highest

_MANIFEST_TYPES = ", ".join(
    (
        "application/vnd.oci.image.manifest.v1+json",
        "application/vnd.oci.image.index.v1+json",
        "application/vnd.docker.distribution.manifest.v2+json",
        "application/vnd.docker.distribution.manifest.list.v2+json",
    )
)
_DEEPEST_INDEX = 4


def look_up(location: Oci, fetch: Fetch) -> Release | None:
    """Return None if the known revision is still the one."""
    repository = Repository(location, fetch)
    name = location.digest or location.tag or _highest_tag(repository, fetch)
    if fetch.known and _peek(repository, name) == fetch.known:
        return None
    revision, manifest = _manifest(repository, name, fetch)
    for _ in range(_DEEPEST_INDEX):
        if children := _descriptors(manifest, "manifests"):
            packages = [child for child in children if not _annotation(child, "vnd.docker.reference.type")]
            _, manifest = _manifest(repository, _digest((packages or children)[0]), fetch)
    layer = _digest(_package_layer(_descriptors(manifest, "layers")))
    # The repository is part of the key, or anyone's manifest could name a private layer and be given its files.
    key = digest_of("oci", location.host, location.repository, layer)
    return Release(revision, key, functools.partial(_download, repository, layer, fetch))


def _peek(repository: Repository, name: str) -> str | None:
    """Ask for a digest with a HEAD, which registries that ration pulls do not count. Not every registry takes one."""
    with suppress(FunctionError), repository.get(f"manifests/{name}", accept=_MANIFEST_TYPES, method="HEAD") as reply:
        if reply.status_code == 200:
            return str(reply.headers.get("Docker-Content-Digest"))
    return None


def _highest_tag(repository: Repository, fetch: Fetch) -> str:
    best: list[str] = []
    path, asked = "tags/list", set()
    while path and path not in asked:
        asked.add(path)
        with repository.get(path) as response:
            if response.status_code == 404:
                raise Refusal("the repository was not found")
            tags = repository.parse(web.read(fetch, response), "tags", "name").get("tags")
            following = response.links.get("next", {}).get("url")
            path = response.url.join(httpx.URL(following)).raw_path.decode() if following else ""
        names = [*best, *(tag for tag in tags if isinstance(tag, str))] if isinstance(tags, list) else best
        best = [name for name in (highest(names), "latest") if name in names]
    if not best:
        raise FunctionError("none of the repository's tags is a version; name a tag")
    return best[0]


def _manifest(repository: Repository, name: str, fetch: Fetch) -> tuple[str, dict[str, Any]]:
    by_digest = DIGEST.fullmatch(name)
    with repository.get(f"manifests/{name}", accept=_MANIFEST_TYPES) as response:
        if response.status_code == 404:
            raise Refusal(f"the {'digest' if by_digest else 'tag'} {name} was not found")
        body = web.read(fetch, response)
        expected = name if by_digest else response.headers.get("Docker-Content-Digest", "")
    algorithm = "sha512" if expected.startswith("sha512:") else "sha256"
    actual = f"{algorithm}:{hashlib.new(algorithm, body).hexdigest()}"
    if DIGEST.fullmatch(expected) and actual != expected:
        raise TransientError(f"the manifest does not match its digest {expected}")
    return actual, repository.parse(body, "schemaVersion", "layers", "manifests")


def _package_layer(layers: list[dict[str, Any]]) -> dict[str, Any]:
    """kpm goes by the layers' titles, never by their media types."""
    for suffixes in ((".tar",), (".tgz", ".tar.gz"), ("",)):
        found = [layer for layer in layers if _annotation(layer, "org.opencontainers.image.title").endswith(suffixes)]
        if len(found) == 1:
            return found[0]
    raise FunctionError(f"not a KCL package: it has {len(layers)} layers, and needs exactly one that is a .tar or .tgz")


def _download(repository: Repository, layer: str, fetch: Fetch, folder: Path) -> None:
    with repository.get(f"blobs/{layer}") as response:
        if response.status_code == 404:
            raise TransientError(f"the layer {layer} was not found")
        archive = web.save(fetch, response)
    algorithm, _, expected = layer.partition(":")
    if web.file_digest(archive, algorithm) != expected:
        raise TransientError(f"the download does not match its digest {layer}")
    unpack(archive, folder, fetch.settings.max_package_size, fetch.check)


def _descriptors(manifest: dict[str, Any], field: str) -> list[dict[str, Any]]:
    found = manifest.get(field)
    return [entry for entry in found if isinstance(entry, dict)] if isinstance(found, list) else []


def _annotation(descriptor: dict[str, Any], name: str) -> str:
    annotations = descriptor.get("annotations")
    return str(annotations.get(name, "")) if isinstance(annotations, dict) else ""


def _digest(descriptor: dict[str, Any]) -> str:
    if not DIGEST.fullmatch(digest := str(descriptor.get("digest"))):
        raise FunctionError("the manifest holds a digest that is not valid")
    return digest
