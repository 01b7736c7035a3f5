"""`render --watch`, as users run it."""

import json
import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.files import XR, composition, kcl, write
from tests.programs import FUNCTION_KCL


@contextmanager
def watching(step, *flags, stdout=subprocess.DEVNULL):
    """Yield a function that waits for the next render, and returns its stderr."""
    command = [FUNCTION_KCL, "render", write("xr.yaml", XR), write("apis/c.yaml", composition(step)), "--watch", *flags]
    with subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True) as child:
        guard = threading.Timer(60, child.kill)
        guard.start()

        def said():
            lines = []
            while (line := child.stderr.readline()) and not line.startswith("Watching"):
                lines.append(line)
            return "".join(lines)

        try:
            yield said
            child.send_signal(signal.SIGINT)
            assert child.wait() == 130
        finally:
            guard.cancel()
            child.kill()


def save(files):
    """By renaming, as many editors do."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(".saving").write_text(text)
        Path(".saving").rename(name)


def prints(expression, imports=""):
    return f"{imports}\nprint({expression})\nitems = []\n"


def module(name, rest=""):
    return f"[package]\nname = {json.dumps(name)}\n{rest}"


def test_it_outlasts_errors_and_ignores_its_own_output(here):
    save({"kcl/main.k": prints('"first"')})
    with Path("kcl/out.yaml").open("w") as output, watching(kcl("./kcl"), stdout=output) as said:
        assert said() == "first\n"
        save({"kcl/main.k": prints('"second"')})
        assert said() == "second\n"
        Path("xr.yaml").unlink()
        assert said().startswith("Error: xr.yaml: cannot read it")
        write("xr.yaml", XR)
        assert said() == "second\n"


USES_LIB = prints("lib.x", "import lib")
LIB = {"lib/kcl.mod": module("lib"), "lib/main.k": 'x = "old"'}
APP = {"app/kcl.mod": module("app", '[dependencies]\nlib = {path = "../lib"}'), "app/main.k": USES_LIB}
NEW_LIB = {"lib/main.k": 'x = "new"'}
COMMON = {"deps": 'lib = {path = "./lib"}', **LIB}
EDITS = {  # The step, the flags, the files at first, what the first render says, and the edit.
    "a package of --dependencies": (kcl(USES_LIB), ["--dependencies=deps"], COMMON, "old", NEW_LIB),
    "the --dependencies file": (
        kcl(USES_LIB),
        ["--dependencies=deps"],
        LIB | NEW_LIB | {"deps": "lib = {"},
        "Error: --dependencies",
        {"deps": COMMON["deps"]},
    ),
    "a dependency of a --replace folder": (
        kcl("oci://127.0.0.1:1/app:1"),
        ["--replace=oci://127.0.0.1:1/app=app"],
        APP | LIB,
        "old",
        NEW_LIB,
    ),
    "a settings file": (
        kcl(prints('option("z")'), spec={"config": {"settings": ["s.yaml"]}}),
        [],
        {"s.yaml": "kcl_options: [{key: z, value: old}]"},
        "old",
        {"s.yaml": "kcl_options: [{key: z, value: new}]"},
    ),
    "an --allow-read file": (
        kcl(prints('file.read("d.txt")', "import file")),
        ["--allow-read=d.txt"],
        {"d.txt": "old"},
        "old",
        {"d.txt": "new"},
    ),
    "an entry outside the package": (
        kcl("./app"),
        [],
        {
            "app/kcl.mod": module("app", '[profile]\nentries = ["../s/s.k", "main.k"]'),
            "app/main.k": prints("_s"),
            "s/s.k": '_s = "old"',
        },
        "old",
        {"s/s.k": '_s = "new"'},
    ),
    "a module below the source": (
        kcl("./app/main.k"),
        [],
        {"app/main.k": prints("sub.x", "import .sub"), "app/sub/a.k": 'x = "old"'},
        "old",
        {"app/sub/a.k": 'x = "new"'},
    ),
    "a source that appears beside the Composition": (kcl("./app"), [], {}, "Error", {"apis/app/a.k": prints('"new"')}),
    "a dependency that is mended": (kcl("./app"), [], APP | NEW_LIB, "Error", {"lib/kcl.mod": module("lib")}),
}


@pytest.mark.parametrize(("step", "flags", "files", "first", "edit"), EDITS.values(), ids=EDITS)
def test_an_edit_takes_effect(here, step, flags, files, first, edit):
    save(files)
    with watching(step, *flags) as said:
        assert said().startswith(first)
        save(edit)
        assert said() == "new\n"
