"""A program stays inside its own packages on a kernel that has no Landlock. Every secret here is the test's own."""

import re
import sys
from pathlib import Path

import kcl_lib
import pytest

from function.engine.worker.guards import builtins
from function.objects.structs import to_dict
from tests.engine.calls import giving, write
from tests.programs import second_engine
from tests.server.running import request, running

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it takes Landlock away with a seccomp filter")

# The server's kernel then answers landlock_create_ruleset as an old one does.
WITHOUT_LANDLOCK = """
import errno, os, sys
from function.engine.worker import system
assert system.forbid_call(444, errno.ENOSYS)
os.execv(sys.argv[1], sys.argv[1:])
"""
IMPORTS = "import crypto\nimport file\nimport file as f\nimport json\nimport runtime\nimport yaml\n"


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    files = {
        "tls/tls.key": "the-key !",
        "tls/inner/the-key": "",
        "tls/lib/a.k": 'a = "the-key"',
        "open/data.txt": "open",
    }
    return write(tmp_path_factory.mktemp("machine"), files)


@pytest.fixture(scope="module", params=[[], ["--plain"]], ids=["default", "plain"])
def server(request, top):
    flags = [f"--allow-read={top}/open", f"--engine={second_engine()}", *request.param]
    with running(*flags, launcher=[sys.executable, "-c", WITHOUT_LANDLOCK]) as it:
        yield it


@pytest.fixture
def app(top, tmp_path):
    folder = write(tmp_path / "app", {"kcl.mod": "", "own.txt": "own", "texts/a.txt": "a"})
    (folder / "link").symlink_to(top / "tls/tls.key")
    (folder / "out").symlink_to(top / "tls")
    return folder


@pytest.fixture
def answer(server, top, app):
    def run(expression, before="", **spec):
        source = giving(expression, IMPORTS + before).replace("TOP", str(top)).replace("APP", str(app))
        write(app, {"main.k": source})
        first, second = (server.run(request(str(app), spec=spec)) for _ in range(2))
        assert first == second
        assert "the-key" not in str(first)
        return first.results[0].message if first.results else to_dict(first.desired.resources["out"].resource)["value"]

    return run


@pytest.mark.parametrize("engine", ["", "0.13"])
def test_a_program_reads_its_own_files_and_those_that_are_allowed(answer, app, engine):
    reads = """[
        file.read(file.modpath() + "/own.txt"), "${file.read('TOP/open/data.txt')}", _read("APP/texts/../own.txt"),
        [file.read(each) for each in file.glob("APP/te*/**/*.txt")], len(crypto.filesha256("APP/own.txt")),
    ]""".replace("\n", "")
    assert answer(reads, "_read = f.read", engine=engine) == ["own", "open", "own", ["a"], 64]
    assert "No such file" in answer('file.read("APP/missing")', engine=engine)


@pytest.mark.parametrize(
    "expression",
    [
        'file.read("TOP/tls/tls.key")',
        'f . read(filepath="TOP/open/../tls/" + "tls.key")',
        'file.$read("APP/link")',
        'file.read("APP/out/tls.key")',
        'file.read("APP/out/../tls/tls.key")',
        'file.read("APP/own.txt", filepath="APP/link")',
        "\"${file.read('APP/link')}\"",
        '[read("APP/link") for read in [file.read]]',
        'runtime.catch(lambda { file.read("APP/link") })',
        'crypto.filesha256("APP/link")',
        'file.glob("TOP/tls/*")',
        'file.glob("APP/out/*")',
        'file.glob("APP/o*/*/*")',
        'file.glob("APP/**/*")',
        'file.glob("TOP/open/.*/tls/inner/*")',
    ],
)
def test_it_reads_nothing_else(answer, expression):
    assert "--allow-read" in answer(expression)


@pytest.mark.parametrize(
    "expression",
    [
        'file.write("APP/new", "x")',
        'file.append("APP/own.txt", "x")',
        'file.delete("APP/own.txt")',
        'file.mkdir("APP/new")',
        'file.cp("APP/own.txt", "APP/new")',
        'file.mv("APP/own.txt", "APP/new")',
        'json.dump_to_file({}, "APP/new")',
        'yaml.dump_to_file({}, filename="APP/new")',
        'yaml.dump_all_to_file([{}], "APP/new")',
        '[write("APP/new", "x") for write in [file.write]]',
    ],
)
def test_it_writes_nothing(answer, app, expression):
    assert "can write nothing" in answer(expression)
    assert ((app / "own.txt").read_text(), (app / "new").exists()) == ("own", False)


def test_a_function_that_is_passed_to_a_schema_is_checked_too(answer):
    schema = 'schema S[read]:\n    text: any = read("APP/link")\n_s: S(file.read) {}'
    assert "--allow-read" in answer("_s.text", schema)


def test_a_write_that_is_never_reached_does_no_harm(answer):
    assert answer('file.write("APP/new", "x") if False else 1') == 1


def test_another_file_or_package_is_held_to_the_same_rule(answer, app):
    write(app, {"lib/a.k": "import file as g\nget = lambda path { g.read(path) }\n"})
    assert answer('lib.get("APP/own.txt")', "import lib") == "own"
    assert "--allow-read" in answer('lib.get("APP/link")', "import lib")
    write(app, {"other.k": f'_key = file.read("{app}/link")'})
    assert "--allow-read" in answer("_key")


def test_an_import_cannot_follow_a_link_out(answer, app, top):
    assert "--allow-read" in answer("lib.a", "import out.lib")
    (app / "texts/key.k").symlink_to(top / "tls/tls.key")
    assert "--allow-read" in answer("1", "import texts")


def test_the_guard_cannot_be_replaced_or_gone_round(answer):
    assert "reserved" in answer('file.read("APP/link")', "_function_kcl_guard = {read = lambda path { path }}")
    for override in ('_a=file.read("link")', '_a:file.read(filepath="link")'):
        assert "config.overrides" in answer("_a", '_a = ""', config={"overrides": [override]})


@pytest.mark.parametrize("engine", [lambda: Path(kcl_lib.__file__).parent, lambda: second_engine() / "kcl_lib"])
def test_every_function_of_the_file_module_is_known(engine):
    (library,) = engine().glob("*.so")
    found = {name.decode() for name in re.findall(rb"\0kcl_file_([a-z0-9_]+)(?=\0)", library.read_bytes())}
    guarded = {member for module, member in builtins.FILES | builtins.VARIABLES if module == "file"}
    assert "read" in found
    # The library also holds fragments of that name.
    assert {name for name in found - guarded if not name.startswith("read_en")} <= {
        "abs",
        "current",
        "exists",
        "modpath",
        "size",
        "workdir",
    }
