"""Which programs stay parked when there is no room for all."""

from collections import Counter

from tests.engine.calls import function, giving, send_once
from tests.server.running import request

_READS = 'option("params").oxr.spec.n'


def _modes(fn, programs, call):
    answers = [send_once(fn, request(giving(f"{_READS} + {each}"), {"n": call})) for each in programs]
    assert [answer.value for answer in answers] == [call + each for each in programs]
    return [answer.mode for answer in answers]


def test_programs_called_in_turn_do_not_evict_each_other(monkeypatch):
    monkeypatch.setattr("function.engine.engines._DEFAULT_PARKED_COUNT", 2)
    monkeypatch.setattr("function.engine.processes.capacity.memory", lambda: None)
    with function() as fn:
        turns = [Counter(_modes(fn, range(4), call)) for call in range(4)]
        assert turns[1:] == [{"parked": 2, "plain": 2}] * 3
        assert fn.stats()["parked_evictions_total"] == 0

        # One that is now called more often than the others takes the place of the oldest.
        assert [_modes(fn, [3], call) for call in (4, 5)][-1] == ["parked"]
        assert fn.stats()["parked_evictions_total"] == 1
