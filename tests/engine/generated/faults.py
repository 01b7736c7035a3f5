"""Shows that the generator can fail: each fault is planted in a copy of the source, and must be found."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.programs import ROOT

MOST_CASES = 4000
# By name: the file under function/, the text in it, the faulty text, and the family that should notice.
FAULTS = {
    "read analysis: scoping is lexical": (
        "engine/worker/analysis/flow.py",
        "if self.bindings.has_closures or not bound:",
        "if self.bindings.has_closures:",
        "handoffs",
    ),
    "read analysis: a closure's variable never hides a parameter": (
        "engine/worker/analysis/flow.py",
        "if self.bindings.has_closures or not bound:",
        "if not bound:",
        "handoffs",
    ),
    "read analysis: str() looks at the top only": (
        "engine/worker/analysis/flow.py",
        '_SHALLOW_BUILTINS = ("bool",',
        '_SHALLOW_BUILTINS = ("str", "bool",',
        "operations",
    ),
    "result cache: the key misses a change of equal length": (
        "engine/options/arguments.py",
        "repr(self.fixed).encode() + self.fields",
        "repr((self.fixed, len(self.fields))).encode()",
        "churn",
    ),
    "result cache: reading a file is pure": (
        "engine/worker/analysis/purity.py",
        '"file": "",',
        '"file": "exists glob read size",',
        "scopes",
    ),
    "result cache: an edit of equal size is no edit": (
        "common/changes.py",
        "status.st_ctime_ns, status.st_mtime_ns, status.st_size",
        "1, 1, status.st_size",
        "scopes",
    ),
    "masks: a copy's bookkeeping is never looked at": (
        "engine/worker/analysis/masking.py",
        " or covering(found.escaped):",
        ":",
        "copies",
    ),
    "response cache: observed resources do not count": (
        "compose/state.py",
        'partial(consulted.add, "resources")',
        "lambda: None",
        "churn",
    ),
    "parked fork: its early exit keeps None": (
        "engine/worker/parking.py",
        "{build.sort_keys}, {build.disable_none}",
        "{build.sort_keys}, False",
        "operations",
    ),
    "parked fork: its output is unquoted in part": (
        "engine/processes/jobs.py",
        "json.loads(quoted)[0].encode()",
        r"""quoted[2:-2].replace(b'\\"', b'"')""",
        "operations",
    ),
    "small program: the last call's options stay": (
        "engine/worker/running.py",
        "build.options.extend(job.build.options)",
        "build.options.extend(vars(repeat).setdefault('kept', job.build.options))",
        "churn",
    ),
    "plain run: keys that start with _ are not put back": (
        "engine/worker/probes.py",
        'elif key.startswith("_"):',
        "elif False:",
        "churn",
    ),
    "pruning: lines move": (
        "engine/pruning/reach.py",
        r"""b"\n" * self._texts[file].count(b"\n", end, block.start)""",
        'b""',
        "libraries",
    ),
    "pruning: statements go too": (
        "engine/pruning/reach.py",
        "elif block.kind == STATEMENT:",
        'elif block.kind == STATEMENT and not file.read().startswith(b"print", block.start):',
        "libraries",
    ),
}


def is_found(name):
    file, right, wrong, family = FAULTS[name]
    with tempfile.TemporaryDirectory() as copy:
        for folder in ("function", "tests"):
            shutil.copytree(ROOT / folder, Path(copy, folder))
        source = Path(copy, "function", file)
        assert source.read_text().count(right) == 1, f"{file} no longer holds {right!r} once"
        source.write_text(source.read_text().replace(right, wrong))
        # A wrong analysis shows at once or not at all, and a stale answer only after others.
        calls = "2" if name.startswith(("read analysis", "parked", "pruning")) else "10"
        flags = ["--stop", "--family", family, "--cases", str(MOST_CASES), "--calls", calls]
        run = [sys.executable, "-m", "tests.engine.generated", *flags]
        output = subprocess.run(run, cwd=copy, stdout=subprocess.PIPE, text=True).stdout
    found = "DISAGREEMENT" in output
    print(f"{'found' if found else 'MISSED'}: {name} ({output.splitlines()[-1]})", flush=True)
    return found


if __name__ == "__main__":
    results = [is_found(name) for start in sys.argv[1:] or [""] for name in FAULTS if name.startswith(start)]
    sys.exit(not all(results))
