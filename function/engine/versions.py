"""The installed engines, and the one that an input asks for."""

import importlib.util
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from function.common.errors import FunctionError


def installed(folders: Iterable[Path]) -> dict[str, Path | None]:
    """Return each version's folder. The first is the default, which has none."""
    spec = importlib.util.find_spec("kcl_lib")
    if not spec or not spec.origin:
        raise FunctionError("kcl-lib is not installed")
    engines: dict[str, Path | None] = {_version(Path(spec.origin).parents[1]): None}
    for folder in folders:
        engines.setdefault(_version(folder), folder.absolute())
    return engines


def choose(wanted: str, versions: Collection[str]) -> str:
    if not wanted:
        return next(iter(versions))
    if wanted in versions:
        return wanted
    matches = [version for version in versions if version.startswith(f"{wanted}.")]
    if len(matches) == 1:
        return matches[0]
    problem = (
        "matches several engines, so give more of the version" if matches else "is not installed (--engine adds one)"
    )
    raise FunctionError(f"spec.engine: KCL {wanted[:40]!r} {problem}. Installed: {', '.join(versions)}")


def _version(folder: Path) -> str:
    names = [path.name for path in folder.glob("kcl_lib-*.dist-info")]
    if len(names) != 1 or not (folder / "kcl_lib").is_dir():
        raise FunctionError(
            f"{folder} does not hold exactly one KCL engine; make it with "
            "`pip install --no-deps --target DIR kcl-lib==VERSION` into an empty folder"
        )
    return re.sub(r"^kcl_lib-|\.dist-info$", "", names[0])
