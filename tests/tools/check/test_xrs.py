"""The generated XRs: the XRD accepts each, and together they reach the corners of its schema."""

from random import Random

import pytest

from function.checking.generating.xrs import Xrs
from tests.tools.check.bugs import Bug
from tests.tools.check.long_run import subject_of

SPEC = {
    "required": ["least", "most", "subnets"],
    "x-kubernetes-validations": [
        {"rule": "self.least < self.most"},
        {"rule": "has(self.image) != has(self.repository)"},
    ],
    "properties": {
        "least": {"type": "integer", "minimum": 0, "maximum": 100},
        "most": {"type": "integer", "minimum": 1, "maximum": 100},
        "image": {"type": "string"},
        "repository": {"type": "string", "x-kubernetes-validations": [{"rule": "self.startsWith('git@')"}]},
        "ticket": {"type": "string", "pattern": "^[A-Z]{3}-[0-9]{4}$"},
        "disk": {"type": "string", "pattern": "^[1-9][0-9]*(Gi|Ti)$", "default": "20Gi"},
        "subnets": {
            "type": "array",
            "minItems": 5,
            "x-kubernetes-list-type": "set",
            "items": {"type": "string", "format": "cidr"},
        },
        "zones": {"type": "array", "maxItems": 6, "items": {"type": "string"}},
    },
}


@pytest.fixture(scope="module")
def subject(function, tmp_path_factory):
    return subject_of(Bug("", "", "items = []\n", spec=SPEC), tmp_path_factory.mktemp("xrs"), function)


@pytest.fixture(scope="module")
def xrs(subject):
    generator = Xrs(subject)
    return [xr for seed in range(54) for xr in generator.pair(Random(seed)) or ()]


def values(xrs, name):
    return [xr["spec"].get(name) for xr in xrs]


def test_the_xrd_accepts_each(subject, xrs):
    assert len(xrs) > 80
    assert all(map(subject.admitted, xrs))


def test_bounds_and_both_sides_of_a_rule(xrs):
    assert 0 in values(xrs, "least")
    assert 100 in values(xrs, "most")
    for name in ("image", "repository", "ticket"):
        assert {value is None for value in values(xrs, name)} == {True, False}
    assert {value[-2:] for value in values(xrs, "disk") if value} == {"Gi", "Ti"}
    assert {0, 1, 6} <= {len(value) for value in values(xrs, "zones") if value is not None}


def test_values_are_plausible(xrs):
    assert all(zone.startswith("us-east-1") for zones in values(xrs, "zones") for zone in zones or ())
    assert all(cidr.startswith(("10.", "192.168.")) for cidrs in values(xrs, "subnets") for cidr in cidrs)


TEXT = {"type": "string"}


def listing(least, items, **more):
    return {"type": "array", "minItems": least, "items": items, **more}


def generator(field, folder, function, *, required):
    spec = {"required": ["big"] * required, "properties": {"big": field, "small": TEXT}}
    return Xrs(subject_of(Bug("", "", "items = []\n", spec=spec), folder, function))


@pytest.mark.parametrize(
    "field",
    [
        listing(300, TEXT),
        listing(300, TEXT, **{"x-kubernetes-list-type": "set"}),
        listing(300, {"type": "boolean"}),
        listing(300, {"type": "object", "required": ["name"], "properties": {"name": TEXT}}),
        listing(300, listing(10, TEXT)),
        {"type": "object", "minProperties": 300, "additionalProperties": TEXT},
        TEXT | {"minLength": 300},
    ],
)
def test_a_high_minimum_is_met(field, here, function):
    smallest, _ = generator(field, here, function, required=True).extreme(0)
    assert len(smallest["spec"]["big"]) == 300


@pytest.mark.parametrize(
    "field",
    [
        listing(10**9, TEXT),
        listing(300, listing(300, TEXT)),
        {"type": "object", "minProperties": 10**9, "additionalProperties": TEXT},
        TEXT | {"minLength": 10**9},
    ],
)
def test_a_field_too_large_to_store_is_left_out_or_else_named(field, here, function):
    fullest, _ = generator(field, here, function, required=False).extreme(100)
    assert fullest["spec"].keys() & {"big", "small"} == {"small"}
    xrs = generator(field, here, function, required=True)
    assert (xrs.extreme(0), xrs.refused) == (None, "spec.big demands more than 20,000 values")
