"""Tests for Compositions, in YAML (docs/reference/test-files.md). `check` is this module's only public name."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from function.cli import settings_file
from function.cli.flags.engine import settings_of
from function.common.errors import FunctionError
from function.fn import Function
from function.reports import tests as report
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
    flags = [f"--engine={os.fspath(folder)}" for folder in engines]
    flags += (f"--replace={name}={os.fspath(folder)}" for name, folder in (replace or {}).items())
    flags += (f"--allow-env={name}" for name in allow_env)
    try:
        defaults = settings_file.defaults()
        shared = {key: defaults.get(key, ()) for key in ("schemas", "policies", "skipped")}
        with Function(settings_of(flags, defaults)) as function:
            results = list(run_tests([Path(path) for path in paths], function, match=match, update=update, **shared))
    except (FunctionError, click.ClickException) as error:
        raise AssertionError(str(error)) from None
    if report.exit_code(results):
        problems = [report.describe(result) for result in results if result.state != "passed"]
        raise AssertionError(click.unstyle("\n".join([report.summary(results), *problems])))
