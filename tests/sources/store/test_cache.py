import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from function.call.options import CallOptions
from function.common.errors import FunctionError
from function.sources.remote import pins
from tests.sources.packages import kcl_input, load, package, says, trees, write
from tests.sources.servers import Reply, eventually


@pytest.fixture
def source(registry, front, org):
    registry.push(f"{org}/app:1", package("app", says="old"))
    return f"oci://{front.host}/{org}/app:1"


def filler(number):
    return f"# {number}" + " " * 100_000


def test_the_layout_of_format_1(start, tmp_path):
    """Caches outlive releases. A change here needs a new folder in place of v1."""
    tree = "4b65684447244afc630db315587c45e3909b0efacf12d3c2b9fd06f6822ca372"
    ref = "9d1ce450a41b21d57d2c33dfbcbf75a9eb3d67fda7311cfe366edbb223e8ad77"
    root = load(start(), "a = 1").root
    assert root.parent == tmp_path / "cache/v1/trees" / tree
    assert sorted(path.name for path in (tmp_path / "cache/v1").iterdir()) == ["refs", "tmp", "trees"]
    assert json.loads((root.parent / "entry.json").read_text()) == {
        "folder": root.name,
        "size": 20480,
        "listing": "3c55352596181f5a112a770d31374280713d9781a886b5c82042be5d35e83ee5",
    }
    write(tmp_path / "cache/v1/refs", {f"{ref}.json": json.dumps({"tree": tree, "revision": "sha256:0"})})
    assert says(load(start(), "oci://localhost:1/app:1", credentials={"username": "u", "password": "p"})) == "a = 1"


def test_many_callers_cause_one_download_and_a_warm_call_no_request(start, front, source):
    first, second = start(), start()
    with ThreadPoolExecutor(16) as pool:
        programs = set(pool.map(lambda sources: load(sources, source), [first, second] * 16))
    assert (len(programs), front.count("blobs")) == (1, 1)
    front.requests.clear()
    input = kcl_input(source)
    assert first.program(input, None) is first.program(input, None)
    assert ({load(start(), source)}, front.requests) == (programs, [])


def test_a_tag_is_looked_up_again_off_the_requests_path(start, registry, front, source, org):
    sources, input = start(refresh_interval=0.05), kcl_input(source)
    before = sources.program(input, None)
    eventually(lambda: front.requests[-1].method == "HEAD")
    assert sources.program(input, None) is before
    registry.push(f"{org}/app:1", package("app", says="new"))
    eventually(lambda: says(sources.program(input, None)) == "new")
    front.answer = lambda request: None
    count = len(front.requests)
    eventually(lambda: len(front.requests) > count)
    assert says(sources.program(input, None, CallOptions(deadline=0))) == "new"


def test_a_digest_is_never_looked_up_again(start, registry, front, org):
    source = f"oci://{front.host}/{org}/app@{registry.push(f'{org}/app:1', package('app'))}"
    load(start(refresh_interval=0.01), source)
    front.requests.clear()
    time.sleep(0.1)
    load(start(refresh_interval=0), source)
    assert front.requests == []


def test_a_new_process_does_not_start_from_an_outdated_answer(start, registry, source, org):
    load(start(), source)
    registry.push(f"{org}/app:1", package("app", says="new"))
    assert (says(load(start(), source)), says(load(start(refresh_interval=0), source))) == ("old", "new")


@pytest.mark.parametrize("outage", ["error", "hang", "gone"])
def test_the_last_good_copy_outlasts_an_outage_and_a_restart(start, front, source, monkeypatch, outage):
    monkeypatch.setattr(pins, "PATIENCE", 0.1)
    running = start(refresh_interval=0.05)
    load(running, source)
    front.answer = lambda request: Reply(500) if outage == "error" else None
    if outage == "gone":
        front.close()
    if outage != "hang":
        eventually(lambda: running.stats()["sources_stale"] == 1)
    assert says(load(running, source)) == says(load(start(refresh_interval=0), source)) == "old"


@pytest.mark.parametrize(
    "damage",
    [
        lambda root: shutil.rmtree(root.parents[3]),
        lambda root: shutil.rmtree(root),
        lambda root: (root / "kcl.mod").unlink(),
    ],
    ids=["the cache", "the tree", "a file"],
)
@pytest.mark.parametrize("inline", [True, False])
def test_what_is_deleted_heals(sources, source, damage, inline):
    input = kcl_input("old" if inline else source)
    before = sources.program(input, None)
    time.sleep(0.02)
    damage(before.root)
    after = sources.program(input, None)
    assert (says(after), (after.root / "kcl.mod").is_file(), after.root != before.root) == ("old", True, True)


@pytest.mark.parametrize("file", ["entry.json", "*/main.k", "../../refs/*"])
def test_a_file_emptied_by_a_crash_heals(start, source, file):
    next(load(start(), source).root.parent.glob(file)).write_bytes(b"")
    assert says(load(start(), source)) == "old"


def test_the_least_recently_used_trees_go_when_the_cache_is_full(start):
    sources = start(cache_size=500_000)
    favourite = load(sources, filler("favourite"))
    for number in range(12):
        assert says(load(sources, filler(number))) == filler(number)
        assert load(sources, filler("favourite")) == favourite
        time.sleep(0.01)
    assert sum(file.stat().st_size for file in sources.store.folder.rglob("*.k")) <= 500_000
    assert sources.stats()["source_cache_evictions_total"] == 13 - len(trees(sources)) >= 9


def test_a_tree_in_use_survives_another_process(start, source, tmp_path):
    sources = start()
    idle, in_use = load(sources, "idle"), load(sources, source)
    other = """
import pathlib, sys
from function.call.input import parse_input
from function.sources.programs import Sources
from function.settings.sources import SourceSettings
Sources(SourceSettings(pathlib.Path(sys.argv[1]), 1)).program(parse_input(None, "other"), None)
"""
    subprocess.run([sys.executable, "-c", other, tmp_path / "cache"], check=True)
    assert (idle.root.exists(), says(in_use)) == (False, "old")


def test_callers_never_see_half_a_tree_under_constant_eviction(start):
    both = [start(cache_size=1), start(cache_size=1)]
    inputs = [kcl_input(str(number), files={f"{name}.txt": "" for name in "abc"}) for number in range(5)]

    def call(number):
        program = both[number % 2].program(inputs[number % 5], None)
        return says(program), len(list(program.root.iterdir()))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(200))) == [(str(number % 5), 5) for number in range(200)]


def test_leftovers_of_a_killed_process_are_swept(start, tmp_path):
    scratch = write(tmp_path / "cache/v1/tmp", {"old/download": "", "recent/download": ""})
    os.utime(scratch / "old", (0, 0))
    load(start())
    assert [path.name for path in scratch.iterdir()] == ["recent"]


@pytest.fixture
def homeless(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "no-home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path / f"function-kcl-{os.getuid()}"


def test_the_default_folder_is_private_with_or_without_a_home(start, homeless, tmp_path):
    assert (start(cache_dir=None).store.folder.parent, homeless.stat().st_mode & 0o777) == (homeless, 0o700)
    (tmp_path / "no-home").mkdir()
    assert start(cache_dir=None).store.folder.parent == tmp_path / "no-home/.cache/function-kcl"


def test_a_default_folder_that_others_can_write_is_not_trusted(start, homeless):
    sources = start(cache_dir=None)
    load(sources, "a = 1")
    homeless.chmod(0o777)
    with pytest.raises(FunctionError, match="other users can write to it"):
        load(sources, "b = 2")


def test_a_folder_that_cannot_be_made_is_a_clear_error(start, tmp_path):
    with pytest.raises(FunctionError, match=r"cannot create the package cache .*: Not a directory; set --cache-dir"):
        start(cache_dir=write(tmp_path, {"file": ""}) / "file/cache")
