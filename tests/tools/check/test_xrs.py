"""The generated XRs: the XRD accepts each, and together they reach the corners of its schema."""

import pytest

from function.checking.generating.sampling import sample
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
    return [xr for seed in range(6) for pair in sample(Xrs(subject).pairs(), 9, seed) if pair for xr in pair]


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
