"""The expected values are what kyaml 0.21.1, krm-kcl's splitter and yaml.v2 make of KCL's YAML."""

import json

import pytest

from function.like import newlines
from tests.engine.calls import write
from tests.parity.answers import ITEM, every_way, resources

_TWO = '[_k("a", {v = "x\\n"}), _k("b", {v = "x\\n"})]'
_STREAM = f"import manifests\n{ITEM}manifests.yaml_stream({_TWO})"


def values(answer):
    return [resource["v"] for _, resource in sorted(resources(answer).items())]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("x\n", "x"),
        ("x\n\n", "x\n"),
        ("\n", ""),
        (" é\n#\n", " é\n#"),
        *((text, text) for text in ("x\ny", "x \ny\n", "\tx\n", "x\r\n", "\x85\n", "😀\n")),
    ],
)
def test_which_strings_lose_a_newline(text, left):
    items = [{"first": text, "last": [{"v": text}]}, {"v": text}]
    newlines.cut_between(items, items)
    assert items == [{"first": text, "last": [{"v": left}]}, {"v": text}]


@pytest.mark.parametrize(
    ("entries", "is_cut"),
    [
        ([{"v": "x\n"}], False),
        ([{"v": "x\n"}, None], True),
        ([{"v": "x\n"}, {}], True),
        ([{"v": "x\n", "z": {}}, None], False),
        ([{"v": "x\n", "metadata": {"annotations": {}}}, None], True),
        ([{"metadata": {"v": "x\n", "annotations": None}}, None], True),
        ([{"metadata": {}}, {"metadata": "x\n"}, None], True),
    ],
)
def test_what_counts_as_the_end_of_an_item(entries, is_cut):
    newlines.cut_between(list(filter(None, entries)), [{"items": entries}])
    assert ('"x"' in json.dumps(entries)) == is_cut


@pytest.mark.parametrize(
    ("source", "like", "expected"),
    [
        (f"{ITEM}items = {_TWO}", "", ["x\n", "x\n"]),
        (f"{ITEM}items = {_TWO}", "0.12.1", ["x", "x\n"]),
        (f"{ITEM}items = {_TWO}", "0.12.2", ["x", "x"]),
        (f'{ITEM}kind = "List"\nitems = {_TWO}', "0.12.2", ["x", "x"]),
        (f'{ITEM}items = {_TWO}\nkind = "List"', "0.12.2", ["x", "x\n"]),
        (f'{ITEM}items = {_TWO}\nafter = option("params").oxr.kind', "0.12.2", ["x", "x\n"]),
        (f'{ITEM}items = {_TWO}\nafter = option("params").oxr.nothing', "0.12.2", ["x", "x"]),
        (_STREAM, "0.12.1", ["x", "x\n"]),
        (_STREAM, "0.12.2", ["x", "x"]),
    ],
)
def test_inline(fn, source, like, expected):
    assert values(every_way(fn, source, like=like)) == expected


def test_the_last_item_of_a_package_keeps_its_newline(fn, tmp_path):
    write(tmp_path, {"kcl.mod": "", "main.k": f"{ITEM}items = {_TWO}"})
    assert values(every_way(fn, tmp_path, like="0.12.2")) == ["x", "x\n"]


@pytest.mark.parametrize("like", ["0.11.6", "0.12.3"])
def test_a_stream_on_other_engines(with_others, tmp_path, like):
    write(tmp_path, {"kcl.mod": "", "main.k": _STREAM})
    assert values(every_way(with_others, tmp_path, like=like)) == ["x", "x\n"]
    assert values(every_way(with_others, _STREAM, like=like)) == ["x", "x" if like == "0.12.3" else "x\n"]
