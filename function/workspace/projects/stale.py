"""Refuses stale models that no project's build would make anew, such as those in ./models: they ship as they are."""

import os
import weakref
from collections.abc import Sequence
from pathlib import Path

from function.call.program import Program
from function.common.errors import FunctionError
from function.fn import Function
from function.models import origins, tree
from function.schemas.catalogue import Catalogue
from function.workspace.projects import checkout
from function.workspace.schemas import add_path, read_schemas

_checked: weakref.WeakKeyDictionary[Function, set[object]] = weakref.WeakKeyDictionary()


def check_models(function: Function, program: Program, given: Sequence[Path]) -> None:
    """Compare the models that a program names with `given`, and with the files that they were made from."""
    checked, key = _checked.setdefault(function, set()), (program.root, program.packages, *given)
    if key not in checked:
        _check(program, given)
        checked.add(key)


def _check(program: Program, given: Sequence[Path]) -> None:
    editable = [(name, folder) for name, folder in program.packages if folder in program.editable()]
    for name, models in (*editable, ("models", program.root / "models")):
        if not checkout.written_by_us(models):
            continue
        packages = [program.root, *(folder for _, folder in editable if folder != models)]
        files = (file for package in packages for file in checkout.kcl_files(package, [checkout.real(models)]))
        needs = checkout.needs_of(files, [name])
        written = tree.named(checkout.written(models, needs.imports), needs.uses)
        catalogue = read_schemas(given)
        _compare(models, written, catalogue, add_origins(catalogue, models, written), needs)


def add_origins(catalogue: Catalogue, models: Path, written: tree.Files) -> set[str]:
    """Add the files and folders that models were made from, and return those that are at hand."""
    names = {origins.origin_of(source).path for source in written.values()} - {""}
    found = {name for name in names if os.path.exists(models / name)}  # noqa: PTH110 (It takes any text.)
    for name in sorted(found):
        add_path(catalogue, checkout.real(models / name))
    return found


def _compare(models: Path, written: tree.Files, catalogue: Catalogue, at_hand: set[str], needs: checkout.Needs) -> None:
    fresh = tree.used_files(catalogue, needs.uses)
    for path, source in written.items():
        if not origins.is_ours(source) or (path in fresh and origins.unmarked(source) == fresh[path]):
            continue
        # Where its origin is missing, as a provider's checkout may be in CI, nothing tells.
        is_at_hand = origins.origin_of(source).path in at_hand
        if path in fresh or is_at_hand or tree.is_model_of(catalogue.group_kinds(), path):
            raise FunctionError(
                f"{os.path.relpath(models / path)}: this model is stale, since its schema has changed or gone; "
                "run `function-kcl models` again"
            )
