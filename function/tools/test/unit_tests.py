"""KCL's own unit tests, as `kcl test` runs them: each lambda `test_*` of a `*_test.k` file, after its whole package."""

import contextlib
import functools
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from function.call.options import CallOptions
from function.common import yamlio
from function.common.errors import FunctionError
from function.common.wording import printable
from function.like.quirks import BUNDLED
from function.models.uses import without_text
from function.objects.values import dig
from function.reports.junit import CaseResult
from function.tools.test.attempts import Attempt, SuiteRun, judged
from function.workspace.projects.checkout import package_of
from function.workspace.projects.layout import find_project
from function.workspace.projects.stale import check_models
from function.workspace.source_map import in_files

SUFFIX = "_test.k"
_TEST = re.compile(r"(?m)^(test_\w*)[ \t]*(?::[^=\n]*)?=[\s\\]*lambda\b")


def run_file(file: Path, suite: SuiteRun) -> Iterator[CaseResult]:
    for name in dict.fromkeys(_TEST.findall(without_text(yamlio.read_text(file)))):
        if suite.selects(file, name):
            yield judged(file, name, suite, functools.partial(_run, file, name))


def _run(file: Path, name: str, attempt: Attempt) -> list[str]:
    suite, function = attempt.suite, attempt.suite.function
    package, root, project = file.resolve().parent, package_of(file), find_project(file)
    supplied = suite.schemas_of(project).supplied(root) if project else {}
    like = suite.like_in(project) if project else function.settings.like or BUNDLED
    with tempfile.TemporaryDirectory(prefix="function-kcl-") as scratch:
        settings = _write_settings(Path(scratch), package, name, suite.settings_files)
        spec = {"source": str(root), "engine": suite.engine, "config": {"settings": [str(settings)]}}
        try:
            with contextlib.chdir(package):
                execution = function.executor.evaluate(spec, CallOptions(like=like, supplied=supplied)).execution
        except FunctionError as error:
            raise FunctionError(in_files(error)) from None
        attempt.printed += filter(None, [execution.printed])
        suite.on_execution(execution, None)
        if failure := execution.failure:
            if failure.kind not in ("refusal", "crash", "limit"):
                raise FunctionError(in_files(failure))
            return [printable(in_files(failure))]
    assert execution.program
    check_models(function, execution.program, suite.schemas)
    return []


def _write_settings(scratch: Path, package: Path, name: str, given: Sequence[Path]) -> Path:
    """Write the settings that call one test. Unlike `kcl test`, this writes nothing into the package."""
    entry, settings = scratch / "kcl_test_entry.k", scratch / "kcl.yaml"
    entry.write_text(f"{name}()\n")
    files = sorted(package.glob("*.k"), key=lambda file: (file.name.endswith(SUFFIX), file.name))
    # One run may cover many packages, each with a file of that name.
    named = [package / path if (package / path).is_file() else path for path in given]
    values = [each for file in named or filter(Path.is_file, [package / "kcl.yaml"]) for each in _options_in(file)]
    config = {"kcl_cli_configs": {"files": [*map(str, files), str(entry)]}, "kcl_options": values}
    settings.write_text(json.dumps(config))
    return settings


def _options_in(file: Path) -> list[Any]:
    values = dig(yamlio.read_one(file), "kcl_options") or []
    if not isinstance(values, list) or not all(
        isinstance(dig(each, "key"), str) and "value" in each for each in values
    ):
        raise FunctionError(f"{file}: kcl_options must be a list of entries with a key, which is a string, and a value")
    return values
