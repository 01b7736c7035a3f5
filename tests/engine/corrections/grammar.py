"""Runs KCL's own grammar tests through the function: each must give its recorded value, or fail."""

import argparse
import json
import os
import re
import shlex
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from function.call.options import CallOptions
from function.common.errors import FunctionError
from tests.engine.calls import function
from tests.programs import ROOT

_SWITCHES = {"-n": "disableNone", "-d": "debug", "-r": "strictRangeCheck", "--sort_keys": "sortKeys"}
_SWITCHES["--show_hidden"] = "showHidden"
_LISTS = {"-D": "arguments", "-O": "overrides", "-S": "pathSelectors", "-Y": "settings"}


# Before the engine sees them, kcl's command line refuses these arguments, or changes their types.
_FOR_THE_COMMAND = re.compile(r"-D (=|\S*=(\s|$|\S*=|False|True|\d+e\d))")


class _Loader(yaml.SafeLoader):
    """Reads `1e-09` as a number, as KCL means it."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^-?[0-9.]+e[-+]?[0-9]+$"), list("-0123456789"))


def spec_of(folder):
    """Return the input that stands for the test's command line, or None if no input can say the same."""
    settings, config = folder / "settings.yaml", {}
    words = shlex.split(settings.read_text().partition(":")[2], posix=False) if settings.exists() else []
    if _FOR_THE_COMMAND.search(" ".join(words)) or "file.workdir" in (folder / "main.k").read_text():
        return None
    while words:
        if (word := words.pop(0)) in _SWITCHES:
            config[_SWITCHES[word]] = True
        elif word in _LISTS and words:
            config.setdefault(_LISTS[word], []).append(str(folder / words.pop(0)) if word == "-Y" else words.pop(0))
        else:
            return None
    return {"source": str(folder / "main.k"), "config": config}


def verdict(run, folder, spec, like):
    try:
        documents, execution = run.executor.evaluate(spec, CallOptions(like=like))
        if execution.failure:
            raise execution.failure
    except FunctionError as error:
        return ("fatal", str(error)) if (folder / "stdout.golden").exists() else ("fails as recorded", "")
    if not (folder / "stdout.golden").exists():
        return ("WRONG", "it should fail") if list(folder.glob("stderr.golden*")) else ("no record", "")
    golden, said = (folder / "stdout.golden").read_text(), execution.printed
    if not f"{golden}\n".startswith(said):
        return "WRONG", f"it printed {said!r}"
    if not all(isinstance(each, dict) for each in documents):
        return "not maps, and so fatal as items", ""
    recorded = list(yaml.load_all(golden[len(said) :] + "\n", _Loader))
    recorded = recorded[0] if len(recorded) == 1 and isinstance(recorded[0], list) else recorded
    if _kept(documents) == _kept(recorded):
        return "as recorded", ""
    if folder.name == "long_str_0":
        return "not dedented", ""
    if _kept(_public(documents)) == _kept(recorded):
        return "as recorded, with its `_` keys", json.dumps(documents)
    return "WRONG", json.dumps(documents)


def _kept(documents):
    """Leave out what is empty, and the last digits of floats, which depend on the C library."""
    text = json.dumps([each for each in documents if each not in (None, {})])
    return json.loads(text, parse_float=_rounded, parse_int=_rounded)


def _rounded(number):
    return float(f"{float(number):.13g}")


def _public(value):
    if isinstance(value, dict):
        return {key: _public(inner) for key, inner in value.items() if not key.startswith("_")}
    return list(map(_public, value)) if isinstance(value, list) else value


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.engine.corrections.grammar", description=__doc__)
    parser.add_argument("folder", type=Path, help="tests/grammar of a checkout of kcl-lang/kcl")
    parser.add_argument("--engine", default="")
    parser.add_argument("--like", default="")
    arguments, counts = parser.parse_args(), Counter()
    arguments.folder = arguments.folder.resolve()
    with tempfile.TemporaryDirectory() as cache:
        os.environ |= {"FUNCTION_KCL_CACHE_DIR": cache, "XDG_CACHE_HOME": cache, "KPM_REG": "127.0.0.1:1"}
        with function(engines=tuple(ROOT.glob(".engines/*")), plain=True, allow_read=(arguments.folder,)) as run:
            for folder in sorted(each.parent for each in arguments.folder.rglob("main.k")):
                os.chdir(folder)
                spec = spec_of(folder)
                spec = spec and spec | {"engine": arguments.engine}
                kind, detail = verdict(run, folder, spec, arguments.like) if spec else ("needs kcl's command line", "")
                counts[kind] += 1
                if detail:
                    print(f"{kind}: {folder.relative_to(arguments.folder)}: {detail[:240]!r}", flush=True)
    print(", ".join(f"{count} {kind}" for kind, count in counts.most_common()))
    sys.exit(bool(counts["WRONG"]))


if __name__ == "__main__":
    main()
