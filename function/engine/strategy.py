"""Runs a program as quickly as is safe. Each shortcut is a layer, which calls the next, round one plain run.

    pruned → rewritten → analysed → masked → cached → parked → plain

The plain run is the reference. A layer that cannot be sure of giving the same answer hands the task on unchanged.
"""

import contextlib
from dataclasses import dataclass, replace
from typing import NamedTuple

from function.common.errors import FunctionError, TransientError
from function.common.units import format_size
from function.engine import diagnostics
from function.engine import protocol_pb2 as protocol
from function.engine.execution import Execution, Mode
from function.engine.options import arguments
from function.engine.options.masks import Masks
from function.engine.options.reads import EVERYTHING, Reads
from function.engine.output import Output, parse
from function.engine.processes import capacity
from function.engine.processes.jobs import Jobs, NotParkedError
from function.engine.programs.analysis import Analysis
from function.engine.programs.cache import ProgramCache
from function.engine.result_cache import ResultCache

FIRST_CALL = "this is the program's first call"

_MEMORY_FOR_A_BYTE = 64  # To compile a provider's models, with a margin.


@dataclass(frozen=True)
class Task:
    jobs: Jobs
    source: arguments.OptionSource
    programs: ProgramCache
    results: ResultCache

    @property
    def is_plain(self) -> bool:
        return self.jobs.pool.settings.plain or self.jobs.options.plain


class _Attempt(NamedTuple):
    result: protocol.Result | FunctionError
    """An error is a limit that the process passed, or its death."""
    mode: Mode
    reason: str


def execute(task: Task) -> Execution:
    try:
        return _pruned(task)
    except FunctionError as error:
        return Execution(failure=error)


def _pruned(task: Task) -> Execution:
    """Compile only what the program can reach of its dependencies."""
    jobs = task.jobs if task.is_plain else task.programs.pruned(task.jobs)
    if not (pruning := jobs.pruning):
        return _rewritten(task)
    execution = _rewritten(replace(task, jobs=jobs))
    if execution.failure and execution.failure.kind == "compile":
        pruning.compile_error = pruning.compile_error or _whole_compile_error(task, pruning.whole_size, execution)
        pruning.is_faulty = not pruning.compile_error
        execution = replace(execution, failure=pruning.compile_error)
    is_outdated = execution.mode != "cached" and not pruning.holds()  # An edit since may name what is gone.
    return _rewritten(task) if pruning.is_faulty or is_outdated else execution


def _whole_compile_error(task: Task, size: int, pruned: Execution) -> FunctionError | None:
    """Return the error with the dependencies whole. If they do not fit the limits, the pruned ones' error stands."""
    if size * _MEMORY_FOR_A_BYTE <= min(task.jobs.pool.settings.memory_limit, (capacity.memory() or 2**63) // 2):
        with contextlib.suppress(FunctionError):
            whole = replace(task, jobs=task.programs.rewritten(task.jobs))
            if isinstance(result := _plain(whole, "").result, protocol.Result):
                return diagnostics.failure(result, task.jobs.program) if result.failure == result.COMPILE else None
    return pruned.failure


def _rewritten(task: Task) -> Execution:
    """Run the program's text with the engine's faults corrected, and its reads of the machine guarded."""
    task = replace(task, jobs=task.programs.rewritten(task.jobs))
    analysis = _analysed(task)
    return _finished(task, _plain(task, analysis)) if isinstance(analysis, str) else _masked(task, analysis)


def _analysed(task: Task) -> Analysis | str:
    """Return what the layers below need to know, or why there is only the plain run."""
    if task.is_plain or not task.jobs.pool.settings.forks:
        return "--plain is set" if task.is_plain else "forking is unsafe on this platform"
    if not (analysis := task.programs.known_analysis(task.jobs)):
        if task.programs.is_first_call(task.jobs):
            return FIRST_CALL
        analysis = task.programs.analysis(task.jobs)
    return (analysis.outline.obstacle or analysis) if analysis else "its files are still changing"


def _masked(task: Task, analysis: Analysis) -> Execution:
    """Hide the XR's resourceVersion from a program that only copies it, so that a new one is no miss in the cache."""
    if analysis.outline.only_copies_bookkeeping:
        masks = Masks(task.source)
        execution = _cached(replace(task, source=arguments.remembering(masks.options)), analysis)
        if execution.output:
            return replace(execution, output=masks.restore(execution.output))
        if isinstance(execution.failure, TransientError):  # Any other may be due to a mask, or quote one.
            return execution
    return _cached(task, analysis)


def _cached(task: Task, analysis: Analysis) -> Execution:
    """Repeat the output of a pure program while what it reads is unchanged."""
    jobs, outline, given = task.jobs, analysis.outline, _split(task, analysis)
    key = None if outline.impurity else (analysis.token, given.digest())
    if key and (output := task.results.get(key)):
        jobs.pool.count("hits")
        return Execution(output, None, output.printed, "cached", "the program and what it reads are unchanged")
    jobs.pool.count("misses")
    run = _parked(task, analysis, given)
    if not (execution := _finished(task, run)).output:
        return execution
    read_no_more = run.mode == "parked" or _reads_held(analysis, run)
    output = replace(execution.output, partial=read_no_more and outline.reads_need_items and not outline.items_last)
    if key and (run.mode == "parked" or (read_no_more and analysis.holds())):
        task.results.put(key, output)
    return replace(execution, output=output)


def _parked(task: Task, analysis: Analysis, given: arguments.Split) -> _Attempt:
    """Run in a process that waits for the program, with only the options that it can read."""
    impurity = analysis.outline.impurity
    reason = f"{impurity} is never cached" if impurity else "no result is cached"
    try:
        if is_small := analysis.is_small:
            run = _Attempt(task.jobs.run_small(analysis, _whole(task, analysis.reads)), "parked", reason)
        else:
            run = _Attempt(task.jobs.run_parked(analysis, given), "parked", reason)
    except NotParkedError as obstacle:
        return _plain(task, str(obstacle))
    except FunctionError as error:
        return _Attempt(error, "parked", reason)
    if is_small and not analysis.holds():  # What was compiled may read more than it was given.
        return _plain(task, "its files changed while it was compiled")
    if _reads_held(analysis, run):
        return run
    return _plain(task, "`items` is not a list, so the other variables count as output")


def _plain(task: Task, reason: str) -> _Attempt:
    """Compile and run with every option whole, as function-kcl does."""
    options = _whole(task, EVERYTHING)
    try:
        return _Attempt(task.jobs.do(protocol.Job.RUN, options).result, "plain", reason)
    except FunctionError as error:
        return _Attempt(error, "plain", reason)


def _whole(task: Task, reads: Reads) -> arguments.Pairs:
    return arguments.whole(task.jobs.program, task.source(reads), task.jobs.variables.visible)


def _split(task: Task, analysis: Analysis) -> arguments.Split:
    return arguments.split(task.jobs.program, task.source(analysis.reads), task.jobs.variables.visible, analysis.reads)


def _reads_held(analysis: Analysis, run: _Attempt) -> bool:
    """Return whether nothing but the analysis's reads can have reached the output."""
    result = run.result
    if isinstance(result, FunctionError) or result.error or not analysis.outline.reads_need_items:
        return True
    documents = [{"items": []}] if result.output.startswith(b'{"items": [') else parse(result.output)
    return len(documents) == 1 and isinstance(documents[0], dict) and isinstance(documents[0].get("items"), list)


def _finished(task: Task, run: _Attempt) -> Execution:
    result, program = run.result, task.jobs.program
    if isinstance(result, FunctionError):
        return Execution(None, result, "", run.mode, run.reason)
    facts = task.jobs.rewriting.facts if task.jobs.rewriting else protocol.Rewritten()
    if failure := _failure(task, result, facts.unchecked):
        return Execution(None, failure, result.printed, run.mode, run.reason)
    has_hidden_keys = result.revealed and not program.options.show_hidden and b'"_' in result.output
    output = Output(
        result.output,
        result.printed,
        result.assigns_items,
        result.cut_short,
        private=facts.private if has_hidden_keys else None,
        corrections=task.jobs.corrections(),
    )
    return Execution(output, None, result.printed, run.mode, run.reason)


def _failure(task: Task, result: protocol.Result, unchecked: str) -> FunctionError | None:
    if result.error:
        return diagnostics.failure(result, task.jobs.program, _backtrace(task, result))
    if result.oversize:
        limit = format_size(task.jobs.pool.settings.max_output_size)
        message = f"the program's output is larger than the limit of {limit} (--max-output-size)"
        return FunctionError(message, kind="limit")
    if unchecked and task.jobs.program.corrected:
        return TransientError(f"the program could not be checked for KCL's known faults: {unchecked}")
    return None


def _backtrace(task: Task, failed: protocol.Result) -> str:
    """Run again in debug mode, if only that can tell which of the user's lines led to the error."""
    program = task.jobs.program
    if program.options.debug or not diagnostics.only_names_dependencies(failed, program):
        return ""
    task = replace(
        task, jobs=replace(task.jobs, program=replace(program, options=replace(program.options, debug=True)))
    )
    with contextlib.suppress(FunctionError):
        analysis = _analysed(task)
        run = _plain(task, analysis) if isinstance(analysis, str) else _parked(task, analysis, _split(task, analysis))
        return "" if isinstance(run.result, FunctionError) else run.result.error
    return ""
