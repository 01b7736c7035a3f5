"""What a repository holds: tags, manifests and layers, each checked against its digest."""

import hashlib
from contextlib import suppress
from pathlib import Path

from function.common.errors import FunctionError
from function.net import web
from function.net.transfer import Outage, Refusal
from function.objects.values import Object, text_at
from function.oci.names import DIGEST
from function.oci.registry import Repository

_MANIFEST_TYPES = ", ".join(
    (
        "application/vnd.oci.image.manifest.v1+json",
        "application/vnd.oci.image.index.v1+json",
        "application/vnd.docker.distribution.manifest.v2+json",
        "application/vnd.docker.distribution.manifest.list.v2+json",
    )
)
_DEEPEST_INDEX = 4
_MOST_TAGS = 1_000_000

Descriptor = Object
"""A manifest's entry for a layer, or an index's for a manifest."""


def tags(repository: Repository) -> list[str]:
    found: list[str] = []
    path, asked = "tags/list", set()
    while path and path not in asked:
        asked.add(path)
        with repository.get(path) as response:
            if response.status_code == 404:
                raise Refusal("the repository was not found")
            page = repository.parse(web.read(repository.transfer, response), "tags", "name").get("tags")
            following = response.links.get("next", {}).get("url")
            path = response.url.join(following).raw_path.decode() if following else ""
        found += (tag for tag in page if isinstance(tag, str) and len(tag) <= 128) if isinstance(page, list) else ()
        if len(found) > _MOST_TAGS:
            raise FunctionError(f"the repository has more than {_MOST_TAGS} tags; name a tag")
    return found


def head_digest(repository: Repository, name: str) -> str | None:
    """Ask for a digest with a HEAD, which registries that ration pulls do not count. Not every registry takes one."""
    with suppress(FunctionError), repository.get(f"manifests/{name}", accept=_MANIFEST_TYPES, method="HEAD") as reply:
        if reply.status_code == 200:
            return str(reply.headers.get("Docker-Content-Digest"))
    return None


def layers(repository: Repository, name: str, platform: str = "") -> tuple[str, list[Descriptor]]:
    """Return the digest that a tag or a digest stands for, and its layers. Of an index, the platform's or the first."""
    digest, manifest = _manifest(repository, name)
    for _ in range(_DEEPEST_INDEX):
        if children := _descriptors(manifest, "manifests"):
            child = min(children, key=lambda child: _mismatch(child, platform))
            _, manifest = _manifest(repository, digest_in(child))
    return digest, _descriptors(manifest, "layers")


def download(repository: Repository, layer: Descriptor) -> Path:
    """Return a file that the next download overwrites."""
    digest = digest_in(layer)
    with repository.get(f"blobs/{digest}") as response:
        if response.status_code == 404:
            raise Outage(f"the layer {digest} was not found")
        file = web.save(repository.transfer, response)
    algorithm, _, expected = digest.partition(":")
    if web.file_digest(file, algorithm) != expected:
        raise Outage(f"the download does not match its digest {digest}")
    return file


def digest_in(descriptor: Descriptor) -> str:
    if not DIGEST.fullmatch(digest := text_at(descriptor, "digest")):
        raise FunctionError("the manifest holds a digest that is not valid")
    return digest


def _mismatch(child: Descriptor, platform: str) -> tuple[bool, bool]:
    is_attestation = bool(text_at(child, "annotations", "vnd.docker.reference.type"))
    own = f"{text_at(child, 'platform', 'os')}/{text_at(child, 'platform', 'architecture')}"
    return is_attestation, own != platform


def _manifest(repository: Repository, name: str) -> tuple[str, Object]:
    by_digest = DIGEST.fullmatch(name)
    with repository.get(f"manifests/{name}", accept=_MANIFEST_TYPES) as response:
        if response.status_code == 404:
            raise Refusal(f"the {'digest' if by_digest else 'tag'} {name} was not found")
        body = web.read(repository.transfer, response)
        expected = name if by_digest else response.headers.get("Docker-Content-Digest", "")
    algorithm = "sha512" if expected.startswith("sha512:") else "sha256"
    actual = f"{algorithm}:{hashlib.new(algorithm, body).hexdigest()}"
    if DIGEST.fullmatch(expected) and actual != expected:
        raise Outage(f"the manifest does not match its digest {expected}")
    return actual, repository.parse(body, "schemaVersion", "layers", "manifests")


def _descriptors(manifest: Object, field: str) -> list[Descriptor]:
    found = manifest.get(field)
    return [entry for entry in found if isinstance(entry, dict)] if isinstance(found, list) else []
