import pytest

from function.objects import fieldpath
from tests.engine.calls import run, write
from tests.parity.answers import ITEM, every_way, resources, warnings

_PRIVATE = "schema S:\n    _id: int = 1\n    n: int = _id\n"
_XR = {"doc": {"_id": 1}, "names": ["_a"], "text": "k: 1\n_b: 2\n"}


def item(rest, before=""):
    return f'import base64\nimport yaml\n{before}{ITEM}_s = option("params").oxr.spec\nitems = [_k("a", {{{rest}}})]'


@pytest.mark.parametrize(
    ("rest", "path"),
    [
        ('data = {"_helpers.tpl" = "x", b = "y"}', "data[_helpers.tpl]"),
        ('data = {_FLAG = "x"}', "data._FLAG"),
        ('spec.rules = [{"_id" = 1}]', "spec.rules[0]._id"),
        ("spec = _s.doc", "spec._id"),
        ("spec = {n = 1 for n in _s.names}", "spec._a"),
        ("spec = yaml.decode(_s.text)", "spec._b"),
        ('data = {n = "x" for n in "a,_h".split(",")}', "data._h"),
        ('data = {_FLAG = "x", COPY = _FLAG}', "data._FLAG"),
        ('spec = {"_a" = {"_b" = 1}}', "spec._a"),
        ('data = {"_${n}.tpl" = n for n in ["h"]}', "data[_h.tpl]"),
        ('data = {"_" + n = n for n in ["h"]}', "data._h"),
        ('data = {"_{}".format(n) = n for n in ["h"]}', "data._h"),
        ('data = yaml.decode(base64.decode("X2g6IHg="))', "data._h"),
    ],
)
def test_data_arrives_and_only_function_kcl_loses_it(fn, rest, path):
    answer = every_way(fn, item(rest, _PRIVATE), _XR)
    assert (
        fieldpath.value_at(resources(answer)["a"], fieldpath.parse_paths(path)[0]) in ("x", "h", 1, 2, {"_b": 1}),
        warnings(answer),
    ) == (True, [])
    answer = every_way(fn, item(rest, _PRIVATE), _XR, like="0.12.2")
    assert "_" not in str(resources(answer))
    (warning,) = warnings(answer)
    assert warning.startswith(f'K "a" loses {path},')
    assert "krm.kcl.dev/keep-keys" in warning


@pytest.mark.parametrize(
    "source",
    [
        item("spec = S {_id = 2}", _PRIVATE),
        item("spec = {**S {}, more = 1}", _PRIVATE),
        item("spec = T {}", f"{_PRIVATE}schema T(S):\n    mixin [UMixin]\nmixin UMixin:\n    _u = 1\n"),
        item("data = {_n = 2, m = _n}"),
        item("spec = _c, n = _c._n", "_c = {_n = 2, m = 1}\n"),
        '_x = "_x"\napiVersion = "v1"\nkind = "K"\nmetadata = {name = "a"}',
    ],
)
def test_private_names_go_without_a_word(fn, source):
    answer = every_way(fn, source, _XR)
    assert (list(resources(answer)), warnings(answer)) == (["a"], [])
    assert "_" not in str(resources(answer))


@pytest.mark.parametrize(
    ("source", "config"),
    [
        ('_x = 1\n[{apiVersion = "v1", kind = "K", metadata.name = "a", data = {"_h" = "x"}}]', {}),
        ('if True:\n    {apiVersion = "v1", kind = "K", metadata.name = "a", data = {"_h" = "x"}}\nprint(1)', {}),
        ('apiVersion = "v1"\nkind = "K"\nmetadata = {name = "a"}\ndata = {"_h" = "x"}', {}),
        (
            'a = {b = [{apiVersion = "v1", kind = "K", metadata.name = "a", data = {"_h" = "x"}}]}',
            {"pathSelectors": ["a.b"]},
        ),
        (item('data = {"_h" = "x", "_none" = None}', 'print("hi", end="")\n'), {"disableNone": True}),
    ],
)
def test_data_arrives_in_every_form_of_output(fn, source, config):
    assert resources(every_way(fn, source, spec={"config": config}))["a"]["data"] == {"_h": "x"}


def test_the_annotation_keeps_only_what_it_names(fn):
    rest = 'metadata.annotations = {"krm.kcl.dev/keep-keys" = "_*.tpl"}, data = {"_h.tpl" = "x\\n"}, spec = S {}'
    answer = every_way(fn, item(rest, _PRIVATE), like="0.12.2")
    kept = resources(answer)["a"]
    assert (kept["metadata"], kept["data"], kept["spec"]) == ({"name": "a"}, {"_h.tpl": "x\n"}, {"n": 1})
    assert warnings(answer) == []


def test_nothing_is_lost_with_show_hidden_or_in_a_stream(fn):
    stream = f'import manifests\n{ITEM}manifests.yaml_stream([_k("a", {{data = {{"_h" = "x"}}}})])'
    shown = every_way(fn, item('data = {"_h" = "x"}'), spec={"config": {"showHidden": True}})
    for answer in (every_way(fn, stream), shown):
        assert (resources(answer)["a"]["data"], warnings(answer)) == ({"_h": "x"}, [])


def test_a_key_from_a_file_or_a_dependency(fn, tmp_path):
    write(tmp_path, {"kcl.mod": '[package]\nname = "dep"', "t.k": 'f = lambda { {"_d" = "x"} }'})
    spec = {"dependencies": f'dep = {{ path = "{tmp_path}" }}'}
    assert resources(every_way(fn, item("data = dep.f()", "import dep\n"), spec=spec))["a"]["data"] == {"_d": "x"}
    source = item('data = yaml.decode(file.read("d.yaml"))', "import file\n")
    assert resources(every_way(fn, source, spec={"files": {"d.yaml": "_f: x"}}))["a"]["data"] == {"_f": "x"}


@pytest.mark.parametrize(
    ("text", "value"), [('d = {"_h" = "x"}', "lib.d"), ('schema S:\n    d: {str:} = {"_h" = "x"}', "lib.S {}.d")]
)
def test_a_key_from_a_package_of_constants(fn, text, value):
    answer = every_way(fn, item(f"data = {value}", "import lib\n"), spec={"files": {"lib/a.k": text}})
    assert resources(answer)["a"]["data"] == {"_h": "x"}


def test_such_a_key_costs_no_second_run(fn):
    rest = 'data = {"_only_once" = "x"}'
    before = fn.stats()["result_cache_misses_total"]
    assert not run(fn, item(rest)).response.results
    assert fn.stats()["result_cache_misses_total"] == before + 1


def test_an_old_engine_warns_too(with_others):
    assert "data._h" in warnings(every_way(with_others, item('data = {"_h" = "x"}'), like="0.11.6"))[0]


def test_a_program_prints_once(fn):
    assert every_way(fn, item('data = {"_h" = "x"}', 'print("hi")\n')).printed == "hi\n"
