import base64
from dataclasses import replace

import pytest

from function.settings import Sanitizing
from tests.engine.calls import run

_GENERIC = Sanitizing.message


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ('assert False, "[user] give a size"', "give a size"),
        ('schema S:\n    a: int\n    check:\n        a > 2, "[user] too small"\nx = S {a = 1}', "too small"),
        ('assert False, "internal [user] detail"', _GENERIC),
        ('assert False, "[user]"', _GENERIC),
        ("a = {}.b.c", _GENERIC),
        ("a = (", _GENERIC),
        ("./no/such/folder", _GENERIC),
        ("items = [1]", "items[0] must be a map, not a number"),
    ],
)
def test_only_marked_messages_of_a_program_are_shown(fn, monkeypatch, source, shown):
    monkeypatch.setattr(fn, "settings", replace(fn.settings, sanitizing=Sanitizing()))
    answer = run(fn, source)
    assert answer.fatal == shown
    assert str(answer.outcome.failure) != _GENERIC


def test_a_credential_that_a_program_quotes_is_masked(fn):
    data = {"token": base64.b64encode(b"token-of-the-step").decode(), "tls": base64.b64encode(b"true").decode()}
    source = (
        'import base64\n_t = option("params").credentials.api.token\nassert False, "true ${_t} " + base64.decode(_t)'
    )
    assert run(fn, source, credentials={"api": {"credentialData": {"data": data}}}).fatal == "prog.k:3: true *** ***"
