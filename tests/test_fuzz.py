"""Whatever text or input comes in, only a value or a clear error comes out. tests/sources fuzzes source strings.

FUZZ_EXAMPLES=20000 makes it a longer search.
"""

import os
import re

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as pb
from hypothesis import given, settings
from hypothesis import strategies as st

from function.call import manifests
from function.call.input import Config, Credentials, Spec
from function.common.errors import FunctionError
from function.common.units import parse_duration, parse_size
from function.fn import Function
from function.objects.fieldpath import format_path, parse_paths
from function.settings import Settings
from tests.server.calls import ECHO, failure, later_step

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 300)))


def text_of(*pieces):
    """Text that is mostly the grammar's own pieces, since random characters seldom get far."""
    return st.lists(st.one_of(*[st.sampled_from(pieces)] * 4, st.text(max_size=2)), max_size=14).map("".join)


def assert_clear(message):
    assert 0 < len(message) < 5000
    assert not re.search(r"Traceback|internal error|object at 0x|errors\.pydantic\.dev|\x1b", message), message


NUMBERS = ("0", "1", "9" * 19, ".", "-", "+", "e", " ", "\N{ARABIC-INDIC DIGIT THREE}")
DURATIONS = text_of(*NUMBERS, "ns", "us", "ms", "s", "m", "h")
SIZES = text_of(*NUMBERS, "k", "M", "G", "i", "B")
PATHS = text_of("a", "spec", ".", "[", "]", "[0]", "[*]", "*", "-1", "9" * 12, '"', "'", "\\", "\\ud800", ",", " ")
YAML = text_of(
    *("apiVersion: v1\n", "kind: A\n", "kind: List\n", "items:\n", "metadata: {name: a}\n", "metadata:\n"),
    *("  annotations:", " krm.kcl.dev/composition-resource-name: ", "  name: ", "---\n", "...\n", "%YAML 1.1\n"),
    *("- ", "? ", ": ", "[", "]", "{", "}", ",", '"', "'", "|\n", "#", "\n", "\r\n", "  ", "\t", "\ufeff", "\x00"),
    *("&a ", "*a", "<<: ", "!!binary ", "!!int ", "!!set ", "!x ", "~", "0x", ".inf", ".nan", "1e999", "2001-02-30"),
    *("9" * 400, '"\\ud800"'),
)
DATA = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(("parse", "texts"), [(parse_duration, DURATIONS), (parse_size, SIZES)], ids=["time", "size"])
@fuzz
@given(data=st.data())
def test_units(parse, texts, data):
    try:
        assert parse(data.draw(texts)) >= 0
    except ValueError as error:
        assert " is not a " in str(error)


@fuzz
@given(PATHS)
def test_field_paths(text):
    try:
        paths = parse_paths(text)
    except ValueError as error:
        assert re.search("cannot be read from|is not a list index|is not a valid JSON string", str(error))
    else:
        assert parse_paths(", ".join(map(format_path, paths))) == paths


@fuzz
@given(YAML)
def test_manifests(text):
    try:
        assert all(isinstance(each, dict) for each in manifests.parse(text))
    except FunctionError as error:
        assert str(error).startswith("spec.manifests: ")
        assert_clear(str(error))


def some_of(model, **likely):
    """A few of the model's fields, each with a likely value or with any data at all."""

    def entry(name):
        return st.tuples(st.just(name), st.one_of(*[likely.get(name, st.booleans())] * 3, DATA))

    names = st.sampled_from([field.alias for field in model.model_fields.values()])
    return st.lists(names.flatmap(entry), max_size=3).map(dict)


def few(*pieces):
    return st.lists(text_of(*pieces), max_size=2)


SPECS = some_of(
    Spec,
    target=st.sampled_from(["Default", "Resources", "PatchDesired", "PatchResources", "XR"]),
    params=st.dictionaries(st.text(max_size=4), DATA, max_size=2),
    resources=st.lists(st.fixed_dictionaries({"name": st.sampled_from(["echo", ""]), "base": DATA}), max_size=2),
    config=some_of(
        Config,
        arguments=few("params", "a", "=", "{", "}", "1", '"'),
        overrides=few("items", "a", ".", "=", ":", "-", "[", "]", "1", '"'),
        pathSelectors=few("items", "a", ".", ":", "*", "[0]"),
        settings=st.just(["missing.yaml"]),
    ),
    credentials=some_of(Credentials, provider=st.just("basic")),
    ttl=DURATIONS,
    files=st.dictionaries(
        text_of("a", ".k", "prog.k", "/", "..", ".", "\x00", "a" * 300), st.just("a = 1"), max_size=3
    ),
    manifests=YAML,
    engine=text_of("0", ".", "12", "0.12.3"),
    protect=few("db", "*", "[", "]", "!", "-"),
)
LOCAL = {
    "source": [ECHO, 'items = option("items")', 'items = [option("params")]', "items = [", ""],
    "dependencies": ["", "[", 'a = { path = "/no/such" }'],
}


@st.composite
def inputs(draw):
    body = draw(st.one_of(*[st.fixed_dictionaries({"spec": SPECS})] * 4, some_keys_of_an_input()))
    if isinstance(spec := body.get("spec"), dict):
        spec.setdefault("source", "")
        for name, choices in LOCAL.items():  # Any other text could name something to fetch.
            if isinstance(spec.get(name), str):
                spec[name] = draw(st.sampled_from(choices))
    return body


def some_keys_of_an_input():
    return st.dictionaries(st.sampled_from(["apiVersion", "kind", "metadata", "spec"]) | st.text(max_size=4), DATA)


@pytest.fixture(scope="module")
def function():
    with Function(Settings()) as function:
        yield function


@fuzz
@given(body=inputs())
def test_input(function, body):
    req = later_step("")
    req.input.Clear()
    req.input.update(body)
    rsp = function.run(req).response
    if any(result.severity == pb.SEVERITY_FATAL for result in rsp.results):
        assert_clear(failure(req, rsp))
    else:
        assert (rsp.meta.tag, rsp.context) == (req.meta.tag, req.context)
        assert "db" in rsp.desired.resources
