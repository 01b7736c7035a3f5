"""Inline and local sources: their roots, entries and options, and how edits are noticed."""

import os
import time
from pathlib import Path

import pytest

from function.call.program import CompileOptions, Program
from tests.sources.packages import Link, failure, imports, kcl_input, load, mod, package, says, tar, trees, write


def test_an_inline_source_gets_a_folder_of_its_own(sources):
    program = load(sources, "a = 1\r\n")
    root = program.root
    assert program == Program(root, (root / "prog.k",), Path.cwd(), fixed=(root,))
    assert {file.name: file.read_bytes() for file in root.iterdir()} == {"kcl.mod": b"", "prog.k": b"a = 1\r\n"}
    assert load(sources, "a = 1\r\n", params={"other": "input"}) == program


@pytest.mark.parametrize(
    "source",
    [
        *(f"{start}u:s3cr3t@localhost:1/r" for start in ("ssh://", "git+http://", " git::http://", "\nOCI://", "")),
        *("s3::https://localhost:1/s3cr3t", "git@localhost:r?sshkey=s3cr3t", " github.com/o/r?sshkey=s3cr3t\n"),
    ],
)
def test_a_mistyped_location_is_neither_stored_nor_shown(sources, source):
    assert failure(sources, source) == (
        "spec.source is neither a KCL program nor a location (it is not shown, as it may hold a password); a location "
        "starts, with no space before it, with one of: oci:// / . http:// https:// git:: github.com gitlab.com/ "
        "bitbucket.org/"
    )
    assert trees(sources) == []


@pytest.mark.parametrize("url", ["http://u:s3cr3t@h/x", "u:s3cr3t@h", "https://s3cr3t@h", "https://h/x?sig=s3cr3t"])
def test_a_url_in_the_wrong_place_is_quoted_without_its_secret(sources, url):
    write(Path.cwd(), package("a", under="a/"))
    tables = [f'a.{key} = "{url}"' for key in ("version", "tag", "path")] + [f'a = "{url}"', f'"{url}" = "1"']
    tables += [f'a = {{ path = "a", {key} = "{url}" }}' for key in ("version", "package")]
    tables += [f'a = {{ git = "/r", branch = "{url}" }}']
    for spec in ({"config": {"settings": [url]}}, *({"dependencies": table} for table in tables)):
        message = failure(sources, **spec)
        assert "***" in message and "s3cr3t" not in message


def test_files_lie_beside_an_inline_source(sources):
    files = {"./data/a.txt": "text", "kcl.mod": mod("app", dependencies='lib = { path = "third" }')}
    program = load(sources, "a = 1", files=files | package("lib", under="third/"))
    assert (program.cwd / "data/a.txt").read_text() == "text"
    assert (says(program), imports(program)) == ("a = 1", {"lib": "lib 1.0.0"})


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        (["../a.k"], 'the path "../a.k" leaves the program\'s folder'),
        (["a/../../b"], 'the path "a/../../b" leaves the program\'s folder'),
        (["/a.k"], 'the path "/a.k" leaves the program\'s folder'),
        ([""], 'the path "" is not a file\'s name'),
        (["a\0"], 'the path "a\\u0000" is not a file\'s name'),
        (["prog.k"], 'the path "prog.k" is taken by spec.source'),
        (["a", "./a"], 'the path "./a" is given twice'),
        (["a", "a/b"], '"a" is both a file and a folder'),
        (["kcl.mod/a"], '"kcl.mod" is both a file and a folder'),
        (list(map(str, range(10_001))), "more than 10000 files and folders"),
        (["a" * 256], f'the path "{"a" * 256}" is too long'),
    ],
)
def test_refuses_bad_file_names(sources, names, problem):
    assert failure(sources, files=dict.fromkeys(names, "")) == f"spec.files: {problem}"


def test_files_need_an_inline_source(sources):
    assert failure(sources, "./a", files={"a": ""}) == "spec.files needs an inline source, and this one is a location"


FILES = {name: name for name in ("b.k", "_a.k", "main.k", "a_test.k", "sub/s.k", "sub/t.k", "notes.txt")}
PROFILE = {"kcl.mod": '[profile]\nentries = ["main.k", "sub"]'}
KCL_YAML = {"kcl.yaml": "kcl_cli_configs: {files: [b.k]}"}


@pytest.mark.parametrize(
    ("files", "source", "config", "entries"),
    [
        ({}, "", {}, "_a.k + b.k + main.k"),
        (PROFILE, "", {}, "main.k + sub/s.k + sub/t.k"),
        (PROFILE | KCL_YAML, "", {}, "b.k"),
        (PROFILE | KCL_YAML, "/main.k", {}, "main.k"),
        (PROFILE | KCL_YAML, "/sub", {}, "sub/s.k + sub/t.k"),
        (KCL_YAML | {"sub/x.yaml": "kcl_cli_configs: {file: [t.k]}"}, "", {"settings": ["app/sub/x.yaml"]}, "sub/t.k"),
        (KCL_YAML | {"x.yaml": ""}, "", {"settings": ["x.yaml"]}, "_a.k + b.k + main.k"),
        (
            {"kcl.mod": '[profile]\nentries = ["x.yaml", "main.k"]', "x.yaml": KCL_YAML["kcl.yaml"]},
            "",
            {},
            "b.k + main.k",
        ),
        ({"kcl.mod": '[profile]\nentries = ["${KCL_MOD}/b.k", "s*/*.k", "b.k"]'}, "", {}, "b.k + sub/s.k + sub/t.k"),
        (
            {"kcl.mod": mod("a", dependencies='my-lib.path = "lib"\n[profile]\nentries = ["${my-lib:KCL_MOD}/main.k"]')}
            | package("lib", under="lib/"),
            "",
            {},
            "lib 1.0.0",
        ),
    ],
)
def test_entries(sources, files, source, config, entries):
    root = write(Path.cwd() / "app", {"kcl.mod": ""} | FILES | files)
    program = load(sources, f"./app{source}", config=config)
    assert (says(program), program.root, program.cwd, program.fixed) == (entries, root, Path.cwd(), ())


def test_a_pattern_ends_however_links_loop(sources, tmp_path):
    files = {"kcl.mod": f'[profile]\nentries = ["{"*/" * 30}**/s.k"]', "sub/s.k": "s"}
    assert says(load(sources, write(tmp_path / "app", files | dict.fromkeys("abc", Link("."))))) == "s"


def test_without_a_kcl_mod_the_root_is_the_sources_own_folder(sources, tmp_path):
    write(tmp_path, {"a/b/main.k": ""})
    assert load(sources, tmp_path / "a/b/main.k").root == tmp_path / "a/b"


SETTINGS = """
kcl_cli_configs: {overrides: [b=2], path_selector: [b], show_hidden: yes}  # é 🙂
kcl_options:
- {key: text, value: a b}
- {key: number, value: 3}
- {key: nothing}
- {key: map, value: {y: true, a: no}}
- {key: list, value: [{b: 1, a: 2}]}
"""


def test_options_merge_in_the_order_profile_settings_input(sources, tmp_path):
    profile = '[profile]\narguments = ["p=1"]\noverrides = ["a=1"]\nselectors = ["a"]\ndisable_none = true'
    write(tmp_path / "app", {"kcl.mod": profile, "kcl.yaml": SETTINGS, "main.k": ""})
    config = {"arguments": ["i=a=b", "no value"], "overrides": ["c=3"], "pathSelectors": ["c"], "debug": True}
    assert load(sources, tmp_path / "app", config=config).options == CompileOptions(
        arguments=(
            *(("p", "1"), ("text", "a b"), ("number", "3"), ("nothing", "null")),
            *(("map", '{"y": true, "a": "no"}'), ("list", '[{"a": 2, "b": 1}]'), ("i", "a=b")),
        ),
        skipped_arguments=("spec.config.arguments[1]",),
        overrides=("a=1", "b=2", "c=3"),
        path_selectors=("a", "b", "c"),
        show_hidden=True,
        disable_none=True,
        debug=True,
    )


def test_package_maps_add_packages(sources):
    write(Path.cwd(), {"s.yaml": "kcl_cli_configs: {package_maps: {lib: ./third}}"} | package("lib", under="third/"))
    assert imports(load(sources, config={"settings": ["s.yaml"]})) == {"lib": "lib 1.0.0"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_reads_files_as_windows_saves_them(start, tmp_path, encoding):
    files = {"kcl.mod": mod("a", dependencies='lib = { path = "lib" }'), "deps": 'more = { path = "lib" }\n'}
    files["kcl.yaml"] = "kcl_options:\n- key: a\n  value: é\n"
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}
    app = write(tmp_path / "app", saved | {"main.k": ""} | package("lib", under="lib/"))
    program = load(start(dependencies_file=app / "deps"), app)
    assert (list(imports(program)), program.options.arguments) == (["lib", "more"], (("a", "é"),))


@pytest.mark.parametrize(
    ("files", "source", "problem"),
    [
        ({}, "./app", "no such file or folder"),
        ({"app/a_test.k": ""}, "./app", "the folder has no .k files"),
        ({"token": "s3cr3t"}, "./token", "not a .k file or a folder"),
        ({"a.k": Link("token"), "token": "s3cr3t"}, "./a.k", "not a .k file or a folder"),
        ({"kcl.mod": "[package]\nname = app"}, ".", "kcl.mod: line 2, column 8: invalid TOML: Invalid value"),
        ({"kcl.mod": "a =\xa01"}, ".", "kcl.mod: line 1, column 4: invalid TOML: a no-break space; type a plain one"),
        ({"kcl.mod": '[profile]\nentries = "a.k"'}, ".", "kcl.mod: entries must be a list, not a string"),
        ({"kcl.mod": '[profile]\nentries = ["a.k"]'}, ".", 'entry "a.k": no such file or folder'),
        ({"kcl.mod": b"\xff\xff\xff\xff"}, ".", "kcl.mod: not UTF-8 or UTF-16 text; save it as UTF-8"),
        ({"kcl.mod": "#" * 2**21}, ".", "kcl.mod: larger than 1 MiB"),
        ({"kcl.yaml": "a: 1\nb: *s3cr3t"}, ".", 'settings file "kcl.yaml": line 2: invalid YAML'),
        ({"kcl.yaml": "s3cr3t"}, ".", 'settings file "kcl.yaml": expected a map with kcl_cli_configs or kcl_options'),
        ({"a.tgz": "s3cr3t"}, "./a.tgz", "not a tar or zip archive, or one that is damaged or cut off"),
    ],
)
def test_names_the_cause_and_quotes_no_file(sources, files, source, problem):
    write(Path.cwd(), files)
    assert failure(sources, source) == f"source {source}: {problem}"


def test_a_pipe_is_no_settings_file(sources):
    os.mkfifo("pipe")
    assert failure(sources, config={"settings": ["pipe"]}) == 'settings file "pipe": not a file'


def test_nothing_local_leads_into_the_cache(sources):
    private = load(sources, "password = 1", files={"kcl.yaml": ""}).root
    write(Path.cwd(), {"link": Link(private)})
    for spec in (
        {"source": private},
        {"source": "./link/prog.k"},
        {"source": f"git::file://{private}"},
        {"dependencies": f'x = {{ path = "{private}" }}'},
        {"config": {"settings": [f"{private}/kcl.yaml"]}},
    ):
        assert failure(sources, **spec).endswith(": the path leads into the package cache")


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda app: write(app, {"new.k": "new"}), "a + b + new"),
        (lambda app: (app / "b.k").unlink(), "a"),
        (lambda app: write(app, {"kcl.yaml": "kcl_cli_configs: {files: [b.k]}"}), "b"),
        (lambda app: write(app, {"kcl.mod": '[profile]\nentries = ["a.k"]'}), "a"),
    ],
    ids=["added file", "removed file", "new kcl.yaml", "edited kcl.mod"],
)
@pytest.mark.parametrize("pause", [0, 0.06], ids=["at once", "later"])
def test_an_edit_takes_effect_on_the_next_call(sources, tmp_path, edit, expected, pause):
    app = write(tmp_path / "app", {"kcl.mod": "", "a.k": "a", "b.k": "b"})
    time.sleep(pause)
    input = kcl_input(app)
    before = sources.program(input, None)
    assert sources.program(input, None) is before
    edit(app)
    assert says(sources.program(input, None)) == expected


def test_follows_a_link_that_is_switched_as_kubernetes_updates_a_volume(sources, tmp_path):
    files = {"one/main.k": "1", "two/main.k": "2", "data": Link("one"), "next": Link("two")}
    volume = write(tmp_path / "volume", files | {"main.k": Link("data/main.k")})
    time.sleep(0.06)
    input = kcl_input(volume / "main.k")
    assert says(sources.program(input, None)) == "1"
    (volume / "next").replace(volume / "data")
    assert says(sources.program(input, None)) == "2"


def test_a_local_archive_is_a_package(sources, tmp_path):
    input = kcl_input(tmp_path / "app.tgz")
    for version in ("1", "2"):
        write(tmp_path, {"app.tgz": tar(package("app", version), "gz")})
        program = sources.program(input, None)
        assert (says(program), program.fixed) == (f"app {version}", (program.root,))
