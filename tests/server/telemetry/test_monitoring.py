"""Metrics and logs."""

import json
import urllib.error

import pytest

from tests.server.calls import CRASH, ECHO
from tests.server.running import request, running

NAMES = {"tag": "a-tag", "xr-version": "example.org/v1", "xr-kind": "XApp", "xr-name": "demo"}


def test_metrics_count_calls_by_outcome_and_way():
    with running() as server:
        for source in (ECHO, ECHO, ECHO, CRASH):
            server.run(request(source))
        assert [server.metric("calls_total", outcome=outcome) for outcome in ("success", "fatal")] == [3, 1]
        assert server.metric("calls_total", way="cached") >= 1  # And the second, if the server was idle before it.
        assert server.metric("call_duration_seconds_count") == 4
        assert server.metric("compiles_total") >= 2
        assert server.metric("engine_deaths_total") >= 1
        assert server.metric("processes") > 1
        assert server.metric("memory_bytes") > 10 * 2**20


def test_another_path_is_not_found(server):
    with pytest.raises(urllib.error.HTTPError, match="404"):
        server.get("/")


def test_every_line_is_json_and_those_of_a_call_name_it():
    with running() as server:
        before = len(server.events())
        server.run(request(ECHO))
        assert len(server.events()) == before, "a success logs nothing"

        rsp = server.run(request('print("one\\n\\"two\\"")\nassert False, "no luck"'))
        printed, failed = server.events()[before:]
        assert 'one\n"two"' in "".join(map(str, printed.values()))
        assert (failed["level"], failed["error"]) == ("warning", rsp.results[0].message)
        assert NAMES.items() <= printed.items() & failed.items()
        assert all({"ts", "level", "msg"} <= json.loads(line).keys() for line in server.log.splitlines())


def test_debug_logs_each_call_and_no_credential():
    credentials = {"db": {"credentialData": {"data": {"password": "aHVudGVyMg=="}}}}
    with running("-d") as server:
        server.run(request(ECHO, credentials=credentials))
        server.run(request(ECHO, credentials=credentials))
        first, second = server.events("call ended")
        assert first["way"] == "plain"
        assert second["way"] in ("parked", "cached")
        assert NAMES.items() <= first.items()
        assert first["why"]
        assert "hunter2" not in server.log
        assert "aHVudGVyMg" not in server.log
