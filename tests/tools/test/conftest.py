from pathlib import Path

import pytest

from tests.files import AUTO_READY, XR, composition, kcl, write
from tests.rendering import function, here  # noqa: F401

PROGRAM = """\
p = option("params")
print("size", p.oxr.spec.size)
assert p.oxr.spec.size < 10, "too big"
assert p.oxr.spec.size > 0, "too small" if True else "too odd"
_map = lambda name, data {
    {apiVersion = "example.org/v1", kind = "Thing", metadata.name = name, spec = data}
}
items = [
    _map("a", {size = p.oxr.spec.size, list = [1, 2], if p.oxr.spec.size == 1: small = True})
    if p.ocds.a:
        _map("b", {saw = p.ocds.a.Resource, before = p.oxr.status?.count})
    {apiVersion = p.oxr.apiVersion, kind = p.oxr.kind, status.count = (p.oxr.status?.count or 0) + 1}
    {apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "CompositeConnectionDetails", data.user = "bWU="}
]
"""


@pytest.fixture
def suite(here):  # noqa: F811
    """Write a test file, with the given `tests`, beside an XR and a Composition."""
    write("suite/xr.yaml", XR)
    write("suite/c.yaml", composition(kcl(PROGRAM), AUTO_READY))

    def with_tests(tests, head="version: 1\nxr: xr.yaml\ncomposition: c.yaml\n"):
        path = Path("suite/a.test.yaml")
        path.write_text(f"{head}tests: [{tests}]\n")
        return path

    return with_tests
