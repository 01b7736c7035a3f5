"""The installed engines, and the one that an input asks for."""

import importlib.util
import os
import re
import sysconfig
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from function.common.errors import FunctionError
from function.like.quirks import Quirks


def installed(folders: Iterable[Path]) -> dict[str, Path | None]:
    """Return each version's folder: the default, which has none, then those given, then the user's own."""
    spec = importlib.util.find_spec("kcl_lib")
    if not spec or not spec.origin:
        raise FunctionError("kcl-lib is not installed")
    engines: dict[str, Path | None] = {_version(Path(spec.origin).parents[1]): None}
    for folder in folders:
        engines.setdefault(_version(folder), folder.absolute())
    with suppress(OSError):  # A pod's user may have no home.
        for folder in sorted(user_folder().glob("[0-9]*")):
            with suppress(FunctionError):  # One that is damaged counts as missing, so that it can be installed again.
                engines.setdefault(_version(folder), folder)
    return engines


def user_folder() -> Path:
    """Return where `engines install` puts them. An engine is built for one version of Python."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")  # noqa: PTH111 - never raises.
    return Path("/", data, "function-kcl/engines", sysconfig.get_config_var("SOABI"))


def choose(wanted: str, versions: Collection[str]) -> str:
    if not wanted:
        return next(iter(versions))
    if wanted in versions:
        return wanted
    matches = [version for version in versions if version.startswith(f"{wanted}.")]
    # The default comes first, and adding an engine for --like must not break the inputs that mean it.
    if len(matches) == 1 or next(iter(versions)) in matches:
        return matches[0]
    problem = (
        "matches several engines, so give more of the version"
        if matches
        else "is not installed (`function-kcl engines install VERSION` or --engine adds one)"
    )
    raise FunctionError(f"spec.engine: KCL {wanted[:40]!r} {problem}. Installed: {', '.join(versions)}")


def of_release(quirks: Quirks, versions: Collection[str]) -> str:
    if quirks.engine not in versions:
        raise FunctionError(
            f"function-kcl {quirks.release} runs KCL {quirks.engine}, which is not installed. Get it with "
            f"`function-kcl engines install {quirks.engine}`. Installed: {', '.join(versions)}"
        )
    return quirks.engine


def _version(folder: Path) -> str:
    names = [path.name for path in folder.glob("kcl_lib-*.dist-info")]
    if len(names) != 1 or not (folder / "kcl_lib").is_dir():
        raise FunctionError(
            f"{folder} does not hold exactly one KCL engine; make it with "
            "`pip install --no-deps --target DIR kcl-lib==VERSION` into an empty folder"
        )
    return re.sub(r"^kcl_lib-|\.dist-info$", "", names[0])
