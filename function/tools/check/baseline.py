"""The findings that a repository has accepted, so that only new ones fail. Version 1 must be read for ever."""

from collections.abc import Sequence
from pathlib import Path

from function.checking.findings import Finding, key_of
from function.checking.results import SearchResult
from function.common import yamlio
from function.common.input_models import Model, validate_version
from function.objects.fieldpath import format_path
from function.workspace.source_map import ExcerptLine

_VERSION = 1


class Accepted(Model):
    """It holds no line number and no value of an XR, so it outlasts edits elsewhere and other cases."""

    composition: str
    name: str
    resource: str = ""
    """The kind, or the key where no line is known."""
    field: str = ""
    code: str = ""
    """The text of the line that causes it."""


class _BaselineFile(Model):
    version: int
    findings: list[Accepted]


def read(file: Path) -> set[Accepted]:
    if not file.exists():
        return set()
    raw = yamlio.read_one(file, unique_keys=True)
    return set(validate_version(_BaselineFile, raw, str(file), "baselines", _VERSION).findings)


def update(file: Path, accepted: set[Accepted], results: Sequence[SearchResult]) -> None:
    """Write the new baseline. The entries of Compositions that were not checked stay."""
    checked = {result.subject.name for result in results}
    found = {entry for result in results for each in result.findings for entry in _entries(result, each.finding)}
    found |= {each for each in accepted if each.composition not in checked}
    entries = sorted((each.model_dump(exclude_defaults=True) for each in found), key=lambda each: [*each.values()])
    body = yamlio.dump_one({"findings": entries})
    yamlio.write_text(file, f"# Written by `function-kcl check --update-baseline`.\nversion: {_VERSION}\n{body}")


def set_aside(result: SearchResult, accepted: set[Accepted]) -> None:
    """Take out of a result each finding of which all is accepted."""
    new = [each for each in result.findings if not _entries(result, each.finding) <= accepted]
    result.findings, result.accepted = new, len(result.findings) - len(new)


def _entries(result: SearchResult, finding: Finding) -> set[Accepted]:
    composition, entries = result.subject.name, set()
    for each in finding:
        code = " ".join(
            word for line in each.excerpt[:1] if isinstance(line, ExcerptLine) for word in line.code.split()
        )
        resource = each.resource.kind if each.resource and code else key_of(each)
        field = format_path(tuple(step for step in each.path if isinstance(step, str))) if each.path else ""
        entries.add(Accepted(composition=composition, name=each.code, resource=resource, field=field, code=code))
    return entries
