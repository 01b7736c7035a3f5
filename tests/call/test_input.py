import pytest

from function.call.input import KCLInput, Spec, parse_input
from function.common.errors import FunctionError
from tests.compose.steps import table


def with_source(**spec):
    return {"spec": {"source": "x", **spec}}


def test_every_field_is_read():
    spec = {
        "source": "x",
        "target": "PatchResources",
        "params": {"a": [None, {"b": None}]},
        "resources": [{"name": "a", "base": {"spec": None}}],
        "dependencies": 'k8s = "1.31"',
        "config": {
            **{name: [name] for name in ("arguments", "settings", "overrides", "pathSelectors")},
            **dict.fromkeys(("vendor", "sortKeys", "showHidden", "disableNone", "debug", "strictRangeCheck"), True),
        },
        "credentials": {"url": "h", "username": "u", "password": "p", "provider": "aws"},
        "ttl": "90s",
        "overwrite": False,
        "files": {"a.k": "a = 1"},
        "manifests": "{}",
        "engine": "0.13",
        "autoReady": True,
        "usages": True,
        "protect": ["db-*"],
        "orphan": ["old-*"],
        "validate": "Warn",
    }
    assert parse_input({"spec": spec}, "").spec.model_dump(by_alias=True) == spec


@table(
    "raw",
    {
        "any apiVersion": {"apiVersion": "template.fn.crossplane.io/v1beta1", "kind": "KCLRun"} | with_source(),
        "nulls": {"metadata": None} | with_source(target=None, params=None, ttl=None, config={"debug": None}),
        "null entries": with_source(protect=[None], resources=[None], config={"arguments": [None]}),
        "empty strings": with_source(target="", ttl="", credentials={"provider": ""}),
        "ObjectMeta": with_source()
        | {"metadata": {"name": "a", "creationTimestamp": None, "generation": 1, "annotations": {"a": None}}},
    },
)
def test_inputs_that_mean_the_defaults(raw):
    assert parse_input(raw, "").spec == Spec(source="x")


@table(
    "raw, source",
    {
        "no input": (None, "default"),
        "an empty source": ({"spec": {"source": ""}}, "default"),
        "blank manifests": ({"spec": {"manifests": " \n"}}, "default"),
        "its own source": (with_source(), "x"),
        "manifests are the output": ({"spec": {"manifests": "{}"}}, ""),
    },
)
def test_default_source(raw, source):
    assert parse_input(raw, "default").spec.source == source


@table(
    "raw, message",
    {
        "no source": ({}, "spec.source is empty, and FUNCTION_KCL_DEFAULT_SOURCE is not set"),
        "source beside spec": ({"source": "x", "spec": {}}, "source must be inside spec, not beside it"),
        "beside config": (with_source(arguments=[]), "spec.arguments must be inside spec.config, not beside it"),
        "at the top": ({"sepc": {}}, "sepc is an unknown key; did you mean spec?"),
        "in spec": (with_source(taget="XR"), "spec.taget is an unknown key; did you mean target?"),
        "unknown and null": (with_source(taget=None), "spec.taget is an unknown key; did you mean target?"),
        "snake case": (with_source(auto_ready=True), "spec.auto_ready is an unknown key; did you mean autoReady?"),
        "a control character": (
            with_source(**{"ttl\x1b": 1}),
            'spec["ttl\\u001b"] is an unknown key; did you mean ttl?',
        ),
        "in metadata": ({"metadata": {"lables": {}}}, "metadata.lables is an unknown key; did you mean labels?"),
        "in a list": (
            with_source(resources=[{"Name": "a"}]),
            "spec.resources[0].Name is an unknown key; did you mean name?",
        ),
        "target": (
            with_source(target="default"),
            'spec.target must be Default, Resources, PatchDesired, PatchResources or XR, not "default"',
        ),
        "spec as text": ({"spec": "x"}, "spec must be a map, not a string"),
        "a quoted boolean": (with_source(overwrite="false"), "spec.overwrite must be true or false, not a string"),
        "a bare version": (with_source(engine=0.13), "spec.engine must be a string, not a number (put it in quotes)"),
        "one key for a list": (with_source(protect="db"), "spec.protect must be a list, not a string"),
        "a file": (with_source(files={"a.k": {}}), 'spec.files["a.k"] must be a string, not a map'),
        "ttl number": (with_source(ttl=30), "spec.ttl: must be a duration such as 30s, 1h30m or 0s, not a number"),
        "ttl text": (with_source(ttl="1d"), "spec.ttl: '1d' is not a duration such as 30s, 1h30m or 0s"),
        "no bases": (
            with_source(target="PatchResources"),
            "the target PatchResources needs at least one entry in spec.resources",
        ),
        "no base": (
            with_source(target="PatchResources", resources=[{"name": "a"}]),
            "spec.resources[0].base is required",
        ),
        "no name": (
            with_source(target="PatchResources", resources=[{"base": {}}]),
            "spec.resources[0].name is required",
        ),
        "several": (
            with_source(params=[], usages=1),
            "spec.params must be a map, not a list; spec.usages must be true or false, not a number",
        ),
    },
)
def test_faults(raw, message):
    with pytest.raises(FunctionError) as caught:
        parse_input(raw, "")
    assert str(caught.value) == f"invalid input: {message}"


@pytest.mark.parametrize(
    "credentials", [{"password": 424242}, {"pasword": "424242"}, {"password:424242": None}, "u:424242", ["424242"]]
)
def test_a_fault_never_shows_the_password(credentials):
    with pytest.raises(FunctionError, match="credentials") as caught:
        parse_input(with_source(credentials=credentials), "")
    assert "424242" not in str(caught.value)


def test_the_password_is_not_in_the_repr():
    assert "424242" not in repr(KCLInput.model_validate(with_source(credentials={"password": "424242"})))
