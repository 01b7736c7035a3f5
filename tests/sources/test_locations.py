from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from function.common.errors import FunctionError
from function.oci.names import highest
from function.sources.kclmod.manifest import parse_dependencies
from function.sources.locations import (
    Git,
    Http,
    LocalPath,
    Login,
    Oci,
    PackageRef,
    Part,
    check_inline,
    cleaned_locations,
    is_inline,
    parse_source,
    redacted,
)

SUM = "sha256:" + "ab" * 32
GITHUB = "https://github.com/org/repo.git"


@pytest.mark.parametrize(
    "source",
    [
        *("main.k", "dir/x.k", "gitlab.com", "# a\nb = 1", "# oci://h/r", '"https://u:p@h"', 'a="https://u:p@h"'),
        *('a:str="u@h"', "a:int=4//2", "a:int=1#me@h", "a[::2]", "a={b:c}", "\ufeff@deprecated\nschema A:\n  a: int"),
    ],
)
def test_anything_without_a_known_prefix_is_a_program(source):
    assert is_inline(source)
    check_inline(source)


@pytest.mark.parametrize(
    ("source", "location", "part"),
    [
        ("./a/b.k\n", LocalPath("./a/b.k"), Part()),
        ("/src", LocalPath("/src"), Part()),
        ("oci://ghcr.io/a/b", Oci("ghcr.io", "a/b"), Part()),
        ("oci://Host:5000/a:1.0", Oci("host:5000", "a", "1.0"), Part()),
        ("oci://[::1]:5000/a?tag=1.0", Oci("[::1]:5000", "a", "1.0"), Part()),
        (f"oci://h/a@{SUM}", Oci("h", "a", "", SUM), Part()),
        (f"oci://h/a:1@{SUM}", Oci("h", "a", "1", SUM), Part()),
        (f"oci://h/a?digest={SUM}", Oci("h", "a", "", SUM), Part()),
        ("oci://h/a?tag=1&mod=sub:0.2.0", Oci("h", "a", "1"), Part("", "sub", "0.2.0")),
        ("oci:///a/b", Oci("", "a/b"), Part()),
        ("git::https://h/g/r.git//a/b?ref=v1&depth=1", Git("https://h/g/r.git", "v1"), Part("a/b")),
        ("git::https://u:p%40ss@h/r", Git("https://h/r", login=Login("u", "p@ss")), Part()),
        ("git::ssh://git@h:22/r?sshkey=a2V5", Git("ssh://git@h:22/r", ssh_key="key"), Part()),
        (
            "git::git@github.com:org/repo.git//a?ref=feature/x",
            Git("git@github.com:org/repo.git", "feature/x"),
            Part("a"),
        ),
        ("git::file:///my%20repo//a/", Git("/my repo"), Part("a")),
        ("git::github.com/org/repo", Git(GITHUB), Part()),
        ("github.com/org/repo.git", Git(GITHUB), Part()),
        ("github.com/org/repo/a/b?ref=v1", Git(GITHUB, "v1"), Part("a/b")),
        ("github.com/org/repo//a?ref=v1", Git(GITHUB, "v1"), Part("a")),
        ("gitlab.com/org/repo/a", Git("https://gitlab.com/org/repo.git"), Part("a")),
        ("bitbucket.org/org/repo", Git("https://bitbucket.org/org/repo.git"), Part()),
        ("https://h/a%20b.k", Http("https://h/a%20b.k", "a b.k"), Part()),
        ("https://h/raw?id=a%2Fb+c&filename=x.k", Http("https://h/raw?id=a%2Fb+c", "x.k"), Part()),
        (f"http://h/a.tar.gz//sub?checksum={SUM}", Http("http://h/a.tar.gz", "", SUM), Part("sub")),
        ("https://h/tarball?archive=zip", Http("https://h/tarball"), Part()),
        ("https://h/a.zip?archive=false&filename=a.k", Http("https://h/a.zip", "a.k"), Part()),
    ],
)
def test_reads_a_location(source, location, part):
    assert not is_inline(source)
    assert parse_source(source) == PackageRef(location, part)


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("oci://host", "expected oci://HOST/REPOSITORY"),
        ("oci://h/a/../b", "expected oci://HOST/REPOSITORY"),
        ("oci://h/a:1?tag=2", "two tags"),
        ("oci://h/a?tga=2", "unknown parameter"),
        ("oci://h/a:^1.0", "there are no ranges"),
        ("oci://h/a@sha256:abc", "64 hexadecimal digits"),
        ("git::https://h/r?tag=v1", "the known ones are ref"),
        ("git::https://h/r?ref=--upload-pack=id", "is not a branch, tag or commit"),
        ("git::https://h/r?ref=a:refs/heads/b", "is not a branch, tag or commit"),
        ("git::https://h/r//../x", "may not contain .."),
        ("git::https://h/r//%2e%2e/x", "may not contain .."),
        ("git::ext::sh -c id", "a git URL starts with"),
        ("git::--upload-pack=id", "a git URL starts with"),
        ("git::ssh://-oProxyCommand=id/r", "host or port is not valid"),
        ("git::ssh://-oProxyCommand=id@h/r", "takes a user name"),
        ("git::git@-oProxyCommand=id:r", "a git URL starts with"),
        ("git::https://u:pa/ss@h/r", "must be %-escaped"),
        ("github.com/org", "expected HOST/OWNER/REPOSITORY"),
        ("github.com.example.org/a/b", "expected HOST/OWNER/REPOSITORY"),
        ("https://github.com/org/repo", "put git:: before"),
        ("https://h/x?filename=../a.k", "must name a .k file"),
        ("// a comment\nitems = []", "one line"),
    ],
)
def test_refuses_a_bad_location(source, problem):
    with pytest.raises(FunctionError) as caught:
        parse_source(source)
    assert problem in str(caught.value)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (f"oci://h:5000/a@{SUM}", f"oci://h:5000/a@{SUM}"),
        ("https://cdn/pkg@1.0/a.k", "https://cdn/pkg@1.0/a.k"),
        ("git::https://user:secret@h/r?ref=v1", "git::https://***@h/r?ref=v1"),
        ("git::https://secret@h/r", "git::https://***@h/r"),
        ("git::https://user:sec/r?et@h/r", "git::https://***@h/r"),
        ("git::https://me@corp:secret@h/r", "git::https://***@h/r"),
        ("git::user:secret@h/r", "git::***@h/r"),
        ("git::git@h:r?sshkey=secret==&ref=a", "git::git@h:r?sshkey=***&ref=a"),
        ("https://h/a.k?sig=secret&secret&checksum=md5:00", "https://h/a.k?sig=***&***&checksum=md5:00"),
        ("./a\x1b[31m\nb", "./a?[31m"),
    ],
)
def test_a_label_hides_secrets(source, shown):
    assert redacted(source) == shown


@pytest.mark.parametrize(
    ("tags", "best"),
    [
        (["0.9.0", "0.10.0", "latest", "sha256-ab.sig", "main"], "0.10.0"),
        (["1.31", "1.31.2", "v1.30.9"], "1.31.2"),
        (["1.0.0", "1.0.0-rc.1"], "1.0.0"),
        (["1.0.0", "1.1.0-rc.2", "1.1.0-rc.10", "1.1.0-beta"], "1.1.0-rc.10"),
        (["1.3.0", "9f3a9c2", "9f3a9c2-dirty", "7654321", "20240101", "2024-01-01", "42-fix", "1e10a2"], "1.3.0"),
        (["1.3.0", "2", "v1"], "2"),
        (["2023.12.1", "2024.1.0", "9999999"], "2024.1.0"),
        (["20240101", "20231231"], "20240101"),
        (["9f3a9c2", "latest"], None),
        (["latest"], None),
    ],
)
def test_highest_version(tags, best):
    assert highest(tags) == best


PIECES = [*":/?&=@#%[]. -*\\\n\0é℀", "//", "://", "..", "%00", "%ff", "%0a", "h", "99999", "a.k", "a.zip", SUM]
PIECES += ["ref=", "tag=", "sshkey=", "mod=", "filename=", "archive=", "checksum=", "git@", "github.com"]
PREFIXES = ["oci://", "/", ".", "https://", "github.com", "gitlab.com/"]
PREFIXES += [f"git::{scheme}" for scheme in ("", "https://", "ssh://", "file://")]
tails = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join)
locations = st.builds(str.__add__, st.sampled_from(PREFIXES), tails)


@settings(max_examples=500)
@given(locations)
def test_any_source_is_read_or_clearly_refused(source):
    assert "\n" not in redacted(source)
    with suppress(FunctionError):
        location = parse_source(source).location
        if isinstance(location, Git):
            assert not location.url.startswith("-") and not location.ref.startswith("-")
            assert location.host in location.url


keys = st.sampled_from(["path", "git", "oci", "repo", "reg", "tag", "commit", "branch", "package", "version", "x"])
values = st.one_of(locations, locations.map(lambda text: text.removeprefix("git::")), tails).map(
    lambda text: f"'{text}'"
)
values |= st.sampled_from(["1", "1.31", "true", "[]", "{}", '""', "2024-01-01"])
tables = st.dictionaries(keys, values, max_size=3).map(lambda table: ", ".join(f"{k} = {v}" for k, v in table.items()))


@settings(max_examples=250)
@given(st.text() | values.map("a = {}".format) | tables.map("a = {{ {} }}".format))
def test_any_dependency_is_read_or_clearly_refused(text):
    try:
        assert all(dependency.key for dependency in parse_dependencies(text))
    except FunctionError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    "location",
    [
        "git::ssh://git@example.org:22/r.git",
        "git::git@example.org:team/r.git",
        "oci://localhost:5000/p@sha256:0",
        "oci://example.org/p:v1@sha256:0",
        "./a:b@c",
    ],
)
def test_an_at_sign_that_follows_no_password_is_kept(location):
    spec = {"source": location, "dependencies": f'p = {{ git = "{location}", tag = "1" }} # Ask: me@example.org'}
    assert cleaned_locations(spec, str) == spec
