"""The package `models`, as texts by path: all that a catalogue defines, or only what some programs name."""

import functools
import re
from collections.abc import Iterable, Iterator

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.models import builtin, crds, openapi, text
from function.models.names import package_of
from function.models.uses import Use
from function.objects.values import Object, dig
from function.schemas.catalogue import Catalogue, KindSchema
from function.schemas.openapi import schemas_of

Files = dict[str, str]

_ALWAYS = {
    "kcl.mod": builtin.MANIFEST,
    f"{builtin.META.replace('.', '/')}/object_meta.k": builtin.OBJECT_META,
    f"{builtin.META.replace('.', '/')}/owner_reference.k": builtin.OWNER_REFERENCE,
}
_MALFORMED = (AttributeError, KeyError, TypeError)


def all_files(catalogue: Catalogue) -> Files:
    return _files(catalogue, _kinds(catalogue, catalogue.group_kinds()), _definitions(catalogue))


def used_files(catalogue: Catalogue, uses: Iterable[Use]) -> Files:
    """Whatever is not defined is left out: see `defines`."""
    names: dict[str, set[str]] = {}
    for use in uses:
        names.setdefault(use.package, set()).add(use.name)
    group_kinds = [key for key in catalogue.group_kinds() if _may_be_named(*key, names)]
    kinds = [found for found in _kinds(catalogue, group_kinds) if names.keys() & _import_paths(_path(found))]
    definitions = [name for name in _definitions(catalogue) if _is_named(*openapi.split(name), names)]
    return _files(catalogue, kinds, definitions)


def defines(files: Files, use: Use) -> bool:
    return any(use.package in _import_paths(path) and f"\nschema {use.name}:" in files[path] for path in files)


def _import_paths(path: str) -> tuple[str, str]:
    """A program may import a folder, or one file."""
    module = path.removesuffix(".k").replace("/", ".")
    return module.rpartition(".")[0], module


def _is_named(package: str, name: str, names: dict[str, set[str]]) -> bool:
    return name in names.get(package, ()) or f"{package}.{name}" in names


def _may_be_named(group: str, kind: str, names: dict[str, set[str]]) -> bool:
    """Goes by names alone, since learning a CRD's versions means parsing it."""
    above = package_of(f"{group}/")
    for package in names:
        if package.startswith(above):
            version = package.removeprefix(above).partition(".")[0]
            nested = re.sub(r"[\W_]", "", group + version + kind).lower()
            if any(name == kind or name.lower().startswith(nested) for name in names[package]):
                return True
    return False


def _kinds(catalogue: Catalogue, group_kinds: Iterable[tuple[str, str]]) -> Iterator[KindSchema]:
    return (found for key in group_kinds for found in catalogue.versions(*key).values() if not found.from_openapi)


def _definitions(catalogue: Catalogue) -> dict[str, tuple[str, Object]]:
    """Return the place of each named schema of the OpenAPI documents, and all those of its document."""
    found: dict[str, tuple[str, Object]] = {}
    for place, document in catalogue.openapi_documents:
        schemas = schemas_of(document)
        for name in schemas:
            if dig(schemas[name], "properties"):
                found.setdefault(name, (place, schemas))
    return found


def _files(catalogue: Catalogue, kinds: Iterable[KindSchema], named: Iterable[str]) -> Files:
    files = _ALWAYS | {_path(found): _kind_text(found) for found in kinds}
    definitions = _definitions(catalogue)
    waiting, seen = list(named), set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        place, schemas = definitions[name]
        path = ".".join(filter(None, openapi.split(name))).replace(".", "/") + ".k"
        try:
            source, referred = openapi.definition_file(name, schemas)
        except _MALFORMED:
            raise FunctionError(f"{place}: {quoted(name)} is not an OpenAPI schema") from None
        if path.lower() not in files:  # A cluster's document repeats its CRDs, with less detail.
            files[path] = source
            waiting += referred
    return files


def _path(found: KindSchema) -> str:
    package = package_of(found.api_version)
    if not text.is_name(found.kind) or not all(package.split(".")):
        raise FunctionError(f"{found.place}: {quoted(f'{found.api_version} {found.kind}')} is no apiVersion and kind")
    return f"{package.replace('.', '/')}/{found.kind.lower()}.k"


@functools.lru_cache(maxsize=256)  # A project's function and each of its tests name the same kinds.
def _kind_text(found: KindSchema) -> str:
    subject = f"{found.place}: the CRD of {found.api_version} {found.kind}"
    if not found.schema:
        raise FunctionError(f"{subject} has no schema to make a model from; give it a schema.openAPIV3Schema")
    try:
        return crds.kind_file(found.api_version, found.kind, found.schema)
    except _MALFORMED:
        raise FunctionError(f"{subject} has a malformed openAPIV3Schema; `kubectl apply` would say where") from None
