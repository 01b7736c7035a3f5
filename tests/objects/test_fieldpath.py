import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.objects.fieldpath import EVERY, format_path, parse_paths

AWKWARD = st.text("ab01.,*[]'\"\\ /-\n\u00e9")
PATHS = st.lists(AWKWARD | st.text() | st.integers(0, 999) | st.just(EVERY), min_size=1, max_size=6).map(tuple)


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("spec.replicas", [("spec", "replicas")]),
        ("metadata.annotations[a.b/c]", [("metadata", "annotations", "a.b/c")]),
        ("spec.ports[*].nodePort", [("spec", "ports", EVERY, "nodePort")]),
        ("a[0][12].0", [("a", 0, 12, "0")]),
        ("""a['0']["b[0]"]""", [("a", "0", "b[0]")]),
        (" a ,\n b[c,d],", [("a",), ("b", "c,d")]),
        (", ,", []),
        ("", []),
    ],
)
def test_parse(text, paths):
    assert parse_paths(text) == paths


@pytest.mark.parametrize(
    "text",
    ["a..b", ".a", "a.", "a[", "a]", "a[]", "a[0]b", "a.[0]", "a b", "a.*", "a[-1]", 'a["\\x"]', "a" + ".a" * 100],
)
def test_bad_paths(text):
    with pytest.raises(ValueError, match=r"cannot be read|not a list index|not a valid JSON string|more than 100"):
        parse_paths(text)


def test_format():
    assert format_path(("spec", "kubernetes.io/os", 0, "a[0]", EVERY, "b")) == 'spec[kubernetes.io/os][0]["a[0]"][*].b'


@given(st.lists(PATHS, max_size=3))
def test_formatted_paths_parse_back(paths):
    assert parse_paths(", ".join(map(format_path, paths))) == paths


@given(AWKWARD)
def test_any_text_is_refused_or_has_one_meaning(text):
    paths = []
    with contextlib.suppress(ValueError):
        paths = parse_paths(text)
    assert all(paths)
    assert parse_paths(",".join(map(format_path, paths))) == paths
