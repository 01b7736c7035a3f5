import pytest

from function.common.errors import FunctionError
from function.fn import Function
from function.parity import differences, engine_faults
from function.settings import Settings
from tests.engine.calls import function, giving, send
from tests.parity.answers import ITEM, every_way, resources
from tests.server.running import request

_DEDENTED_LATER = giving('"A" + """ b"""')
_APPENDS = f'{ITEM}_i = []\nif _k:\n    if _k:\n        _i += [_k("a", {{}})]\n    if not _k:\n        _i += [{{}}]\n'


def test_a_release_brings_its_engine(with_others):
    req = request(_DEDENTED_LATER)
    assert [send(with_others, req, like=like).value for like in ("0.11.6", "v0.12.2", "0.12.3")] == ["A b", "A b", "Ab"]
    assert send(with_others, request(_DEDENTED_LATER, spec={"engine": "0.12.3"}), like="0.12.3").value == "A b"


def test_an_old_engine_gives_places_and_kinds(with_others):
    failure = send(with_others, request('a = 1\nassert a > 1, "no"'), like="0.11.6").outcome.failure
    assert (str(failure), failure.kind) == ("prog.k:2: no", "refusal")


def test_no_other_engine_is_taken_in_silence(fn):
    assert "function-kcl engines install 0.11.1" in send(fn, request(giving(1)), like="0.11.4").fatal
    assert 'function-kcl "0.9.4"' in send(fn, request(giving(1)), like="0.9.4").fatal
    with Function(Settings(like="0.11.4")) as it, pytest.raises(FunctionError, match=r"runs KCL 0\.11\.1"):
        it.executor.start()


def test_a_call_overrides_the_setting():
    with function(like="0.12.2") as it:
        assert [send(it, request(giving('"x\\n"')), like=like).value for like in (None, "")] == ["x", "x\n"]


@pytest.mark.parametrize(
    ("like", "vendor", "value"), [("", False, 1), ("0.12.1", False, 1), ("0.12.2", False, None), ("0.12.2", True, 1)]
)
def test_arguments_of_an_inline_program(fn, like, vendor, value):
    spec = {"config": {"arguments": ["n=1"], "vendor": vendor}}
    assert every_way(fn, giving('option("n")'), spec=spec, like=like).value == value


def test_older_releases_have_no_required_resources(fn):
    source = giving('"requiredResources" in option("params")')
    assert [every_way(fn, source, like=like).value for like in ("0.12.1", "0.12.2")] == [False, True]


def test_differences_name_the_field_and_no_value(fn):
    source = f'{ITEM}items = [_k("a", {{data.script = "secret\\n"}}), _k("b", {{}})]'
    answer = every_way(fn, source)
    assert resources(answer)["a"]["data"] == {"script": "secret\n"}
    assert differences.find(fn, answer.outcome) == ['resource "a" differs in data.script (its last newline)']
    assert differences.find(fn, every_way(fn, source, like="0.12.2").outcome) == []


def test_an_emptied_annotations_map_is_no_difference(fn):
    source = f'{ITEM}items = [_k("a", {{metadata.annotations = {{"krm.kcl.dev/ready" = "True"}}}})]'
    assert differences.find(fn, every_way(fn, source).outcome) == []


def test_a_duplicate_that_the_engine_made_is_blamed_on_it(fn):
    answer = every_way(fn, f"{_APPENDS}items = _i", like="0.12.2")
    assert "two items have the key" in answer.fatal
    assert "fails only because of a fault of KCL (prog.k:" in str(engine_faults.find(fn, answer.outcome))
    assert list(resources(every_way(fn, f"{_APPENDS}items = _i"))) == ["a"]


@pytest.mark.parametrize("source", [f"{_APPENDS}items = _i + _i", f'{ITEM}items = [_k("a", {{}}), _k("a", {{}})]'])
def test_an_authors_duplicate_is_not_blamed_on_the_engine(fn, source):
    answer = every_way(fn, source, like="0.12.2")
    assert "two items have the key" in answer.fatal
    assert engine_faults.find(fn, answer.outcome) is None


def test_the_key_of_a_yaml_merge(fn):
    source = giving('{a = 0, "<<" = [{a = 1, b = 1, c = 1}, {b = 2, d = 2}], c = 3}')
    assert every_way(fn, source, like="0.12.2").value == {"a": 1, "b": 1, "c": 3, "d": 2}
    assert list(every_way(fn, source).value) == ["<<", "a", "c"]


def test_an_argument_with_no_value_is_skipped_only_as_by_function_kcl(fn):
    req = request(giving(1), spec={"config": {"arguments": ["a=1", "", "tier: gold"]}})
    assert send(fn, req).fatal.startswith("spec.config.arguments[2] must be name=value")
    assert send(fn, req, like="0.12.2").value == 1
