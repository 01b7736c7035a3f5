import pytest

from tests.engine.calls import function, unpark_all
from tests.programs import ROOT, missing, second_engine


@pytest.fixture(scope="package")
def _shared():
    with function(engines=(second_engine(),), parked_budget=128 * 2**20) as it:
        yield it


@pytest.fixture
def fn(_shared):
    unpark_all(_shared)
    return _shared


@pytest.fixture(scope="package")
def with_others():
    """A function that has the engines of function-kcl 0.11.6 and 0.12.3."""
    folders = tuple(ROOT / ".engines-like" / version for version in ("0.11.2", "0.12.5"))
    if not all((folder / "kcl_lib").is_dir() for folder in folders):
        missing("kcl-lib 0.11.2 or 0.12.5")
    with function(engines=folders, parked_budget=64 * 2**20) as it:
        yield it
