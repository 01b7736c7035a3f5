"""What is taken from OCI registries: KCL packages, Crossplane packages, and lists of tags."""

import json
from pathlib import Path

from function.common.errors import FunctionError
from function.objects.values import text_at
from function.oci import images
from function.oci.images import Descriptor
from function.oci.names import highest
from function.oci.registry import Repository
from function.sources.locations import Oci, Tags, Xpkg
from function.sources.remote.fetch import Fetch, RemoteTree
from function.sources.store.archive import extract, unpack
from function.sources.store.cache import digest_of

_TITLE = "org.opencontainers.image.title"


def look_up(location: Oci, fetch: Fetch) -> RemoteTree | None:
    repository = Repository(location.host, location.repository, fetch)
    if isinstance(location, Tags):
        text = json.dumps(images.tags(repository))
        key = digest_of("tags", location.host, location.repository, text)
        return RemoteTree(key, key, lambda folder: (folder / Tags.FILE).write_text(text))
    name = location.digest or location.tag or _highest_tag(repository)
    if fetch.known and images.head_digest(repository, name) == fetch.known:
        return None
    # The repository is part of each key, or anyone's manifest could name a private layer and be given its files.
    if isinstance(location, Xpkg):
        revision, layers = images.layers(repository, name, "linux/amd64")  # As Crossplane chooses.
        key = digest_of("xpkg", location.host, location.repository, revision)
        return RemoteTree(revision, key, lambda folder: _extract_package_yaml(repository, layers, fetch, folder))
    revision, layers = images.layers(repository, name)
    layer = _kcl_layer(layers)
    key = digest_of("oci", location.host, location.repository, images.digest_in(layer))

    def fill(folder: Path) -> None:
        unpack(images.download(repository, layer), folder, fetch.settings.max_package_size, fetch.check)

    return RemoteTree(revision, key, fill)


def _highest_tag(repository: Repository) -> str:
    tags = images.tags(repository)
    if (name := highest(tags) or "latest") not in tags:
        raise FunctionError("none of the repository's tags is a version; name a tag")
    return name


def _kcl_layer(layers: list[Descriptor]) -> Descriptor:
    """Return the layer that holds the package. As in kpm, its title tells, and never its media type."""
    for suffixes in ((".tar",), (".tgz", ".tar.gz"), ("",)):
        found = [each for each in layers if text_at(each, "annotations", _TITLE).endswith(suffixes)]
        if len(found) == 1:
            return found[0]
    raise FunctionError(f"not a KCL package: it has {len(layers)} layers, and needs exactly one that is a .tar or .tgz")


def _extract_package_yaml(repository: Repository, layers: list[Descriptor], fetch: Fetch, folder: Path) -> None:
    """Take the file from the layer that is marked as the base, or without one from the last layer that has it."""
    base = [layer for layer in layers if text_at(layer, "annotations", "io.crossplane.xpkg") == "base"]
    for layer in base or reversed(layers):
        if extract(images.download(repository, layer), Xpkg.FILE, folder, fetch.settings.max_package_size, fetch.check):
            return
    raise FunctionError(f"not a Crossplane package: it has no {Xpkg.FILE}")
