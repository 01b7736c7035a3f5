import pytest

from function.common.errors import FunctionError
from function.crossplane.claims import xr_for
from function.crossplane.pipelines import choose_composition
from tests.files import XR, thing

CANDIDATES = [thing("aws", labels={"cloud": "aws", "tier": "a"}), thing("gcp", labels={"cloud": "gcp", "tier": "a"})]
BY_NAME = {"compositionRef": {"name": "gcp"}}


def selecting(**labels):
    return {"compositionSelector": {"matchLabels": labels}}


CHOSEN = {
    "by name": ({"crossplane": BY_NAME}, {}, "gcp"),
    "by name, in the legacy layout": (BY_NAME, {}, "gcp"),
    "by labels": (selecting(cloud="aws"), {}, "aws"),
    "a name beats labels": (BY_NAME | selecting(cloud="aws"), {}, "gcp"),
    "the default": ({}, {"default": "gcp"}, "gcp"),
    "labels beat the default": (selecting(cloud="aws"), {"default": "gcp"}, "aws"),
    "the enforced one beats a name": (BY_NAME, {"enforced": "aws"}, "aws"),
}


@pytest.mark.parametrize(("spec", "xrd", "want"), CHOSEN.values(), ids=CHOSEN)
def test_choosing(spec, xrd, want):
    assert choose_composition(XR | {"spec": spec}, CANDIDATES, **xrd)["metadata"]["name"] == want


REFUSED = {
    "nothing decides": ({}, 'any of the Compositions "aws", "gcp"'),
    "labels that both have": (selecting(tier="a"), 'any of the Compositions "aws", "gcp"'),
    "labels that none has": (selecting(cloud="x"), 'wants the label cloud=x, .* found "aws", "gcp"'),
    "an unknown name": ({"compositionRef": {"name": "x"}}, '"x", which is not among "aws", "gcp"'),
}


@pytest.mark.parametrize(("spec", "message"), REFUSED.values(), ids=REFUSED)
def test_no_guess_is_made(spec, message):
    with pytest.raises(FunctionError, match=message):
        choose_composition(XR | {"spec": spec}, CANDIDATES)


def test_a_lone_composition_may_have_another_name():
    assert choose_composition(XR | {"spec": BY_NAME}, CANDIDATES[:1]) is CANDIDATES[0]


def test_a_claim_s_xr():
    spec = {"size": 1, **BY_NAME, "writeConnectionSecretToRef": {"name": "s"}, "compositeDeletePolicy": "Foreground"}
    labels = {"team": "a", "app.kubernetes.io/name": "b"}
    claim = thing("db", kind="DB", namespace="n", labels=labels, fields={"spec": spec})
    assert xr_for(claim, "XDB") == thing(
        "db-" + xr_for(claim, "XDB")["metadata"]["name"][-5:],
        kind="XDB",
        labels={"team": "a", "crossplane.io/claim-name": "db", "crossplane.io/claim-namespace": "n"},
        fields={
            "spec": {
                "size": 1,
                **BY_NAME,
                "claimRef": {"apiVersion": "example.org/v1", "kind": "DB", "name": "db", "namespace": "n"},
            }
        },
    )
    assert xr_for(claim | {"spec": {"resourceRef": {"name": "old"}}}, "XDB")["metadata"]["name"] == "old"
