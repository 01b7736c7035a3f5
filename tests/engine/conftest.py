import pytest

from function.engine import versions
from tests.engine.calls import function, unpark_all
from tests.programs import ROOT, second_engine

# Every folder here is tested, so trying another engine takes only `pip install --no-deps --target`.
_FOLDERS = tuple(sorted(ROOT.glob(".engines/*")))
_OTHERS = list(versions.installed(_FOLDERS))[1:]


@pytest.fixture(scope="package")
def _shared():
    with function(engines=_FOLDERS, parked_budget=128 * 2**20) as it:
        yield it


@pytest.fixture
def fast(_shared):
    unpark_all(_shared)
    return _shared


@pytest.fixture(scope="package")
def plain():
    with function(engines=_FOLDERS, plain=True) as it:
        yield it


@pytest.fixture(params=["0.12.3", *(_OTHERS or ["0.13"])])
def engine(request):
    """Each value of `spec.engine`, for `fast` and `plain`."""
    if request.param == "0.13":
        second_engine()
    return request.param
