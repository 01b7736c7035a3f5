"""The package `models`, as texts by path: all that a catalogue defines, or only what some programs name."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.models import builtin, crds, kubernetes, openapi, text
from function.models.names import package_of
from function.models.uses import ModelUse
from function.objects.kubernetes import GroupKind
from function.objects.values import Object, dig
from function.schemas.catalogue import Catalogue, KindSchema, Placed
from function.schemas.openapi import schemas_of

Files = dict[str, str]
Mark = Callable[[str, str], str]
"""Takes a model and the place of its schema, and gives the text to write."""
_Definitions = dict[str, tuple[str, Object]]

_ALWAYS = {
    "kcl.mod": builtin.MANIFEST,
    builtin.OBJECT_META_FILE: builtin.OBJECT_META,
    f"{builtin.META_FOLDER}/owner_reference.k": builtin.OWNER_REFERENCE,
}
_MALFORMED = (AttributeError, KeyError, TypeError)


def _as_it_is(source: str, _place: str) -> str:
    return source


def all_files(catalogue: Catalogue, built_in: str | None = None, mark: Mark = _as_it_is) -> Files:
    """Return every model, with the usual kinds of the Kubernetes version `built_in`. The empty one is the newest."""
    definitions = _definitions(catalogue.openapi_documents)
    bundled = {} if built_in is None else _definitions([kubernetes.document(built_in)])
    names = [*filter(kubernetes.is_usual, bundled), *definitions]
    return _files(_kinds(catalogue, catalogue.group_kinds()), names, bundled | definitions, mark)


def used_files(catalogue: Catalogue, uses: Iterable[ModelUse], built_in: str | None = None) -> Files:
    """Return the models that programs name. What is not defined is left out: see `defines`."""
    names: dict[str, set[str]] = {}
    for use in uses:
        names.setdefault(use.package, set()).add(use.name)
    group_kinds = [key for key in catalogue.group_kinds() if _may_be_named(*key, names)]
    kinds = [found for found in _kinds(catalogue, group_kinds) if names.keys() & _import_paths(_path(found))]
    definitions = _definitions(catalogue.openapi_documents)
    if built_in is not None and any(package.startswith(kubernetes.PACKAGE) for package in names):
        definitions = _definitions([kubernetes.document(built_in)]) | definitions
    return _files(kinds, [name for name in definitions if _is_named(*openapi.split(name), names)], definitions)


def defines(files: Files, use: ModelUse) -> bool:
    return bool(named(files, [use]))


def named(files: Files, uses: Iterable[ModelUse]) -> Files:
    """Return the files that define any of these."""
    patterns: dict[str, set[str]] = {}
    for use in uses:
        patterns.setdefault(use.package, set()).add(rf"^schema \$?{use.name}\b")
    return {
        path: source
        for path, source in files.items()
        if any(re.search(each, source, re.M) for package in _import_paths(path) for each in patterns.get(package, ()))
    }


def is_model_of(kinds: Iterable[GroupKind], path: str) -> bool:
    """Return whether a file is a model, in any version, of one of these kinds."""
    package, module = _import_paths(path)
    above, name = f"{package.rpartition('.')[0]}.", module.rpartition(".")[2]
    return any(kind.lower() == name and package_of(f"{group}/") == above for group, kind in kinds)


def _import_paths(path: str) -> tuple[str, str]:
    """Return the two names by which a program may import a file: its folder's and its own."""
    module = path.removesuffix(".k").replace("/", ".")
    return module.rpartition(".")[0], module


def _is_named(package: str, name: str, names: dict[str, set[str]]) -> bool:
    return name in names.get(package, ()) or f"{package}.{name}" in names


def _may_be_named(group: str, kind: str, names: dict[str, set[str]]) -> bool:
    """Whether programs may name a kind. This goes by names alone, as learning a CRD's versions means parsing it."""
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


def _definitions(documents: Iterable[Placed]) -> _Definitions:
    """Return the place of each named schema of the OpenAPI documents, and all those of its document."""
    found: _Definitions = {}
    for place, document in documents:
        schemas = schemas_of(document)
        for name in schemas:
            if dig(schemas[name], "properties"):
                found.setdefault(name, (place, schemas))
    return found


def _files(
    kinds: Iterable[KindSchema], names: Iterable[str], definitions: _Definitions, mark: Mark = _as_it_is
) -> Files:
    files = _ALWAYS | {_path(found): mark(_kind_text(found), found.place) for found in kinds}
    waiting, seen = list(names), set()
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
            files[path] = mark(source, place)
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
