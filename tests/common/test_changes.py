import os

import pytest

from function.common import inotify
from function.common.changes import Stamps
from tests.engine.calls import write
from tests.server.running import eventually


def in_place(folder):
    (folder / "lib/0.k").write_text("a = 2")


def through_a_hard_link(folder):
    (folder / "elsewhere/link").write_text("a = 2")


def keeping_its_time(folder):
    before = (folder / "lib/0.k").stat()
    in_place(folder)
    os.utime(folder / "lib/0.k", ns=(before.st_atime_ns, before.st_mtime_ns))


def by_renaming(folder):
    (folder / "elsewhere/new").rename(folder / "lib/0.k")


def by_moving_a_folder_above(folder):
    (folder / "lib").rename(folder / "old")
    (folder / "elsewhere").rename(folder / "lib")


@pytest.mark.parametrize("count", [2, 40], ids=["few files", "many files"])
@pytest.mark.parametrize(
    "edit", [in_place, through_a_hard_link, keeping_its_time, by_renaming, by_moving_a_folder_above]
)
def test_an_edit_is_seen_at_once(tmp_path, count, edit):
    write(tmp_path, {f"lib/{n}.k": "a = 1" for n in range(count)} | {"elsewhere/new": "a = 2"})
    (tmp_path / "elsewhere/link").hardlink_to(tmp_path / "lib/0.k")
    paths = [str(path) for path in (tmp_path / "lib", *tmp_path.glob("lib/*"))]
    eventually(lambda: Stamps(paths).settled)
    stamps = Stamps(paths)
    (tmp_path / "lib/0.k").read_text()
    assert stamps.unchanged()
    edit(tmp_path)
    assert [stamps.unchanged(), stamps.unchanged()] == [False, False]


def test_a_file_written_during_the_work_is_never_taken_for_unchanged(tmp_path):
    stamps = Stamps()
    assert not stamps.add(str(tmp_path / "a.k"))
    assert stamps.unchanged()
    stamps = Stamps()
    assert stamps.add(str(write(tmp_path, {"a.k": ""}) / "a.k"))
    assert not stamps.unchanged()


def test_alarms_are_limited_and_given_back(tmp_path):
    files = [os.fsencode(write(tmp_path, {"a.k": ""}) / "a.k")]
    if not inotify.alarm(files):
        pytest.skip("the temporary folder is not on a local Linux file system")
    alarms = [inotify.alarm(files) for _ in range(9)]
    assert alarms[-1] is None
    del alarms
    assert not inotify.alarm(files).has_rung()


def test_no_alarm_where_changes_give_no_events():
    assert inotify.alarm([b"/proc/self/status"]) is None
