"""Tests for Compositions, written in YAML (docs/testing.md). `check` is this package's only public name."""

import os
from collections.abc import Mapping
from pathlib import Path

import click

from function.fn import Function
from function.settings import Settings
from function.sources.settings import SourceSettings
from function.testing import report
from function.testing.suite import run_tests

__all__ = ["check"]


def check(
    *paths: str | os.PathLike[str],
    match: str = "",
    update: bool = False,
    replace: Mapping[str, str | os.PathLike[str]] | None = None,
) -> None:
    """Do what `function-kcl test PATH...` does, and raise AssertionError with its report unless every test passes.

    `match`, `update` and `replace` are its flags `-k`, `--update` and `--replace`.
    """
    __tracebackhide__ = True  # pytest then shows the report, and not this code.
    replacements = tuple((name, Path(folder).resolve()) for name, folder in (replace or {}).items())
    with Function(Settings(sources=SourceSettings(replacements=replacements))) as function:
        verdicts = list(run_tests([Path(path) for path in paths], function, match=match, update=update))
    if problems := [report.describe(verdict) for verdict in verdicts if verdict.state != "passed"]:
        raise AssertionError(click.unstyle("\n".join([report.summary(verdicts), *problems])))
