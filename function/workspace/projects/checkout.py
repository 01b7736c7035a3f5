"""What is on disk of models: where a KCL package looks for them, which it names, and which have been written."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.models import builtin, origins, tree
from function.models.uses import ModelUse, imports_in, uses_in
from function.objects.values import text_at
from function.sources.kclmod.manifest import import_name, parse_toml, typed


@dataclass
class Needs:
    """What some programs need of a package of models. The paths are from its top."""

    uses: dict[ModelUse, Path] = field(default_factory=dict)
    """With the file that names each."""
    imports: set[str] = field(default_factory=set)


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def read(file: Path) -> str:
    """Return a file's text with plain line ends, as git may have changed them."""
    return file.read_text(errors="replace").removeprefix("\ufeff")


def written_by_us(models: Path) -> bool:
    return (file := models / builtin.OBJECT_META_FILE).is_file() and origins.is_ours(read(file))


def package_of(source: Path) -> Path:
    """Return the folder below which a program can import: that of its kcl.mod, or with none, its own."""
    folder = source.resolve() if source.is_dir() else source.resolve().parent
    return next((each for each in (folder, *folder.parents) if (each / "kcl.mod").is_file()), folder)


def local_dependencies(folder: Path) -> Iterator[tuple[str, Path]]:
    with suppress(FunctionError):  # Running the package will say what is wrong with its kcl.mod.
        for key, entry in typed(parse_toml(yamlio.read_text(folder / "kcl.mod")), "dependencies", dict).items():
            if (path := text_at(entry, "path")) and "\0" not in path:
                yield import_name(key), real(folder / path)


def kcl_files(package: Path, models: Iterable[Path]) -> Iterator[Path]:
    """Yield a package's files but for the models. It follows links, as KCL does: projects share code that way."""
    seen = set(models)
    for folder, folders, files in os.walk(package, followlinks=True):
        seen.add(real(Path(folder)))
        folders[:] = sorted(name for name in folders if name[0] != "." and real(Path(folder, name)) not in seen)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(files) if name.endswith(".k")))


def needs_of(files: Iterable[Path], names: Iterable[str]) -> Needs:
    """Return what files need of the models, which they may import by any of `names`."""
    needs = Needs()
    for file in files:
        source = read(file)
        for name in names:
            needs.uses |= dict.fromkeys(uses_in(source, name), file)
            needs.imports |= {
                path.removeprefix(f"{name}.") for path in imports_in(source) if path.startswith(f"{name}.")
            }
    return needs


def written(models: Path, imports: Iterable[str]) -> tree.Files:
    """Return the files that these imports reach. A provider's other packages hold thousands more."""
    files: tree.Files = {}
    waiting, seen = list(imports), set()
    while waiting:
        if (path := waiting.pop()) in seen:
            continue
        seen.add(path)
        start = models.joinpath(*path.split("."))
        for file in filter(Path.is_file, [*sorted(start.glob("*.k")), Path(f"{start}.k")]):
            name = file.relative_to(models).as_posix()
            files[name] = read(file)
            waiting += (_absolute(each, name) for each in imports_in(files[name]))
    return files


def _absolute(path: str, importer: str) -> str:
    rest = path.lstrip(".")
    above = importer.split("/")[: len(rest) - len(path)]
    return ".".join([*above, re.sub(r"^models\.", "", rest)])
