from contextlib import ExitStack, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.server.call_queue import CallQueue, QueueFullError


def fill(queue, stack, program):
    """Take places until one is refused, and return how many that was."""
    before = queue.taken
    with suppress(QueueFullError):
        while True:
            stack.enter_context(queue.place(program))
    return queue.taken - before


def test_each_greedy_program_leaves_half_of_what_it_found():
    queue = CallQueue(16)
    with ExitStack() as stack:
        assert [fill(queue, stack, program) for program in "abcdef"] == [8, 4, 2, 1, 1, 0]
    with ExitStack() as stack:
        assert fill(queue, stack, "f") == 8


def test_a_failure_gives_its_place_back():
    queue = CallQueue(1)
    with pytest.raises(KeyError), queue.place("a"):
        raise KeyError
    assert queue.taken == 0


@given(places=st.integers(1, 20), programs=st.lists(st.sampled_from("abcd"), max_size=60))
def test_a_new_program_is_refused_only_when_every_place_is_taken(places, programs):
    queue = CallQueue(places)
    with ExitStack() as stack:
        for program in programs:
            with suppress(QueueFullError):
                stack.enter_context(queue.place(program))
        free = places - queue.taken
        assert free >= 0
        assert bool(fill(queue, stack, "new")) == bool(free)
