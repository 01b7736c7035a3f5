"""Installs a release of kcl-lib from the user's own package index, and accepts only the files that `hashes/` lists."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.engine import versions

_HASHES = Path(__file__).with_name("hashes")


def available() -> list[str]:
    """Return the versions that can be installed, oldest first."""
    return sorted((file.stem for file in _HASHES.glob("*.txt")), key=lambda name: [*map(int, name.split("."))])


def install(wanted: str) -> tuple[str, bool]:
    """Install a version, or the newest of a series such as 0.13. Return it, and whether it was missing."""
    wanted, present = wanted.strip().removeprefix("v"), versions.installed([])
    # As in `spec.engine`, the default engine is the one that its own series means.
    candidates = (next(iter(present)), *reversed(available()), *present)
    version = next((each for each in candidates if f"{each}.".startswith(f"{wanted}.")), None)
    if not version or "." not in wanted:
        raise FunctionError(
            f"this release knows no KCL {quoted(wanted)}; it can install {', '.join(available())}. For another, run "
            "`pip install --no-deps --target DIR kcl-lib==VERSION`, and give --engine DIR"
        )
    if version in present:
        return version, False
    home = versions.user_folder()
    home.mkdir(parents=True, exist_ok=True)
    # Beside its place and then renamed, so that no command finds half an engine.
    with tempfile.TemporaryDirectory(prefix=".", dir=home) as temporary:
        target = Path(temporary, version)
        flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--require-hashes", f"--target={target}"]
        command = [*_installer(), *flags, f"--requirement={_HASHES / version}.txt"]
        if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode:
            raise FunctionError(f"KCL {version} was not installed; the installer's message is above")
        if version not in versions.installed([]):  # Another command may have been faster.
            shutil.rmtree(home / version, ignore_errors=True)
            target.rename(home / version)
    return version, True


def _installer() -> list[str]:
    """Return a command that installs from the user's own index. An environment that uv has made has no pip."""
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-I", "-m", "pip", "install"]
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", f"--python={sys.executable}"]
    if pip := shutil.which("pip3") or shutil.which("pip"):
        return [pip, f"--python={sys.executable}", "install"]
    raise FunctionError("installing an engine takes pip or uv, and neither is on PATH")
