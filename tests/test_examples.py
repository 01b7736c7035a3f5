import pytest

from function.testing import check
from tests.programs import ROOT

# The project has tests of its own kind, which tools/test/test_projects.py runs.
FILES = [path for path in (ROOT / "example").rglob("*.yaml") if not path.is_relative_to(ROOT / "example/project")]
FOLDERS = sorted({path.parent for path in FILES})


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_example(folder):
    tests = list(folder.glob("*.test.yaml"))
    assert tests, "every example has tests"
    check(*tests)
