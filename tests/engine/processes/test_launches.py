"""An engine that is started ahead serves only the settings that it was started for."""

from function.engine.processes import launches
from tests.engine.calls import function, giving, run


def _ahead():
    launches.ahead()
    return launches._ahead[0][1].process


def test_it_is_used_and_ends_with_the_function():
    process = _ahead()
    with function() as fn:
        assert run(fn, giving("1")).value == 1
        assert not launches._ahead
        assert process.poll() is None
    assert process.poll() == 0


def test_it_is_ended_when_the_settings_differ(monkeypatch):
    monkeypatch.setenv("A_TOKEN", "given")
    process = _ahead()
    with function(allow_env=("A_TOKEN",)) as fn:
        assert run(fn, giving("file.read_env('A_TOKEN')", "import file")).value == "given"
        assert process.poll() is not None
