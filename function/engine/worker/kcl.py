"""The calls into kcl-lib."""

import contextlib
import glob
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kcl_lib import api

from function.engine import messages
from function.engine import protocol_pb2 as protocol
from function.engine.worker import probes
from function.engine.worker.analysis import refusal
from function.engine.worker.frontend import syntax

_MOST_TEXT = 2**20  # Of prints, and of diagnostics. The rest is cut.

_api = api.API(plugin_agent=0)  # As in function-kcl, programs have no plugins.
# Before 0.12 these had an underscore in their names.
_ExecProgram, _ParseProgram, _ParseFile = (
    getattr(api, f"{name}Args", None) or getattr(api, f"{name}_Args")
    for name in ("ExecProgram", "ParseProgram", "ParseFile")
)
_UNMATCHED_SELECTOR = re.compile(r"invalid path select operand .*, value not found")
_BLOCK_START = re.compile(r"[:-] \|\d?\+?$")


class Parsed(NamedTuple):
    files: list[str]
    root: str
    """Where imports start. It differs from the program's root when the entries are links."""
    packages: dict[str, list[syntax.Node]]
    """The modules of every package that the program imports. Empty if it has errors."""

    def route(self, package: str, build: protocol.Build) -> list[Path]:
        """Return the paths on the way to an imported package. A new file in any of them may change what it means."""
        first, *rest = package.split(".")
        external = [each.value for each in build.packages if each.name == first]
        start, parts = (external[0], rest) if external else (self.root, [first, *rest])
        return [Path(start, *parts[:count]) for count in range(len(parts) + 1)]

    def watch(self, build: protocol.Build) -> list[str]:
        """Return the files and folders whose change may change the program."""
        routes = (path for package in self.packages if package != syntax.MAIN for path in self.route(package, build))
        folders = map(str, (*(Path(file).parent for file in self.files), *routes))
        return sorted({build.root, *build.entries, *(each.value for each in build.packages), *self.files, *folders})


class ParseError(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def version() -> str:
    return str(_api.get_version().version)


def is_before(release: str) -> bool:
    mine, other = ([int(number) for number in re.findall(r"\d+", each)] for each in (version(), release))
    return mine < other


def entries(build: protocol.Build) -> list[str]:
    # The engine expands patterns, and takes one as it stands if it matches nothing or a folder cannot be listed.
    escaped = ((entry, glob.escape(entry)) for entry in build.entries)
    return [pattern if pattern != entry and glob.glob(pattern) else entry for entry, pattern in escaped]  # noqa: PTH207


def execute(build: protocol.Build, files: Sequence[str], code: Sequence[str] = (), plugin: int = 0) -> protocol.Result:
    """Compile and run. `code` stands in for the content of `files`, and `plugin` is the address of a callback.

    A result with neither output nor error must not be trusted: see `is_blank`.
    """
    arguments = _ExecProgram(
        work_dir=build.root,
        k_filename_list=files,
        k_code_list=code,
        external_pkgs=_packages(build),
        args=[api.Argument(name=option.name, value=option.value) for option in build.options],
        overrides=build.overrides,
        path_selector=build.path_selectors,
        sort_keys=build.sort_keys,
        show_hidden=build.show_hidden,
        disable_none=build.disable_none,
        # With both, the engine writes the overridden program back over its files.
        debug=int(build.debug and not build.overrides),
        strict_range_check=build.strict_range_check,
        compile_only=build.guarding == protocol.UNGUARDED,
    )
    try:
        ran = api.API(plugin_agent=plugin).exec_program(arguments)
    except MemoryError:
        raise
    except Exception as error:  # Compile errors raise; runtime errors only set err_message.
        text = str(error)[:_MOST_TEXT] or "the program does not compile"
        return protocol.Result(error=text, failure=protocol.Result.COMPILE)
    result = protocol.Result(output=ran.json_result.encode(), error=ran.err_message[:_MOST_TEXT])
    result.cut_short = not result.error and _is_cut_short(ran.json_result, ran.yaml_result)
    result.printed = probes.reveal(result, ran.log_message, build)[:_MOST_TEXT]
    if build.path_selectors and (unmatched := _UNMATCHED_SELECTOR.search(result.error)):
        result.error = unmatched[0]  # The engine blames the last line that ran, which may be the probe's.
    elif result.error:
        with contextlib.suppress(Exception):  # No place, or a file that is gone: then it is a crash.
            said = messages.placed(result.error)[0]
            if refusal.is_refusal(said, parse_file(str(said.file))):
                result.failure = protocol.Result.REFUSAL
    return result


def _is_cut_short(as_json: str, as_yaml: str) -> bool:
    """Return whether the JSON lacks a last newline. From 0.12.4 on, a stream's is made from YAML that has lost it."""
    if not as_json.rstrip("]}\n").endswith('"') or " |" not in as_yaml:
        return False
    last: Any = json.loads(as_json.rstrip("\n").rpartition("\n")[2])
    while isinstance(last, dict | list) and last:
        last = [*(last.values() if isinstance(last, dict) else last)][-1]
    lines = str(last).split("\n")
    header, *block = as_yaml.split("\n")[-len(lines) - 1 :]
    return bool(_BLOCK_START.search(header)) and [*map(str.lstrip, block)] == [*map(str.lstrip, lines)]


def is_blank(result: protocol.Result) -> bool:
    """Return whether there is neither output nor error, as after an empty list or a panic outside the evaluator."""
    return not result.output and not result.error


def parse(build: protocol.Build, *, only_files: bool = False) -> Parsed:
    try:
        parsed = _api.parse_program(_ParseProgram(paths=entries(build), external_pkgs=_packages(build)))
    except MemoryError:
        raise
    except Exception:
        return Parsed([], build.root, {})
    if only_files or parsed.errors or not parsed.ast_json:
        return Parsed(list(parsed.paths), build.root, {})
    tree = json.loads(parsed.ast_json, object_hook=syntax.unwrap)
    return Parsed(list(parsed.paths), tree["root"] or build.root, tree["pkgs"])


def parse_file(path: str) -> syntax.Node:
    module: syntax.Node = json.loads(_api.parse_file(_ParseFile(path=path)).ast_json, object_hook=syntax.unwrap)
    return module


def parse_text(path: str, text: str, unwrap: Callable[[syntax.Node], Any]) -> syntax.Node:
    parsed = _api.parse_file(_ParseFile(path=path, source=text or "\n"))
    if errors := [error for error in parsed.errors if "Syntax" in error.code or "Indentation" in error.code]:
        raise ParseError(errors[0].messages[0].pos.line)
    module: syntax.Node = json.loads(parsed.ast_json, object_hook=unwrap)
    return module


def _packages(build: protocol.Build) -> list[api.ExternalPkg]:
    return [api.ExternalPkg(pkg_name=package.name, pkg_path=package.value) for package in build.packages]
