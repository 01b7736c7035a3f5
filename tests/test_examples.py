import pytest

from function.testing import check
from tests.programs import ROOT

FOLDERS = sorted({path.parent for path in (ROOT / "example").rglob("*.yaml")})


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_example(folder):
    tests = list(folder.glob("*.test.yaml"))
    assert tests, "every example has tests"
    check(*tests)
