"""Golden files: comparing a render with one, and writing one without destroying anything else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.compose.lifecycle.causes import RESOURCES_READY
from function.crossplane.rendered import is_rendered
from function.objects.diff import ABSENT, diff, diff_by_key
from function.objects.kubernetes import KEY_ANNOTATION, conditions_of, meta
from function.objects.values import Object, dig, merged, text_at
from function.reports.differences import format_changes
from function.tools.test.expectations import LEGEND


def mismatches(path: Path, documents: list[Object]) -> Iterator[str]:
    if not path.exists():
        yield f"the golden file {path} does not exist; --update writes it"
        return
    golden = _by_name(document.value for document in yamlio.read(path))
    for name, changes in diff_by_key(*(_without_root_cause(each) for each in (golden, _by_name(documents)))).items():
        if changes[0].path:
            yield f"{name} differs from {path} {LEGEND}:"
            yield from format_changes(changes)
        else:
            yield f"{name} is not in {path}" if changes[0].old is ABSENT else f"{name} of {path} was not rendered"


def _without_root_cause(documents: Object) -> Object:
    """Drop the condition that only puts the rest into words. The golden files of earlier releases lack it."""

    def without(document: Object) -> Object:
        kept = [each for each in conditions_of(document) if each.get("type") != RESOURCES_READY]
        return merged(document, {"status": {"conditions": kept}}) if kept != conditions_of(document) else document

    return {name: without(document) for name, document in documents.items()}


@dataclass
class Updater:
    """Writes the golden files of one run."""

    _owners: dict[Path, str] = field(default_factory=dict)
    """The first test that named each file."""

    def update(self, path: Path, documents: list[Object], test: str, inputs: Iterable[Path]) -> None:
        """Write a golden file if it differs. `inputs` are the files and folders that the test reads."""
        try:
            old, real = _content(path), path.resolve()
            if old is None or diff(old, documents):
                if real in self._owners:
                    raise FunctionError(
                        f"{path}: also the golden file of {self._owners[real]}, which renders something else; "
                        "give each its own"
                    )
                if any(given.resolve() in (real, real.parent) for given in inputs):
                    raise FunctionError(f"{path}: the test reads it as an input, so --update will not write it")
                if old is None or (old and not is_rendered(old[0])):
                    raise FunctionError(
                        f"{path}: not the output of a render, so --update will not replace it; "
                        "name another golden file, or delete this one"
                    )
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(yamlio.dump(documents).encode())
        except OSError as error:
            raise FunctionError(f"{path}: cannot write it: {error.strerror}") from None
        self._owners.setdefault(real, test)


def _content(path: Path) -> list[Object] | None:
    """Return the documents that writing would destroy, or None if what is there is not YAML."""
    try:
        path.stat()
        return [document.value for document in yamlio.read(path)] if path.is_file() else None
    except FileNotFoundError:
        return []
    except FunctionError:
        return None


def _by_name(documents: Iterable[Object]) -> Object:
    """Name each document by its key. The XR and an Operation's resources have none, and go by their identity."""
    named: Object = {}
    for document in documents:
        key = dig(document, "metadata", "annotations", KEY_ANNOTATION)
        identity = f"{meta(document, 'namespace')}/{meta(document, 'name')}".removeprefix("/")
        name = f"resource {quoted(key)}" if key else f"{text_at(document, 'kind')} {quoted(identity)}"
        named[f"{name} (document {len(named) + 1})" if name in named else name] = document
    return named
