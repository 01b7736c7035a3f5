"""Which files are compiled, and with which options. kcl-lib reads neither kcl.mod's profile nor kcl.yaml itself."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml

from function.call.input import Config
from function.call.program import CompileOptions
from function.common import yamlio
from function.common.errors import FunctionError
from function.sources.disk import MANIFEST, Disk, RealPath, naming, read_text
from function.sources.kclmod.manifest import import_name, strings, typed
from function.sources.locations import safely_quoted

_SETTINGS_FILE = "kcl.yaml"
_SWITCHES = ("sort_keys", "show_hidden", "disable_none", "debug", "strict_range_check")
_WORDS = ("y", "n", "yes", "no", "on", "off")
_IN_PACKAGE = re.compile(r"\$\{(?:([\w.-]+):)?KCL_MOD\}/*(.*)", re.DOTALL)

Relative = tuple[RealPath, str]
"""A folder, and a path that was written relative to it."""


@dataclass(frozen=True)
class Layer:
    """What one of the profile, a settings file and the input says."""

    options: CompileOptions
    files: list[Relative] = field(default_factory=list)
    packages: dict[str, Relative] = field(default_factory=dict)


def read_profile(disk: Disk, root: RealPath, profile: dict[str, Any]) -> list[Layer]:
    with naming(MANIFEST):
        layers = [
            _read_settings(disk, entry, [root]) if entry.endswith(".yaml") else Layer(CompileOptions(), [(root, entry)])
            for entry in strings(profile, "entries")
        ]
        options = CompileOptions(
            *_arguments(strings(profile, "arguments"), f"{MANIFEST}: profile.arguments"),
            overrides=strings(profile, "overrides"),
            path_selectors=strings(profile, "selectors"),
            sort_keys=typed(profile, "sort_keys", bool),
            disable_none=typed(profile, "disable_none", bool),
        )
    return [*layers, Layer(options)]


def read_settings(disk: Disk, root: RealPath, names: list[str], folders: list[RealPath]) -> list[Layer]:
    """Read the named files, each from the first of the folders that has it, or else the package's kcl.yaml."""
    if not names and disk.find(root, _SETTINGS_FILE):
        return [_read_settings(disk, _SETTINGS_FILE, [root])]
    return [_read_settings(disk, name, folders) for name in names if name]


def merge(layers: list[Layer], config: Config) -> CompileOptions:
    """Combine the layers' options with the input's. Lists are joined, and a switch is on if any turns it on."""
    last = CompileOptions(
        *_arguments(config.arguments, "spec.config.arguments"),
        overrides=tuple(config.overrides),
        path_selectors=tuple(config.path_selectors),
        **{name: getattr(config, name) for name in _SWITCHES},
    )
    merged: dict[str, Any] = {}
    for name in (option.name for option in fields(CompileOptions)):
        values = [getattr(options, name) for options in (*(layer.options for layer in layers), last)]
        merged[name] = any(values) if name in _SWITCHES else sum(values, ())
    return CompileOptions(**merged)


def expand_entries(disk: Disk, entries: list[Relative], root: RealPath, packages: Mapping[str, RealPath]) -> list[Path]:
    files: list[Path] = []
    for start, entry in entries:
        with naming(f"entry {safely_quoted(entry)}"):
            name = entry.replace("${PWD}", ".")
            if match := _IN_PACKAGE.fullmatch(entry):
                if match[1] and import_name(match[1]) not in packages:
                    raise FunctionError(f"there is no dependency {match[1]}")
                start, name = packages[import_name(match[1])] if match[1] else root, match[2]
            for place in disk.match(start, name) or [disk.need(start, name)]:
                files += kcl_files(disk, place)
    return list(dict.fromkeys(files))


def kcl_files(disk: Disk, place: RealPath) -> list[Path]:
    """Return a `.k` file, or those of a folder as kcl-lib picks them."""
    if not place.path.is_dir():
        if place.path.suffix != ".k" or not place.path.is_file():
            raise FunctionError("not a .k file or a folder")
        return [place.path]
    names = (name for name in disk.names(place) if name.endswith(".k") and not name.endswith("_test.k"))
    files = [place.path / name for name in names if (place.path / name).is_file()]
    if not files:
        raise FunctionError("the folder has no .k files")
    return files


def _arguments(arguments: Iterable[str], place: str) -> tuple[tuple[tuple[str, str], ...], tuple[str, ...]]:
    """Return the names with their values, and the places of the arguments that lack either."""
    pairs, skipped = [], []
    for index, argument in enumerate(arguments):
        name, equals, value = argument.partition("=")
        if name and equals:
            pairs.append((name, value))
        elif argument:
            skipped.append(f"{place}[{index}]")
    return tuple(pairs), tuple(skipped)


def _read_settings(disk: Disk, name: str, folders: list[RealPath]) -> Layer:
    with naming(f"settings file {safely_quoted(name)}"):
        if Path(name).is_absolute():
            folders = [folder for folder in folders if folder.tree is None] or folders
        file = next(filter(None, (disk.find(folder, name) for folder in folders)), None)
        if file is None:
            raise FunctionError("no such file")
        text = read_text(file.path)
        config = typed(_parse_settings(text), "kcl_cli_configs", dict)
        values = typed(_parse_settings(_quote_words(text)), "kcl_options", list)
        switches = {switch: typed(config, switch, bool) for switch in _SWITCHES}
        options = CompileOptions(
            arguments=tuple(_option(entry, switches["sort_keys"]) for entry in values),
            skipped_arguments=(),
            overrides=strings(config, "overrides"),
            path_selectors=strings(config, "path_selector"),
            **switches,
        )
        maps = typed(config, "package_maps", dict)
        return Layer(
            options,
            [(file.parent, entry) for entry in strings(config, "file") + strings(config, "files")],
            {package: (file.parent, typed(maps, package, str)) for package in maps},
        )


def _parse_settings(text: str) -> dict[str, Any]:
    try:
        documents = yamlio.parse(text, "")
    except yamlio.YamlError as error:
        # An input can name any file as its settings, so the message must quote nothing from it.
        hint = "; indent with spaces, not tabs" if re.search(r"^ *\t", text, re.MULTILINE) else ""
        raise FunctionError(f"line {error.line}: invalid YAML{hint}") from None
    content = documents[0].value if documents else {}
    if not isinstance(content, dict):
        raise FunctionError("expected a map with kcl_cli_configs or kcl_options")
    return content


def _quote_words(text: str) -> str:
    """Quote `no`, `y` and the like, which are words to kcl-go and booleans in Kubernetes' YAML."""
    pieces: list[str] = []
    done = 0
    with suppress(yaml.YAMLError):  # JSON that is not also YAML, and has no bare words.
        for token in yaml.scan(text, yaml.CSafeLoader):
            if isinstance(token, yaml.ScalarToken) and token.plain and token.value.lower() in _WORDS:
                pieces += text[done : token.start_mark.index], f'"{token.value}"'
                done = token.end_mark.index
    return "".join(pieces) + text[done:]


def _option(entry: object, sort_keys: bool) -> tuple[str, str]:
    """Write a value as kcl-go does: a string as it is, and maps inside a list in sorted order."""
    if not isinstance(entry, dict) or not isinstance(entry.get("key"), str):
        raise FunctionError("each of kcl_options must have a key, which is a string, and a value")
    value = entry.get("value")
    if isinstance(value, str):
        return entry["key"], value
    return entry["key"], json.dumps(value, sort_keys=sort_keys or isinstance(value, list), ensure_ascii=False)
