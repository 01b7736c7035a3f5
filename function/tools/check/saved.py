"""Writes a finding as a test file."""

import os
import re
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from function.checking.findings import key_of, rule_of, sentence
from function.checking.results import Counterexample
from function.checking.subject import Subject
from function.common.errors import FunctionError
from function.crossplane.pipelines import as_machinery, composed_type
from function.environment.scenario import ExternalChanges
from function.fn import Function
from function.objects.values import Object, merged, non_empty
from function.reports.test_file import as_test_file

_HEADER = "# Found by function-kcl check. It fails until the Composition is mended.\n"


def save(folder: Path, subject: Subject, function: Function, example: Counterexample) -> Path:
    """Write the test. A file that holds something else is left alone, and the new one gets a number."""
    finding, first = example.finding, example.finding[0]
    only = first.resource.kind if rule_of(finding).by_kind and first.resource and first.key else ""
    rounds = [_entry(each.events) for each in example.history]
    test = {"name": sentence(first).partition("\n")[0], "check": f"{first.code}:{only}".rstrip(":")}
    setup = _setup(folder, subject, function) | {"xr": _choosing(subject, example.xr)}
    text = _HEADER + as_test_file(setup, test | {"rounds": rounds})
    stem = re.sub(r"[^a-zA-Z0-9]+", "-", f"{subject.name}-{first.code}-{key_of(first)}").strip("-")[:120]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.test.yaml" for number in count(1))
        path = next(each for each in paths if not os.path.lexists(each) or each.read_bytes() == text.encode())
        path.write_bytes(text.encode())
    except OSError as error:
        raise FunctionError(f"{folder}: cannot write a test there: {error.strerror}") from None
    return path


def _setup(folder: Path, subject: Subject, function: Function) -> Object:
    def near(path: Any) -> str:
        return os.path.relpath(Path(path).absolute(), folder.resolve())

    inputs, settings = subject.workspace.inputs, function.settings
    return {
        "composition": near(inputs.composition),
        "xrd": subject.xrd and near(subject.xrd.place),
        "compositions": list(map(near, inputs.compositions)),
        "functions": inputs.functions and near(inputs.functions),
        "schemas": list(map(near, inputs.schemas)),
        "policies": list(map(near, inputs.policies)),
        "required": list(map(near, inputs.required)),
        "credentials": list(map(near, inputs.credentials)),
        "context": subject.job.context,
        "steps": {name: {"skip": True} for name in subject.workspace.stood_in},
        "replace": {name: near(path) for name, path in settings.sources.replacements},
        "like": inputs.like or settings.like,
        "engine": inputs.default_engine,
    }


def _choosing(subject: Subject, xr: Object) -> Object:
    """Name the Composition, where its file has others for this XR."""
    if sum(composed_type(each.value) == subject.xr_type for each in subject.workspace.compositions) == 1:
        return xr
    reference = {"compositionRef": {"name": subject.name}}
    chosen: Object = merged(xr, as_machinery(reference, subject.is_legacy))
    return chosen


def _entry(events: ExternalChanges) -> Object:
    """Return an entry of `rounds`. An empty `required` says that there is nothing, so it stays."""
    entry = non_empty(asdict(events) | {"pending": list(events.pending)})
    return entry if events.required is None else entry | {"required": events.required}
