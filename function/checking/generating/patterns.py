"""Strings that match a schema's pattern. Hypothesis makes them: seeded, silent, and storing nothing in the folder."""

import re
import string
import tempfile
from contextlib import suppress

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import HypothesisException
from hypothesis.internal.conjecture import providers

_ALPHABET = string.ascii_letters + string.digits + string.punctuation + " "
_HOME = tempfile.TemporaryDirectory(prefix="function-kcl-check-")
set_hypothesis_home_dir(_HOME.name)
# Hypothesis draws on the constants of every loaded module outside site-packages. In a checkout those are ours: reading
# them takes two seconds, and what a seed gives would depend on what had been imported.
providers._get_local_constants = lambda: providers._local_constants
_SETTINGS = hypothesis.settings(
    database=None,
    deadline=None,
    derandomize=False,
    max_examples=30,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)


def matching(pattern: str) -> list[str]:
    """Return a few matches, first those that look like names."""
    found: list[str] = []

    def collect(text: str) -> None:
        found.append(text)

    with suppress(re.error, HypothesisException):  # RE2 has syntax that Python lacks.
        texts = st.from_regex(pattern, fullmatch=True, alphabet=_ALPHABET)
        hypothesis.seed(0)(_SETTINGS(hypothesis.given(texts)(collect)))()
    return sorted(
        filter(None, found), key=lambda text: (not re.fullmatch("[a-z0-9.-]+", text), len(text) > 20, text[0] == "0")
    )
