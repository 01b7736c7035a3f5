"""A file is opened and then locked. Each test puts another process's work between the two."""

import fcntl
import os
import threading

import pytest

from function.sources.store.cache import PackageCache

KEY = "tree"


def fill(folder):
    (folder / "main.k").write_text("a = 1")


@pytest.fixture
def cache(tmp_path):
    """Makes caches that share one folder, as processes do. Each evicts all it can whenever it adds a tree."""
    return lambda: PackageCache(tmp_path, limit=1)


@pytest.fixture
def before_lock(monkeypatch):
    """Runs an action once, just before the next lock of the given kind is taken on a file of the given name."""

    def arrange(kind, path, action):
        flock = fcntl.flock

        def interrupted(file, operation):
            number = file if isinstance(file, int) else file.fileno()
            if operation & kind and path.exists() and path.samefile(f"/dev/fd/{number}"):
                monkeypatch.setattr(fcntl, "flock", flock)
                action()
            flock(file, operation)

        monkeypatch.setattr(fcntl, "flock", interrupted)

    return arrange


def entry_of(cache):
    return cache.ensure(KEY, fill).folder.parent / "entry.json"


def test_a_reader_holds_the_tree_that_took_the_place_of_the_one_it_opened(cache, before_lock):
    reader, other = cache(), cache()

    def evict_and_make_again():
        other.ensure("first", fill)
        assert not other.has(KEY)
        reader.ensure(KEY, fill)

    before_lock(fcntl.LOCK_SH, entry_of(reader), evict_and_make_again)
    lease = reader.ensure(KEY, fill)
    other.ensure("second", fill)
    assert (lease.folder / "main.k").read_text() == "a = 1"


def test_an_eviction_spares_the_tree_that_took_the_place_of_the_one_it_opened(cache, before_lock):
    slow, other, leases = cache(), cache(), []

    def evict_and_make_again():
        other.ensure("first", fill)
        assert not other.has(KEY)
        leases.append(other.ensure(KEY, fill))

    before_lock(fcntl.LOCK_EX, entry_of(other), evict_and_make_again)
    slow.ensure("second", fill)
    assert (leases[0].folder / "main.k").read_text() == "a = 1"


def test_a_maker_waits_for_the_one_that_came_after_the_one_it_waited_for(cache, before_lock):
    late, other = cache(), cache()
    lock, began, may_end, makers = late.folder / f"tmp/{KEY}.lock", threading.Event(), threading.Event(), []

    def fill_slowly(folder):
        began.set()
        may_end.wait(30)
        makers.append("other")
        fill(folder)

    second = threading.Thread(target=other.ensure, args=(KEY, fill_slowly))

    def first_gives_up_and_second_begins():
        lock.unlink()
        second.start()
        began.wait(30)

    before_lock(fcntl.LOCK_EX, lock, first_gives_up_and_second_begins)
    late.ensure(KEY, lambda folder: makers.append("late"), check=may_end.set)
    may_end.set()
    second.join()
    assert (makers, list(lock.parent.iterdir())) == (["other"], [])


def test_an_eviction_of_a_damaged_tree_spares_its_repair(cache, monkeypatch):
    evictor, mender, leases = cache(), cache(), []
    (evictor.ensure(KEY, fill).folder / "main.k").unlink()
    found_damaged, locked = threading.Event(), threading.Event()
    discard, flock = mender._discard, fcntl.flock

    def discard_late(key):
        found_damaged.set()
        locked.wait(30)
        discard(key)

    def lock_and_stall(file, operation):
        flock(file, operation)
        if operation & fcntl.LOCK_EX and evictor.has("other") and not locked.is_set():
            locked.set()
            mending.join(0.2)

    monkeypatch.setattr(mender, "_discard", discard_late)
    mending = threading.Thread(target=lambda: leases.append(mender.ensure(KEY, fill)))
    mending.start()
    found_damaged.wait(30)
    monkeypatch.setattr(fcntl, "flock", lock_and_stall)
    evictor.ensure("other", fill)
    mending.join()
    assert (leases[0].folder / "main.k").read_text() == "a = 1"


def test_a_tree_that_is_opened_while_its_last_lease_ends_is_held(cache, monkeypatch):
    reader, other, leases, utime = cache(), cache(), [], os.utime
    ending = reader.ensure(KEY, fill)

    def interrupted(descriptor):
        monkeypatch.setattr(os, "utime", utime)
        leases.append(reader.open(KEY))

    monkeypatch.setattr(os, "utime", interrupted)
    del ending
    other.ensure("second", fill)
    assert (leases[0].folder / "main.k").read_text() == "a = 1"
