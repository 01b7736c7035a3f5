"""Hypothesis, used as a library: seeded, silent, and with nothing stored in the user's folder."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky, NoSuchExample, Unsatisfiable
from hypothesis.internal.conjecture import providers

T = TypeVar("T")

_HOME = tempfile.TemporaryDirectory(prefix="function-kcl-check-")
set_hypothesis_home_dir(_HOME.name)
# Hypothesis draws on the constants of every loaded module outside site-packages. In a checkout those are ours: reading
# them takes two seconds, and what a seed gives would depend on what had been imported.
providers._get_local_constants = lambda: providers._local_constants
_SETTINGS = hypothesis.settings(
    database=None,
    deadline=None,
    derandomize=False,
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
    print_blob=False,
)


def sample(strategy: st.SearchStrategy[T], count: int, seed: int) -> list[T]:
    """Return up to `count` values, of which the first is the simplest."""
    found: list[T] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(_SETTINGS, max_examples=count, phases=[Phase.generate])
    @hypothesis.given(strategy)
    def collect(value: T) -> None:
        found.append(value)

    with suppress(Unsatisfiable):
        collect()
    return found


def first(strategy: st.SearchStrategy[T | None], tries: int) -> T | None:
    """Return the first value that is not None, and make no more: a large one takes seconds."""
    return _find(strategy, bool, tries, [Phase.generate])


def smallest(strategy: st.SearchStrategy[T], holds: Callable[[T], bool], tries: int) -> T | None:
    """Return the smallest value for which a condition holds, if one is among the first few."""
    return _find(strategy, holds, tries, [Phase.generate, Phase.shrink])


def _find(strategy: st.SearchStrategy[T], holds: Callable[[T], bool], tries: int, phases: list[Phase]) -> T | None:
    settings = hypothesis.settings(_SETTINGS, max_examples=tries, phases=phases)
    try:
        return hypothesis.find(strategy, holds, settings=settings, random=Random(0))
    except (NoSuchExample, Flaky):
        return None
