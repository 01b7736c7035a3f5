"""Chooses the way a call goes: a cached result, a parked program, or the plain run, which is the reference."""

import contextlib
from dataclasses import dataclass, replace

from function.common.errors import FunctionError, TransientError
from function.common.units import format_size
from function.engine import diagnostics
from function.engine import protocol_pb2 as protocol
from function.engine.options import arguments
from function.engine.options.masks import Masks
from function.engine.options.reads import EVERYTHING
from function.engine.output import Output, parse
from function.engine.processes import capacity
from function.engine.processes.jobs import Jobs, NotParkedError
from function.engine.programs.analyses import Analysis
from function.engine.programs.knowledge import Knowledge
from function.engine.programs.prunings import Pruning
from function.engine.results import Results
from function.settings.engine import EngineSettings

_MEMORY_FOR_A_BYTE = 64  # To compile a provider's models, with a margin.


class _MisprunedError(Exception):
    """The program compiles only with its dependencies whole."""


@dataclass(frozen=True)
class Shared:
    settings: EngineSettings
    known: Knowledge
    results: Results


class Run:
    FIRST = "this is the program's first call"

    def __init__(self, shared: Shared, jobs: Jobs, source: arguments.OptionSource, *, is_masked: bool = False) -> None:
        self._shared, self._jobs, self._source, self._is_masked = shared, jobs, source, is_masked
        self._settings, self._known, self._call, self._program = shared.settings, shared.known, jobs.call, jobs.program
        self._is_plain = self._settings.plain or self._call.plain

    def output(self) -> Output:
        if not self._is_plain and (pruned := self._known.pruned(self._jobs)).pruning:
            with contextlib.suppress(_MisprunedError):
                output = Run(self._shared, self._known.rewritten(pruned), self._source)._output()
                if self._call.way == "cached" or pruned.pruning.holds():  # An edit since may name what is gone.
                    return output
        return Run(self._shared, self._known.rewritten(self._jobs), self._source)._output()

    def _output(self) -> Output:
        if analysis := self._analysis():
            return self._masked(analysis) or self._cached_or_run(analysis)
        return self._finish(self._run_plain())

    def _analysis(self) -> Analysis | None:
        """Return the analysis, or say in the call why there is only the plain run."""
        if self._is_plain or not self._settings.forks:
            self._call.why = "--plain is set" if self._is_plain else "forking is unsafe on this platform"
            return None
        if not (analysis := self._known.has_analysis(self._jobs)):
            if not self._settings.eager and self._known.is_first_call(self._jobs):
                self._call.why = self.FIRST
                return None
            analysis = self._known.analysis(self._jobs)
        self._call.why = analysis.outline.obstacle if analysis else "its files are still changing"
        return None if self._call.why else analysis

    def _masked(self, analysis: Analysis) -> Output | None:
        """Return None also for a failure, which may be due to a stand-in, or quote one."""
        if not analysis.outline.only_copies_bookkeeping or self._is_masked:
            return None
        masks, call = Masks(self._source), replace(self._call, on_print=None)
        run = Run(self._shared, replace(self._jobs, call=call), arguments.remembering(masks.options), is_masked=True)
        try:
            output = run._cached_or_run(analysis)
        except TransientError:
            raise
        except FunctionError:
            return None
        finally:
            self._call.way, self._call.why = call.way, call.why
        self._call.printed(output.printed)
        return masks.restore(output)

    def _cached_or_run(self, analysis: Analysis) -> Output:
        call, outline = self._call, analysis.outline
        given = self._split(analysis)
        key = None if outline.impurity else (analysis.token, given.digest())
        if key and (cached := self._shared.results.get(key)):
            self._jobs.pool.count("hits")
            call.way, call.why = "cached", "the program and what it reads are unchanged"
            call.printed(cached.printed)
            return cached
        self._jobs.pool.count("misses")
        result = self._run_parked(analysis, given) or self._run_plain()
        if call.way == "parked" and not _reads_held(analysis, result):
            call.why = "`items` is not a list, so the other variables count as output"
            result = self._run_plain()
        output = self._finish(result)
        held = call.way == "parked" or _reads_held(analysis, result)
        partial = held and outline.reads_need_items and not outline.items_last
        output = replace(output, partial=partial)
        if key and (call.way == "parked" or (held and analysis.holds())):
            self._shared.results.put(key, output)
        return output

    def _split(self, analysis: Analysis) -> arguments.Split:
        return arguments.split(
            self._program, self._source(analysis.reads), self._jobs.variables.visible, analysis.reads
        )

    def _run_parked(self, analysis: Analysis, given: arguments.Split) -> protocol.Result | None:
        impurity = analysis.outline.impurity
        self._call.way, self._call.why = "parked", f"{impurity} is never cached" if impurity else "no result is cached"
        try:
            return self._jobs.run_parked(analysis, given)
        except NotParkedError as reason:
            self._call.why = str(reason)
            return None

    def _run_plain(self) -> protocol.Result:
        self._call.way = "plain"
        options = arguments.whole(self._program, self._source(EVERYTHING), self._jobs.variables.visible)
        result = self._jobs.run_plain(options)
        if not (pruning := self._jobs.pruning) or result.failure != result.COMPILE:
            return result
        if pruning.whole_error is None:
            whole = self._run_whole(pruning, options) or result
            pruning.whole_error = whole.error if whole.failure == whole.COMPILE else ""
        if not pruning.whole_error:
            raise _MisprunedError
        return protocol.Result(error=pruning.whole_error, failure=result.COMPILE)

    def _run_whole(self, pruning: Pruning, options: arguments.Pairs) -> protocol.Result | None:
        """Return what the whole packages give, unless they cannot be compiled within the limits."""
        room = min(self._settings.memory_limit, (capacity.memory() or 2**63) // 2)
        if pruning.whole_size * _MEMORY_FOR_A_BYTE <= room:
            with contextlib.suppress(FunctionError):
                return self._known.rewritten(replace(self._jobs, pruning=None, rewriting=None)).run_plain(options)
        return None

    def _finish(self, result: protocol.Result) -> Output:
        self._call.printed(result.printed)
        if result.error:
            raise diagnostics.failure(result, self._program, self._backtrace(result))
        if result.oversize:
            limit = format_size(self._settings.max_output_size)
            raise FunctionError(
                f"the program's output is larger than the limit of {limit} (--max-output-size)", kind="limit"
            )
        facts = self._jobs.rewriting.facts if self._jobs.rewriting else protocol.Rewritten()
        if facts.unchecked and self._program.corrected:
            raise TransientError(f"the program could not be checked for KCL's known faults: {facts.unchecked}")
        has_hidden_keys = result.revealed and not self._program.options.show_hidden and b'"_' in result.output
        return Output(
            result.output,
            result.printed,
            result.assigns_items,
            result.cut_short,
            private=facts.private if has_hidden_keys else None,
            corrections=self._jobs.corrections(),
        )

    def _backtrace(self, failed: protocol.Result) -> str:
        """Run again in debug mode, if only that can tell which of the user's lines led to the error."""
        if self._program.options.debug or not diagnostics.only_names_dependencies(failed, self._program):
            return ""
        run = self._again(debug=True)
        with contextlib.suppress(FunctionError):
            analysis = run._analysis()
            return ((analysis and run._run_parked(analysis, run._split(analysis))) or run._run_plain()).error
        return ""

    def _again(self, **flags: bool) -> "Run":
        program = replace(self._program, options=replace(self._program.options, **flags))  # type: ignore[arg-type]
        jobs = replace(self._jobs, program=program, call=replace(self._call, on_print=None))
        return Run(self._shared, jobs, self._source, is_masked=self._is_masked)


def _reads_held(analysis: Analysis, result: protocol.Result) -> bool:
    """Return whether nothing but the analysis's reads can have reached the output."""
    if not analysis.outline.reads_need_items or result.error or result.output.startswith(b'{"items": ['):
        return True
    documents = parse(result.output)
    return len(documents) == 1 and isinstance(documents[0], dict) and isinstance(documents[0].get("items"), list)
