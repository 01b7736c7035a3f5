"""Fixtures for tests that render. Each folder's conftest.py imports them."""

import pytest

from function.fn import Function
from function.settings import Settings
from function.workspace.inputs import Inputs
from function.workspace.jobs import load_job
from tests.files import XR, composition, write


@pytest.fixture(scope="module")
def function():
    with Function(Settings()) as running:
        yield running


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def render(here, function):
    """Render steps. Lists of objects are written to files, and other arguments go to `Inputs` as they are."""

    def run(*steps, xr=XR, functions=None, xrd=None, like="", **given):
        for name in given.keys() & {"observed", "required", "credentials"}:
            given[name] = [write(f"{name}.yaml", *given[name])]
        inputs = Inputs(
            write("xr.yaml", xr),
            write("composition.yaml", composition(*steps)),
            functions and write("functions.yaml", *functions),
            xrd and write("xrd.yaml", xrd),
            **given,
        )
        if not like:
            return load_job(inputs).run(function)
        with Function(Settings(like=like)) as imitating:
            return load_job(inputs).run(imitating)

    return run
