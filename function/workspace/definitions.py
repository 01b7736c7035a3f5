"""Picks out what is to be rendered: XRs or an Operation, their Compositions, and the Functions that the steps name."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from function.common.errors import FunctionError
from function.common.input_models import validate
from function.common.wording import listed, quoted
from function.crossplane.pipelines import Step, TypeReference, is_operation, parse_pipeline
from function.objects.kubernetes import annotations, meta
from function.objects.values import Object, dig, text_at
from function.workspace.documents import Found, Origin, read_objects

_ORDER = "the order is XR, COMPOSITION, FUNCTIONS"
_CROSSPLANE_GROUPS = ("apiextensions.crossplane.io/", "pkg.crossplane.io/", "ops.crossplane.io/")


class Installed(NamedTuple):
    """What a Function object says about how to run it."""

    package: str = ""
    annotations: Mapping[str, object] = {}
    resolved: str = ""
    """Where a cluster pulls the package from, after its ImageConfigs."""


def subjects_in(found: Sequence[Found], origin: Origin) -> list[Found]:
    """Return what may be an XR or a claim, or else the one Operation."""
    if len(found) == 1 and is_operation(found[0].value):
        return list(found)
    candidates = [each for each in found if not each.value["apiVersion"].startswith(_CROSSPLANE_GROUPS)]
    if not candidates:
        raise FunctionError(f"{origin}: expected an XR, found {_kinds(found)}{f'; {_ORDER}' if found else ''}")
    # Examples often bring their Namespace or a Secret.
    return [each for each in candidates if "." in each.value["apiVersion"]] or candidates


def compositions_in(found: Sequence[Found], path: Origin, *, follows_xr: bool = False) -> list[Found]:
    compositions = [each for each in found if each.value["kind"] == "Composition"]
    if not compositions:
        hint = f"; {_ORDER}" if found and follows_xr else ""
        raise FunctionError(f"{path}: expected a Composition, found {_kinds(found)}{hint}")
    for each in compositions:
        validate(TypeReference, dig(each.value, "spec", "compositeTypeRef"), f"{each.place}: spec.compositeTypeRef")
    return compositions


def steps_in(composition: Found) -> Sequence[Step]:
    with suppress(FunctionError):  # It is reported if an XR chooses this Composition.
        return parse_pipeline(composition.value, composition.place).steps
    return ()


def of_steps(definitions: Iterable[Object], *path: str) -> set[str]:
    """Return the text that each step of some Compositions has at a path, even if they are broken."""
    pipelines = (dig(each, "spec", "pipeline") for each in definitions)
    return {text_at(step, *path) for each in pipelines if isinstance(each, list) for step in each}


def load_functions(path: Path) -> dict[str, Installed]:
    found = read_objects(path)
    functions = functions_in(each.value for each in found)
    if found and not functions:
        raise FunctionError(f"{path}: expected Functions, found {_kinds(found)}; {_ORDER}")
    return functions


def functions_in(objects: Iterable[Object]) -> dict[str, Installed]:
    return {
        meta(each, "name"): _installed(each)
        for each in objects
        if each["kind"] == "Function" and each["apiVersion"].startswith("pkg.crossplane.io/")
    }


def _installed(function: Object) -> Installed:
    package = str(dig(function, "spec", "package") or "")
    is_current = dig(function, "status", "currentIdentifier") == package
    resolved = text_at(function, "status", "resolvedPackage") if is_current else ""
    return Installed(package, annotations(function), resolved)


def describe(objects: Iterable[Object]) -> str:
    return listed(f"{each['kind']} {quoted(meta(each, 'name'))}" for each in objects)


def _kinds(found: Sequence[Found]) -> str:
    return describe(each.value for each in found) or "an empty file"
