from hypothesis import given
from hypothesis import strategies as st

from function.common.lru import Lru


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 6000))), st.none() | st.integers(0, 5))
def test_it_stays_within_its_bounds_and_never_gives_an_outdated_value(puts, most_entries):
    cache, latest = Lru(5000, most_entries), {}
    for value, (key, size) in enumerate(puts):
        cache.put(key, value, size)
        latest[key] = value
        assert cache.size <= 5000
        assert most_entries is None or len(cache) <= most_entries
        assert all(cache.get(key) in (None, value) for key, value in latest.items())


def test_the_least_recently_used_goes_first():
    cache = Lru(10**6, most_entries=2)
    cache.put("a", 1, 0)
    cache.put("b", 2, 0)
    cache.get("a")
    cache.put("c", 3, 0)
    assert [cache.get(key) for key in "abc"] == [1, None, 3]
