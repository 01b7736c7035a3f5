import gzip
import tarfile
from contextlib import suppress

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from function.common.errors import FunctionError
from function.sources.store.archive import unpack
from tests.sources.packages import Link, tar, zipped

FILES = {"./main.k": "a", "sub/b.k": "b", "sub/link.k": Link("../main.k")}
PACKERS = {
    "tar": tar,
    **{name: lambda files, name=name: tar(files, name) for name in ("gz", "bz2", "xz")},
    "zst": lambda files: zstandard.compress(tar(files)),
    "zip": zipped,
}
DAMAGED = "not a tar or zip archive, or one that is damaged or cut off"


def unpacked(place, data, limit=2**20):
    (place / "archive").write_bytes(data)
    (place / "tree").mkdir()
    try:
        unpack(place / "archive", place / "tree", limit)
    finally:
        assert sorted(path.name for path in place.iterdir() if path.name != "cwd") == ["archive", "tree"]
    files = (path for path in (place / "tree").rglob("*") if not path.is_dir())
    return {str(path.relative_to(place / "tree")): path.read_text() for path in files}


@pytest.mark.parametrize("kind", PACKERS)
def test_unpacks_every_format(tmp_path, kind):
    assert unpacked(tmp_path, PACKERS[kind](FILES)) == {"main.k": "a", "sub/b.k": "b", "sub/link.k": "a"}


def test_copies_hard_links_and_drops_dead_links_and_macos_litter(tmp_path):
    files = {"a.k": "a", "hard.k": Link("a.k", tarfile.LNKTYPE), "dead": Link("gone"), "._a.k": b"\0\5"}
    assert unpacked(tmp_path, tar(files)) == {"a.k": "a", "hard.k": "a"}


@pytest.mark.parametrize("kind", ["tar", "zip"])
@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"../out": ""}, 'the file "../out" leaves the package\'s own tree'),
        ({"a/../../out": ""}, 'the file "a/../../out" leaves the package\'s own tree'),
        ({"a": Link("../archive")}, 'the link "a" leaves the package\'s own tree'),
        ({"a": Link("../missing")}, 'the link "a" leaves the package\'s own tree'),
        ({"a": Link("/")}, 'the link "a" leaves the package\'s own tree'),
        ({"out": Link("here/.."), "here": Link(".")}, 'the link "out" leaves the package\'s own tree'),
        ({"a": Link(".."), "a/out": ""}, 'cannot unpack "a": File exists'),
        ({"a": Link(".."), "a/out": Link("x")}, 'cannot unpack "a": File exists'),
        ({"a": "", "a/b": ""}, 'cannot unpack "a/b": File exists'),
        ({"a": Link("a")}, 'cannot unpack "a": Too many levels of symbolic links'),
        ({"a/" * 65 + "b": ""}, f'the file "{"a/" * 65}b" is more than 64 folders deep'),
    ],
)
def test_nothing_leaves_the_tree(tmp_path, kind, files, problem):
    with pytest.raises(FunctionError) as caught:
        unpacked(tmp_path, PACKERS[kind](files))
    assert str(caught.value) == problem


@pytest.mark.parametrize(
    ("member", "problem"),
    [
        (Link("../archive", tarfile.LNKTYPE), "leaves the package's own tree"),
        (Link("", tarfile.FIFOTYPE), "is not a file, a folder or a link to one"),
    ],
)
def test_refuses_other_members(tmp_path, member, problem):
    with pytest.raises(FunctionError, match=problem):
        unpacked(tmp_path, tar({"a": member}))


def test_refuses_an_absolute_name(tmp_path):
    with pytest.raises(FunctionError, match="leaves the package's own tree"):
        unpacked(tmp_path, tar({str(tmp_path / "out"): ""}))


@pytest.mark.parametrize("kind", PACKERS)
@pytest.mark.parametrize("files", [{"a": bytes(2**21)}, dict.fromkeys(map(str, range(300)), "")], ids=["big", "many"])
def test_stops_at_the_size_limit(tmp_path, kind, files):
    with pytest.raises(FunctionError, match=r"larger than 1 MiB \(--max-package-size\)"):
        unpacked(tmp_path, PACKERS[kind](files))


@pytest.mark.parametrize(
    "data",
    [
        b"",
        tar(FILES)[:1024],
        tar(FILES)[:1100],
        gzip.compress(tar(FILES))[:-4],
        zipped(FILES)[:-30],
        tar({"a" * 2**20: ""}),
    ],
    ids=["empty", "between files", "in a header", "gzip", "zip", "huge header"],
)
def test_notices_a_cut(tmp_path, data):
    with pytest.raises(FunctionError, match=DAMAGED):
        unpacked(tmp_path, data, 2**22)


@given(st.sampled_from(list(PACKERS)), st.lists(st.tuples(st.integers(0, 600), st.integers(0, 255)), max_size=4))
def test_a_garbled_archive_is_unpacked_or_clearly_refused(tmp_path_factory, kind, changes):
    data = bytearray(PACKERS[kind](FILES))
    for place, byte in changes:
        data[place % len(data)] = byte
    with suppress(FunctionError):
        assert set(unpacked(tmp_path_factory.mktemp("garbled"), bytes(data)).values()) <= {"a", "b", "../main.k"}
