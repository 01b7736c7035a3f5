"""`engine-fault`: under `--like`, the answer is function-kcl's, and a fault of KCL makes that a wrong one."""

from collections.abc import Iterator
from dataclasses import replace

from function.checking.findings import CheckRule, Finding
from function.checking.history import History
from function.checking.xr_history import XrHistory
from function.workspace.diagnostics import engine_faults


def find(_: History, xr: XrHistory) -> Iterator[Finding]:
    for found in engine_faults(step.outcome for step in xr.reconcile.steps):
        yield [replace(found, severity="error", xr_path=xr.path, cause=f"{xr.pipeline.name} {found.location}")]


RULE = CheckRule("engine-fault", find)
