import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.yamlio import Document

SCALARS = {
    "2024-01-01": "2024-01-01",
    "2024-01-01T00:00:00Z": "2024-01-01T00:00:00Z",
    "1:30": "1:30",
    "=": "=",
    "on": True,
    "y": True,
    "No": False,
    "oN": "oN",
    "~": None,
    "": None,
    "012": 10,
    "0o17": 15,
    "089": 89,
    "0x1F": 31,
    "-0b11": -3,
    "1_000": 1000,
    "_1": "_1",
    "1e3": 1000,
    "1.0": 1,
    "1.10": 1.1,
    ".5": 0.5,
    "1e999": "1e999",
    "1.2.3": "1.2.3",
    "123456789012345678901234": 1.2345678901234568e23,
    "'012'": "012",
    "!!str 12": "12",
    "!!int '12'": 12,
    "!!binary aGk=": "hi",
    "!Ref 12": "12",
    "!!python/name:os.getcwd ''": "",
}


@pytest.mark.parametrize(("text", "want"), SCALARS.items())
def test_scalars_follow_kubernetes(text, want):
    got = yamlio.parse(f"v: {text}", "f")[0].value["v"]
    assert (got, type(got)) == (want, type(want))


STREAMS = {
    "empty documents": ("---\n---\n# note\na: 1\n---\n\n---\nb: 2\n", [({"a": 1}, 2, 4), ({"b": 2}, 4, 8)]),
    "nothing": ("# only a comment\n", []),
    "keys become text": ("1: a\non: b\n1.5: c", [({"1": "a", "true": "b", "1.5": "c"}, 1, 1)]),
    "the last repeated key wins": ("a: 1\na: 2", [({"a": 2}, 1, 1)]),
    "merge": ("- &a {p: 1, q: 1}\n- {<<: [{p: 2}, *a], q: 3}", [([{"p": 1, "q": 1}, {"p": 2, "q": 3}], 1, 1)]),
    "a quoted << is a key": ("'<<': 1", [({"<<": 1}, 1, 1)]),
    "JSON values in a row": ('\n{"a": 1.0}\n{\n\t"b": "\\ud83d\\ude00"}', [({"a": 1}, 1, 2), ({"b": "😀"}, 2, 3)]),
    "JSON, then YAML": ('{"a": 1}\n---\nb: 2', [({"a": 1}, 1, 1), ({"b": 2}, 2, 3)]),
    "joined files with marks": ("\ufeffa: 1\n---\n\ufeffb: 2", [({"a": 1}, 1, 1), ({"b": 2}, 2, 3)]),
}


@pytest.mark.parametrize(("text", "want"), STREAMS.values(), ids=STREAMS)
def test_streams(text, want):
    assert yamlio.parse(text, "f") == [Document(*document) for document in want]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(tmp_path, encoding, newline):
    (tmp_path / "f").write_bytes("a: |\n  é\n  b\n".replace("\n", newline).encode(encoding))
    assert yamlio.read(tmp_path / "f") == [Document({"a": "é\nb\n"}, 1, 1)]


def test_an_alias_is_a_copy():
    value = yamlio.parse("a: &x [[]]\nb: *x", "f")[0].value
    value["a"][0].append(1)
    assert value == {"a": [[1]], "b": [[]]}


def bomb(first):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))


ERRORS = {
    "indentation": ("a: 1\n---\nb:\n  c: 1\n d: 2", "f: document 2, line 5: invalid YAML: did not find expected key"),
    "unclosed quote": ("a: 1\nb: 'x\nc: 2\n", "f: document 1, line 2: invalid YAML: found unexpected end of stream"),
    "tab": ("a:\n\tb: 1", "f: document 1, line 2: .*indent with spaces"),
    "no-break space": ("a:\xa01\nb: 2", "line 2: .*no-break space"),
    "pasted from a page": ("```yaml\na: 1\n```", "line 1: .*Markdown fence"),
    "template": ("a: {{ .Values.a }}", "f: document 1, line 1: a key must be text"),
    "Latin-1": (b"a: 1\nb: caf\xe9\n", "f: line 2: not UTF-8"),
    "control character": ("a: 1\nb: \x01", "f: line 2: not YAML text"),
    "half a surrogate pair": ('{"a": "\\ud83d"}', "f: document 1, line 1: invalid YAML"),
    "infinity": ("a: .inf", "line 1: .inf is not a number"),
    "unknown alias": ("a: &x 1\n---\nb: *x", "document 2, line 3: the alias"),
    "alias inside itself": ("&x [*x]", "the alias"),
    "bad merge": ("<<: 1", "<< takes a map"),
    "alias bomb": (bomb("x"), "alias bomb"),
    "alias bomb of long text": (bomb("x" * 100_000), "line 3: .*alias bomb"),
    "deep flow": ("[" * 1_000_000, "nested more than 200|nesting depth"),
    "deep JSON": ("[" * 300 + "]" * 300, "nested more than 200"),
    "deep block": ("- " * 1_000_000, "nested more than 200"),
    "deep through aliases": ("- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(300)), "nested more"),
}


@pytest.mark.parametrize(("data", "message"), ERRORS.values(), ids=ERRORS)
def test_errors_name_the_place(data, message):
    with pytest.raises(FunctionError, match=message) as caught:
        yamlio.parse(data, "f")
    assert "\n" not in str(caught.value)


def test_unique_keys():
    with pytest.raises(FunctionError, match="f: document 1, line 2: the key 'a' is given twice"):
        yamlio.parse("a: 1\na: 2", "f", unique_keys=True)


def test_unreadable_files(tmp_path):
    with pytest.raises(FunctionError, match="gone: cannot read it: No such file"):
        yamlio.read(tmp_path / "gone")
    with (tmp_path / "big").open("wb") as file:
        file.truncate(yamlio.MAX_FILE_SIZE + 1)
    with pytest.raises(FunctionError, match="big: larger than 32 MiB"):
        yamlio.read(tmp_path / "big")


def test_locate():
    text = "a: 1\n---\nlist:\n- x\n- source: |\n    code\n"
    assert yamlio.locate(text, 2, ["list", 1, "source"]) == (5, True)
    assert yamlio.locate(text, 2, ["list", 0, "absent"]) == (4, False)


@pytest.mark.parametrize("text", ["on", "y", "012", "1e3", "0o7", "1_0", "~", "", "2024-01-01", "1:30", ".inf", "<<"])
def test_strings_stay_strings(text):
    assert yamlio.dump([{"k": text}]) == f'---\nk: "{text}"\n'


def test_layout():
    document = {"a10": [{"b": 1e-7}], "a2": "one\ntwo\n\n", "B": {}, "_": None, "z": "kept\n\n"}
    assert yamlio.dump([document, {"c": True}]) == (
        "---\n_: null\nB: {}\na2: |+\n  one\n  two\n\na10:\n- b: 1.0e-07\nz: |+\n  kept\n\n---\nc: true\n"
    )


TEXT = st.text() | st.text("0123456789+-._:eExob \n\t#'\"yn~\x85\ufeff", max_size=8)
NUMBERS = st.integers(-(2**53), 2**53) | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=16,
)


@given(st.dictionaries(TEXT, VALUES, max_size=4))
def test_what_is_written_reads_back(value):
    text = yamlio.dump([value])
    assert yamlio.parse(text, "f")[0].value == value
    assert yaml.safe_load(text) == value
    assert yamlio.parse(json.dumps(value), "f")[0].value == value


@given(st.text("ab:-[]{}&*!<|>'\"#?, \n\t%1.\\", max_size=30) | st.binary(max_size=30))
def test_any_input_is_read_or_refused(data):
    try:
        json.dumps(yamlio.parse(data, "f"), allow_nan=False)
    except FunctionError as error:
        assert str(error).startswith("f: ")
