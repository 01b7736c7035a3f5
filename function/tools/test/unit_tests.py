"""KCL's own unit tests, as `kcl test` runs them: each lambda `test_*` of a `*_test.k` file, after its whole package."""

import contextlib
import functools
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from function.call.caller import Call
from function.common import yamlio
from function.common.errors import FunctionError
from function.common.wording import printable
from function.fn import Function
from function.models.uses import without_text
from function.objects.values import dig
from function.tools.test.verdicts import Attempt, RunOptions, Verdict, judged
from function.workspace.places import in_files
from function.workspace.projects.layout import find_project
from function.workspace.projects.schemas import schemas_for
from function.workspace.runners import project_like

SUFFIX = "_test.k"
_TEST = re.compile(r"(?m)^(test_\w*)[ \t]*(?::[^=\n]*)?=[\s\\]*lambda\b")


def run_file(file: Path, function: Function, options: RunOptions) -> Iterator[Verdict]:
    for name in dict.fromkeys(_TEST.findall(without_text(yamlio.read_text(file)))):
        if options.selects(file, name):
            yield judged(file, name, functools.partial(_run, file, name, function, options))


def _run(file: Path, name: str, function: Function, options: RunOptions, attempt: Attempt) -> list[str]:
    package = file.resolve().parent
    root = next((folder for folder in (package, *package.parents) if (folder / "kcl.mod").is_file()), package)
    project = find_project(file)
    supplied = schemas_for(function, project, options.schemas).supplied(root) if project else {}
    attempt.on_call(call := Call(like=project_like(function), supplied=supplied))
    with tempfile.TemporaryDirectory(prefix="function-kcl-") as scratch:
        settings = _write_settings(Path(scratch), package, name)
        spec = {"source": str(root), "engine": options.engine, "config": {"settings": [str(settings)]}}
        try:
            with contextlib.chdir(package):
                function.evaluate(spec, call)
        except FunctionError as error:
            if error.kind not in ("refusal", "crash", "limit"):
                raise FunctionError(in_files(error)) from None
            return [printable(in_files(error))]
    return []


def _write_settings(scratch: Path, package: Path, name: str) -> Path:
    """`kcl test` writes the file that calls the test into the package. Here nothing is written to a checkout."""
    entry, settings, own = scratch / "kcl_test_entry.k", scratch / "kcl.yaml", package / "kcl.yaml"
    entry.write_text(f"{name}()\n")
    files = sorted(package.glob("*.k"), key=lambda file: (file.name.endswith(SUFFIX), file.name))
    values = dig(yamlio.parse_one(yamlio.read_text(own), str(own)), "kcl_options") if own.is_file() else None
    config = {"kcl_cli_configs": {"files": [*map(str, files), str(entry)]}, "kcl_options": values or []}
    settings.write_text(json.dumps(config))
    return settings
