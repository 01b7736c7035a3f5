from hashlib import sha256

import pytest

from tests.compose.steps import HEALTHY, THING, failure, step, thing

USAGES = {"usages": True}
ITEMS = [thing("app", depends_on="db"), thing("db")]


def usage(*, db="db-1", **metadata):
    observed = {"app": thing("app-1"), "db": THING | {"metadata": {"name": db, **metadata}}}
    answer = step(ITEMS, USAGES, observed=observed)
    assert answer["ready"] == {"app-db-usage": True}
    return answer["resources"]["app-db-usage"]


def suffix(base):
    return f"-{sha256(base.encode()).hexdigest()[:6]}-dependency"


@pytest.mark.parametrize(("metadata", "kind"), [({}, "ClusterUsage"), ({"namespace": "shop"}, "Usage")])
def test_a_usage_names_the_observed_resources(metadata, kind):
    assert usage(**metadata) == {
        "apiVersion": "protection.crossplane.io/v1beta1",
        "kind": kind,
        "metadata": {"name": "thing-app-1-thing-db-1" + suffix("thing-app-1-thing-db-1"), **metadata},
        "spec": {
            "by": THING | {"resourceRef": {"name": "app-1"}},
            "of": THING | {"resourceRef": {"name": "db-1"}},
            "reason": "dependency",
            "replayDeletion": True,
        },
    }


@pytest.mark.parametrize(
    ("name", "cut"),
    [("d" * 40, "d" * 27), ("d" * 26 + "-more", "d" * 26), ("d" * 26 + ".more", "d" * 26), ("a:b", "a-b")],
)
def test_names_are_valid(name, cut):
    assert usage(db=name)["metadata"]["name"] == f"thing-app-1-thing-{cut}" + suffix(f"thing-app-1-thing-{name}")


@pytest.mark.parametrize(
    ("app", "spec", "observed"),
    [
        ({}, {}, ["app", "db"]),
        ({}, USAGES, ["db"]),
        ({}, USAGES, ["app"]),
        ({"apiVersion": "protection.crossplane.io/v1beta1", "kind": "Usage"}, USAGES, ["app", "db"]),
    ],
)
def test_no_usage(app, spec, observed):
    answer = step([ITEMS[0] | app, ITEMS[1]], spec, observed={key: thing(key, HEALTHY) for key in observed})
    assert sorted(answer["resources"]) == ["app", "db"]


def test_a_usage_never_replaces_a_resource():
    assert failure([*ITEMS, thing("app-db-usage")], USAGES, observed={"app": {}, "db": {}}) == (
        'resource "app": annotation krm.kcl.dev/depends-on: '
        'its Usage of "db" needs the key "app-db-usage", which is taken'
    )
