from contextlib import ExitStack, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.server.admission import Admission, QueueFullError


def fill(admission, stack, program):
    """Take places until one is refused, and return how many that was."""
    before = admission.taken
    with suppress(QueueFullError):
        while True:
            stack.enter_context(admission.place(program))
    return admission.taken - before


def test_each_greedy_program_leaves_half_of_what_it_found():
    admission = Admission(16)
    with ExitStack() as stack:
        assert [fill(admission, stack, program) for program in "abcdef"] == [8, 4, 2, 1, 1, 0]
    with ExitStack() as stack:
        assert fill(admission, stack, "f") == 8


def test_a_failure_gives_its_place_back():
    admission = Admission(1)
    with pytest.raises(KeyError), admission.place("a"):
        raise KeyError
    assert admission.taken == 0


@given(places=st.integers(1, 20), programs=st.lists(st.sampled_from("abcd"), max_size=60))
def test_a_new_program_is_refused_only_when_every_place_is_taken(places, programs):
    admission = Admission(places)
    with ExitStack() as stack:
        for program in programs:
            with suppress(QueueFullError):
                stack.enter_context(admission.place(program))
        free = places - admission.taken
        assert free >= 0
        assert bool(fill(admission, stack, "new")) == bool(free)
