"""A program that only copies the XR is not run again for a new resourceVersion."""

import pytest

from tests.engine.calls import giving, run
from tests.engine.generated.cases import same_both_ways
from tests.server.running import request

_XR = 'oxr = option("params").oxr'
_TYPED = """schema Meta:
    [...str]: any
schema Xr:
    [...str]: any
    metadata: Meta
oxr = Xr {**option("params").oxr}"""


def _state(version, **metadata):
    managed = [{"manager": "m", "time": f"2026-01-01T00:00:0{version}Z"}]
    metadata |= {"name": "demo", "resourceVersion": str(version), "managedFields": managed}
    return {"composite": {"resource": {"apiVersion": "x/v1", "kind": "X", "metadata": metadata}}}


@pytest.mark.parametrize(
    ("source", "spec", "metadata", "way"),
    [
        (f"{_XR}\nitems = [{{**oxr, status.a = 1}}]", {}, {}, "cached"),
        (f"{_XR}\nitems = [oxr | {{status.a = 1}}]", {"target": "XR"}, {}, "cached"),
        (f"{_XR}\nitems = [{{**oxr, kind = 'Copy'}}]", {}, {}, "cached"),
        (f"{_XR}\nitems = [oxr]", {}, {"annotations": {"krm.kcl.dev/composed": "true"}}, "cached"),
        (giving("oxr.metadata.name", _TYPED), {}, {}, "cached"),
        (giving("{**oxr}.metadata.resourceVersion", _XR), {}, {}, "parked"),
        (giving("len(str({**oxr}))", _XR), {}, {}, "parked"),
        (f"{_XR}\nitems = [oxr | {{metadata: {{resourceVersion: '3'}}}}]", {}, {}, "any"),
    ],
)
def test_a_new_version(fast, plain, engine, source, spec, metadata, way):
    requests = [request(source, spec=spec | {"engine": engine}, observed=_state(n, **metadata)) for n in (1, 2, 3)]
    ways = [same_both_ways(fast, plain, req).mode for req in requests]
    assert way == "any" or ways == ["parked", way, way]


@pytest.mark.parametrize(
    "merge",
    [
        "_x = {metadata: _m, **oxr}",
        "_x = {metadata: _m, a = 1, **oxr}.a",
        "schema S:\n    [...str]: any\n    metadata: any = _m\n_x = S {**oxr}",
        "schema S:\n    [...str]: any\n_base = S {metadata: _m}\n_x = _base {**oxr}",
    ],
)
def test_a_merge_in_place_shows_the_real_version(fast, plain, engine, merge):
    source = giving("str(_m).count('3')", f"{_XR}\n_m = {{a: 1}}\n{merge}")
    for version in (1, 3):
        assert (
            same_both_ways(fast, plain, request(source, spec={"engine": engine}, observed=_state(version))).value >= 0
        )


def test_a_failure_prints_once_and_shows_no_stand_in(fast):
    answer = run(
        fast, f"{_XR}\nprint('hi')\nitems = [oxr | {{metadata: {{resourceVersion: '2'}}}}]", observed=_state(1)
    )
    assert answer.printed == "hi\n"
    assert "conflicting values on the attribute 'resourceVersion'" in answer.fatal
    assert "masked" not in answer.fatal
