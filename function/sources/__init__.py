"""Turns an input's source and dependencies into folders on disk."""

import hashlib
import os
import tempfile
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from function.errors import FunctionError
from function.program import INLINE_FILE, CompileOptions, Program
from function.sources.settings import SourceSettings

if TYPE_CHECKING:
    from function.input import KCLInput


class Sources:
    def __init__(self, settings: SourceSettings) -> None:
        self.cache_dir = (settings.cache_dir or Path(tempfile.gettempdir(), f"function-kcl-{os.getuid()}")).resolve()
        self.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)

    def program(self, input: "KCLInput", credentials: Mapping[str, bytes] | None, deadline: float) -> Program:
        spec, config = input.spec, input.spec.config
        options = CompileOptions(
            arguments=tuple(argument.partition("=")[::2] for argument in config.arguments),
            overrides=tuple(config.overrides),
            path_selectors=tuple(config.path_selectors),
            sort_keys=config.sort_keys,
            show_hidden=config.show_hidden,
            disable_none=config.disable_none,
            debug=config.debug,
            strict_range_check=config.strict_range_check,
        )
        packages = _path_dependencies(f"[dependencies]\n{spec.dependencies}", Path.cwd())
        if not spec.source.startswith(("/", ".")):
            root = self._inline({"kcl.mod": "", **spec.files, INLINE_FILE: spec.source})
            cwd = root if spec.files else Path.cwd()
            return Program(root, (root / INLINE_FILE,), cwd, tuple(packages.items()), options, (root,))
        source = Path(spec.source).resolve()
        if not source.exists():
            raise FunctionError(f"source {spec.source} does not exist")
        folder = source if source.is_dir() else source.parent
        root = next((above for above in (folder, *folder.parents) if (above / "kcl.mod").is_file()), folder)
        if (root / "kcl.mod").is_file():
            packages = _path_dependencies((root / "kcl.mod").read_text(), root) | packages
        files = [file for file in sorted(source.glob("*.k")) if not file.name.endswith("_test.k")]
        return Program(root, tuple(files or [source]), Path.cwd(), tuple(packages.items()), options)

    def _inline(self, files: dict[str, str]) -> Path:
        root = self.cache_dir / hashlib.sha256(repr(files).encode()).hexdigest()
        if not root.exists():
            staging = Path(tempfile.mkdtemp(dir=self.cache_dir))
            for name, text in files.items():
                if not (staging / name).resolve().is_relative_to(staging):
                    raise FunctionError(f"spec.files: {name} leaves the program's folder")
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).write_text(text)
            try:
                staging.rename(root)
            except OSError:
                if not root.exists():
                    raise
        return root

    def stats(self) -> dict[str, float]:
        return {}

    def close(self) -> None:
        pass


def _path_dependencies(manifest: str, base: Path) -> dict[str, Path]:
    packages = {}
    for name, entry in tomllib.loads(manifest).get("dependencies", {}).items():
        if "path" not in entry:
            raise FunctionError(f"dependency {name}: only path dependencies are supported")
        folder = packages[name.replace("-", "_")] = (base / entry["path"]).resolve()
        if (folder / "kcl.mod").is_file():
            packages |= _path_dependencies((folder / "kcl.mod").read_text(), folder)
    return packages
