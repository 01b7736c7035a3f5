import os

import pytest

from tests.containers import podman
from tests.containers.pods import NETWORK
from tests.real_crossplane.harness import network
from tests.sources.servers import running_registry


@pytest.fixture(scope="session", autouse=True)
def node(_closed_world, tmp_path_factory):
    """Build the image, and then leave the machine's network for one of our own. Yields a folder for pods' files."""
    folder = tmp_path_factory.mktemp("node")
    with podman.own_store():
        podman.build_image()
        network.isolate()
        for name, text in {"hosts": "127.0.0.1 localhost\n", "resolv.conf": "nameserver 127.0.0.1\n"}.items():
            (folder / name).write_text(text)
            podman.run("mount", "--bind", folder / name, os.path.realpath(f"/etc/{name}"))
        podman.podman("network", "create", "--disable-dns", NETWORK)
        yield folder


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """The host of a registry on loopback."""
    with running_registry(tmp_path_factory.mktemp("registry"), password=False) as started:
        yield f"127.0.0.1:{started.port}"
