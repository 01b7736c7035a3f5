import pytest

from function.engine import versions
from tests.engine.calls import function, unpark_all
from tests.programs import ROOT, second_engine

# Every folder here is tested, so trying another engine takes only `pip install --no-deps --target`.
_FOLDERS = tuple(sorted(ROOT.glob(".engines/*")))
_OTHERS = list(versions.installed(_FOLDERS))[1:]


@pytest.fixture(scope="package")
def _shared():
    settings = {"engines": _FOLDERS, "parked_budget": 128 * 2**20}
    with function(**settings) as small, function(**settings) as large:
        yield {"small": small, "large": large}


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """Most programs here are small ones. This also has them run as larger ones do, in a fork for each call."""
    if request.param == "large":
        monkeypatch.setattr("function.engine.programs.analysis.SMALL", 0)
    return request.param


@pytest.fixture
def fast(_shared, size):
    unpark_all(_shared[size])
    return _shared[size]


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
