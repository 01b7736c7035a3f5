import pytest

from function.crossplane.errors import PipelineError
from tests.files import AUTO_READY, XR, emits, existing, thing, wanted

ENVIRONMENT = "apiextensions.crossplane.io/environment"
EXTRAS = "apiextensions.crossplane.io/extra-resources"


def test_auto_ready(render):
    ready = {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
    observed = [
        existing("healthy", "a", fields=ready),
        existing("overruled", "b", fields=ready),
        existing("waiting", "c"),
        existing("map", "d", kind="ConfigMap", api_version="v1"),
    ]
    config = wanted("map", kind="ConfigMap", api_version="v1")
    step = emits(*map(wanted, ("healthy", "waiting", "new")), config, wanted("overruled", ready="False"))
    assert render(step, AUTO_READY, observed=observed).unready == ("new", "overruled", "waiting")


def test_auto_ready_says_that_it_ignores_cel(render):
    rendered = render(AUTO_READY | {"input": {"celHealthCheckCustomization": {"_v1_Pod": "true"}}})
    assert "CEL health checks are ignored" in rendered.events[-1].message


def config(name, data, **labels):
    api_version = "apiextensions.crossplane.io/v1beta1"
    return thing(name, kind="EnvironmentConfig", api_version=api_version, labels=labels, fields={"data": data})


CONFIGS = [
    config("a", {"m": {"a": 1, "list": [1, 2]}, "rank": 10}, tier="gold", owner="my-bucket"),
    config("b", {"m": {"b": 2, "list": [3]}, "rank": 9}, tier="gold"),
    config("c", {"rank": "text"}, tier="tin"),
]
GOLD = {"key": "tier", "type": "Value", "value": "gold"}
ABSENT = {"key": "tier", "valueFromFieldPath": "spec.tier"}


def named(name, **rest):
    return {"ref": {"name": name}, **rest}


def labelled(*labels, **selector):
    return {"type": "Selector", "selector": {"matchLabels": list(labels), **selector}}


def builtin(name, **spec):
    return {"step": name, "functionRef": {"name": f"function-{name}"}, "input": {"spec": spec}}


A, B = (entry["data"] for entry in CONFIGS[:2])
ENVIRONMENTS = {
    "in list order": ([named("a"), named("b")], {"m": {"a": 1, "b": 2, "list": [3]}, "rank": 9}),
    "under a path": ([named("b", toFieldPath="x[y.z]")], {"x": {"y.z": B}}),
    "a label from the XR": ([labelled({"key": "owner", "valueFromFieldPath": "metadata.name"})], A),
    "sorted as numbers, then cut": ([labelled(GOLD, mode="Multiple", sortByFieldPath="data.rank", maxMatch=1)], B),
    "an optional label": ([labelled(ABSENT | {"fromFieldPathPolicy": "Optional"}), named("a")], A),
}
TYPE = {"apiVersion": "internal.crossplane.io/v1alpha1", "kind": "Environment"}


@pytest.mark.parametrize(("entries", "want"), ENVIRONMENTS.values(), ids=ENVIRONMENTS)
def test_environment_configs(render, entries, want):
    rendered = render(builtin("environment-configs", environmentConfigs=entries), required=CONFIGS)
    assert rendered.context == {ENVIRONMENT: want | TYPE}


def test_environment_precedence(render):
    step = builtin(
        "environment-configs",
        environmentConfigs=[named("c"), named("gone")],
        defaultData={"rank": 0, "earlier": 0, "default": 0},
        policy={"resolution": "Optional"},
    )
    rendered = render(step, required=CONFIGS, context={ENVIRONMENT: {"rank": 1, "earlier": 1}})
    assert rendered.context == {ENVIRONMENT: {"rank": "text", "earlier": 1, "default": 0} | TYPE}


def test_default_data_alone_does_nothing(render):
    assert render(builtin("environment-configs", defaultData={"a": 1})).context == {}


FAILURES = {
    "missing": (named("gone"), 'Required environment config "gone" not found'),
    "two for Single": (labelled(GOLD), "exactly one required resource, got 2"),
    "too few": (labelled(GOLD, mode="Multiple", minMatch=3), "at least 3 resources, got 2"),
    "a missing label path": (labelled(ABSENT), 'cannot get value from field path "spec.tier"'),
    "unsortable": (labelled(GOLD, mode="Multiple", sortByFieldPath="data.m"), "cannot sort"),
    "a bad path": (named("a", toFieldPath="a[["), "is not a field path"),
    "no ref": ({}, r"environmentConfigs\[0\]: needs ref.name"),
}


@pytest.mark.parametrize(("entry", "message"), FAILURES.values(), ids=FAILURES)
def test_environment_failures(render, entry, message):
    with pytest.raises(PipelineError, match=message):
        render(builtin("environment-configs", environmentConfigs=[entry]), required=CONFIGS)


def extra(into, entry, of=CONFIGS[0]):
    return {"into": into, "apiVersion": of["apiVersion"], "kind": of["kind"], **entry}


def test_extra_resources(render):
    local = thing("a", namespace="n")
    entries = [
        extra("gold", labelled(GOLD, sortByFieldPath="data.rank")),
        extra("none", labelled(GOLD | {"value": "lead"})),
        extra("local", named("a", namespace="n"), local),
        extra("self", named("my-bucket"), XR),
        extra("gone", named("gone")),
    ]
    step = builtin("extra-resources", extraResources=entries, policy={"resolution": "Optional"})
    want = {"gold": [CONFIGS[1], CONFIGS[0]], "none": [], "local": [local], "self": [XR]}
    assert render(step, required=[*CONFIGS, local]).context == {EXTRAS: want}


def test_extra_resources_under_another_key(render):
    step = builtin("extra-resources", extraResources=[extra("a", named("a"))], context={"key": "mine"})
    assert render(step, required=CONFIGS).context == {"mine": {"a": [CONFIGS[0]]}}
    with pytest.raises(PipelineError, match='Required extra resource "a" not found'):
        render(step)


def test_a_label_from_the_environment_so_far(render):
    label = {"key": "tier", "type": "FromEnvironmentFieldPath", "valueFromFieldPath": "wanted.tier"}
    step = builtin(
        "environment-configs", environmentConfigs=[{"type": "Selector", "selector": {"matchLabels": [label]}}]
    )
    configs = [config("a", {"size": 1}, tier="gold"), config("b", {"size": 2}, tier="tin")]
    rendered = render(step, required=configs, context={ENVIRONMENT: {"wanted": {"tier": "tin"}}})
    assert rendered.context[ENVIRONMENT]["size"] == 2
