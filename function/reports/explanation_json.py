"""The answers of `explain` as JSON data, which the HTML page holds too."""

from dataclasses import fields, is_dataclass
from typing import Any

from function.explanation.answers import SourceLine
from function.objects.diff import ABSENT
from function.objects.fieldpath import format_path
from function.objects.kubernetes import Ref

_NAMES = {"xr_path": "xrPath", "depends_on": "dependsOn", "waits_for": "waitsFor"}


def as_data(answer: Any) -> Any:
    """Convert an answer to JSON data. A value that is not set has no `value`, which differs from a null."""
    if isinstance(answer, SourceLine):
        return {"file": answer.place.file, "line": answer.place.line, "code": answer.code}
    if isinstance(answer, Ref):
        return answer.as_json()
    if is_dataclass(answer):
        parts = ((each.name, getattr(answer, each.name)) for each in fields(answer))
        return {
            _NAMES.get(name, name): format_path(part) if name == "path" else as_data(part)
            for name, part in parts
            if part is not ABSENT
        }
    return list(map(as_data, answer)) if isinstance(answer, list | tuple) else answer
