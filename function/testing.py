"""Tests for Compositions, written in YAML (docs/testing.md). `check` is this module's only public name."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from function.common.errors import FunctionError
from function.fn import Function
from function.settings import Settings
from function.settings.engine import EngineSettings
from function.settings.sources import SourceSettings
from function.tools.test import report
from function.tools.test.suite import run_tests

__all__ = ["check"]


def check(
    *paths: str | os.PathLike[str],
    match: str = "",
    update: bool = False,
    engines: Iterable[str | os.PathLike[str]] = (),
    replace: Mapping[str, str | os.PathLike[str]] | None = None,
    allow_env: Iterable[str] = (),
) -> None:
    """Do what `function-kcl test PATH...` does, and raise AssertionError with its report unless that would exit with 0.

    The keywords are its flags `-k`, `--update`, `--engine`, `--replace` and `--allow-env`.
    """
    __tracebackhide__ = True  # pytest then shows the report, and not this code.
    # As on the command line, folders that are given take the place of the variable's.
    engines = tuple(engines) or filter(None, os.environ.get("FUNCTION_KCL_ENGINES", "").split(os.pathsep))
    replacements = tuple((name, Path(folder).resolve()) for name, folder in (replace or {}).items())
    settings = Settings(
        sources=SourceSettings(replacements=replacements),
        engine=EngineSettings(engines=tuple(Path(folder).resolve() for folder in engines), allow_env=tuple(allow_env)),
        default_source=os.environ.get("FUNCTION_KCL_DEFAULT_SOURCE", ""),
    )
    with Function(settings) as function:
        try:
            results = list(run_tests([Path(path) for path in paths], function, match=match, update=update))
        except FunctionError as error:
            raise AssertionError(str(error)) from None
    if report.exit_code(results):
        problems = [report.describe(result) for result in results if result.state != "passed"]
        raise AssertionError(click.unstyle("\n".join([report.summary(results), *problems])))
