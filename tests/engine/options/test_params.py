"""The options as a program gets them when it reads everything."""

import json

from function.call.parsed import input_parser
from function.engine.options import params
from function.engine.options.reads import ANY, EVERYTHING, from_paths
from function.like.quirks import NO_QUIRKS
from function.settings import Settings
from tests.server.running import request

_XR = {"apiVersion": "example.org/v1", "kind": "XApp", "metadata": {"name": "demo"}}
_EMPTY = {name: {} for name in ("ctx", "dcds", "extraResources", "ocds", "requiredResources")}


def options(req, reads=EVERYTHING):
    return params.options(req, input_parser(Settings())(req.input), Settings.max_depth, NO_QUIRKS, reads)


def test_every_part_of_a_request():
    req = request(
        "items = []",
        spec={"params": {"team": "data", "oxr": "overwritten"}},
        observed={
            "composite": {"resource": _XR},
            "resources": {"a": {"resource": {"n": 1}, "connectionDetails": {"user": "YQ=="}}, "b": {}},
        },
        desired={
            "composite": {"resource": {"kind": "Stale", "status": {}}},
            "resources": {"a": {"ready": "READY_FALSE"}, "b": {"ready": "READY_TRUE"}, "c": {"resource": {"n": 2}}},
        },
        context={"env": "prod"},
        extraResources={"none": {}},
        requiredResources={"one": {"items": [{"resource": {"n": 3}}]}},
        requiredSchemas={"known": {"openapiV3": {"type": "object"}}, "unknown": {}},
        credentials={name: {"credentialData": {"data": {"password": "Yg=="}}} for name in ("api", "kcl-registry")},
    )
    assert options(req)["params"] == {
        "team": "data",
        "oxr": _XR,
        "dxr": {"apiVersion": "example.org/v1", "kind": "XApp", "status": {}},
        "ocds": {
            "a": {"Resource": {"n": 1}, "ConnectionDetails": {"user": "YQ=="}},
            "b": {"Resource": {}, "ConnectionDetails": {}},
        },
        "dcds": {
            "a": {"Resource": {}, "Ready": "False"},
            "b": {"Resource": {}, "Ready": "True"},
            "c": {"Resource": {"n": 2}, "Ready": "Unspecified"},
        },
        "ctx": {"env": "prod"},
        "extraResources": {"none": []},
        "requiredResources": {"one": [{"Resource": {"n": 3}}]},
        "requiredSchemas": {"known": {"type": "object"}, "unknown": {}},
        "credentials": {"api": {"password": "Yg=="}},
    }


def test_an_operation_has_an_empty_xr():
    assert options(request("items = []", observed={}))["params"] == {"oxr": {}, "dxr": {}, **_EMPTY}


def test_keys_are_sorted_and_whole_numbers_are_ints():
    values = {"z": [{"b": 3.0, "a": 0.5}], "a": 1e18, "m": 1e19, "t": True}
    given = options(request("items = []", values, spec={"params": {"mine": values}}))["params"]
    expected = '{"a": 1000000000000000000, "m": 1e+19, "t": true, "z": [{"a": 0.5, "b": 3}]}'
    assert [json.dumps(given["oxr"]["spec"]), json.dumps(given["mine"])] == [expected, expected]
    assert list(given) == sorted(given)


def test_resource_list_holds_the_input_without_its_credentials():
    spec = {
        "credentials": {"username": "u", "password": "hunter2"},
        "dependencies": 'a = { git = "https://u:hunter2@git.example/a" }',
    }
    given = options(request("git::https://u:hunter2@git.example/b?sshkey=hunter2&ref=v1", spec=spec))
    assert given["resource_list"] == {
        "apiVersion": "config.kubernetes.io/v1",
        "kind": "ResourceList",
        "items": [],
        "functionConfig": {
            "apiVersion": "krm.kcl.dev/v1alpha1",
            "kind": "KCLRun",
            "metadata": {},
            "spec": {
                "source": "git::https://git.example/b?sshkey=&ref=v1",
                "dependencies": 'a = { git = "https://git.example/a" }',
                "target": "Default",
                "config": {},
                "params": given["params"],
            },
        },
    }


def test_only_what_is_read_is_converted():
    xr = {"each": [{"id": 1, "x": 1}], "tested": {"x": 1}, "empty": {}, "whole": {"x": 1}, "unread": 1}
    paths = {(("each", ANY, "id"), True), (("tested",), False), (("empty",), False), (("whole",), True)}
    reads = from_paths({(("params", "oxr", "spec", *path), whole) for path, whole in paths})
    spec = {"each": [{"id": 1}], "tested": {"\0unread": None}, "empty": {}, "whole": {"x": 1}}
    assert options(request("items = []", xr), reads) == {"params": {"oxr": {"spec": spec}}}
