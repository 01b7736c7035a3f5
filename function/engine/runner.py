"""Chooses the way a call goes: a cached result, a parked program, or the plain run, which is the reference."""

import contextlib
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from function.call.caller import Call
from function.call.program import Program
from function.common.errors import FunctionError, TransientError
from function.common.lru import Lru
from function.common.units import format_size
from function.engine import arguments, diagnostics, versions
from function.engine import protocol_pb2 as protocol
from function.engine.arguments import OptionSource
from function.engine.output import KEEP_KEYS, Output, parse, underscored
from function.engine.processes import access, capacity
from function.engine.processes.jobs import Jobs, NotParkedError, Pool
from function.engine.processes.parked import ParkedPrograms
from function.engine.processes.turns import Workers
from function.engine.processes.zygote import Zygote
from function.engine.programs.analyses import Analysis, analyse
from function.engine.programs.prunings import Pruning, Store, prune
from function.engine.programs.watched import Watched
from function.engine.reads import EVERYTHING, Reads
from function.settings.engine import EngineSettings
from function.settings.releases import Release

_DEFAULT_PARKED_BUDGET = 2**30  # Where no memory limit says what there is room for.
_MEMORY_FOR_A_BYTE = 64  # To compile a provider's models, with a margin.


class _MisprunedError(Exception):
    """The program compiles only with its dependencies whole."""


class Engine:
    def __init__(self, settings: EngineSettings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._environment = access.environment(settings.allow_env)
        self._zygotes = {
            version: Zygote(folder, self._environment, settings)
            for version, folder in versions.installed(settings.engines).items()
        }
        budget = settings.parked_budget or (capacity.memory() or 2 * _DEFAULT_PARKED_BUDGET) // 2
        self._pool = Pool(settings, Workers(settings.workers or capacity.cpus()), ParkedPrograms(budget))
        self._analyses = Watched[Analysis](lambda analysis: self._pool.parked.discard_analysis(analysis.token))
        self._prunings = Watched[Pruning]()
        self._results = Lru[Output](settings.cache_bytes, settings.cache_entries)

    def version(self, wanted: str, like: Release | None = None) -> str:
        """Return the installed version that `spec.engine` means."""
        return (
            versions.of_release(like, self._zygotes) if like and not wanted else versions.choose(wanted, self._zygotes)
        )

    def versions(self) -> list[str]:
        return list(self._zygotes)

    def start(self, version: str) -> None:
        """Start one engine now and not at the first call. The others wait until they are asked for."""
        self._zygotes[version].start()

    def run(self, program: Program, version: str, source: OptionSource, call: Call) -> Output:
        jobs = Jobs(self._pool, self._zygotes[version], program, call)
        source = _remembering(source)
        if self._settings.plain or call.plain or not (pruned := self._pruned(version, jobs)).pruning:
            return self._run(jobs, version, source)
        with contextlib.suppress(_MisprunedError):
            output = self._run(pruned, version, source)
            if call.way == "cached" or pruned.pruning.holds():  # An edit after the pruning may name what is gone.
                return output
        return self._run(jobs, version, source)

    def _run(self, jobs: Jobs, version: str, source: OptionSource) -> Output:
        program, call = jobs.program, jobs.call
        analysis = self._analysis(version, jobs)
        if not analysis:
            output = self._finish(self._run_plain(jobs, source), jobs, version, source)
            return self._with_hidden(output, jobs, version, source, self._advice(version, jobs))
        given = arguments.split(program, source(analysis.reads), self._environment, analysis.reads)
        key = None if analysis.outline.impurity else (analysis.token, given.digest())
        if (
            key
            and (cached := self._results.get(key))
            and not 0 < self._settings.cache_ttl <= time.monotonic() - cached.made
        ):
            self._pool.count("hits")
            call.way, call.why = "cached", "the program and what it reads are unchanged"
            call.printed(cached.printed)
            return cached
        self._pool.count("misses")
        result = self._run_parked(jobs, analysis, given) or self._run_plain(jobs, source)
        if call.way == "parked" and not _reads_held(analysis, result):
            call.why = "`items` is not a list, so the other variables count as output"
            result = self._run_plain(jobs, source)
        output = self._finish(result, jobs, version, source)
        held = call.way == "parked" or _reads_held(analysis, result)
        partial = held and analysis.outline.reads_need_items and not analysis.outline.items_last
        output = self._with_hidden(replace(output, partial=partial), jobs, version, source, analysis)
        if key and (call.way == "parked" or (held and analysis.files.unchanged())):
            self._results.put(key, output, len(output.text) + len(output.printed) + len(output.whole or b""))
        return output

    def reads(self, program: Program, version: str, call: Call) -> Reads:
        analysis = self._analysed(
            version, self._pruned(version, Jobs(self._pool, self._zygotes[version], program, call))
        )
        return analysis.reads if analysis and not analysis.outline.obstacle else EVERYTHING

    def may_repeat_appends(self, program: Program, version: str, call: Call) -> bool:
        analysis = self._advice(version, Jobs(self._pool, self._zygotes[version], program, call))
        return versions.repeats_appends(version) and bool(analysis and analysis.outline.hazards.appends_under_if)

    def stats(self) -> dict[str, float]:
        counts, parked = self._pool.counts, self._pool.parked
        running, waiting = self._pool.workers.load()
        return {
            "compiles_total": counts["compiles"],
            "engine_deaths_total": counts["deaths"],
            "workers": self._pool.workers.count,
            "jobs_running": running,
            "jobs_waiting": waiting,
            "parked_programs": len(parked),
            "parked_bytes": parked.size,
            "parked_evictions_total": parked.evictions,
            "result_cache_hits_total": counts["hits"],
            "result_cache_misses_total": counts["misses"],
            "result_cache_entries": len(self._results),
            "result_cache_bytes": self._results.size,
        }

    def close(self) -> None:
        self._pool.parked.close()
        for zygote in self._zygotes.values():
            zygote.close()

    def _pruned(self, version: str, jobs: Jobs) -> Jobs:
        """Return the jobs that compile only what the program can reach, if any dependency can be cut down."""
        program = jobs.program
        if jobs.pruning or not program.packages:
            return jobs
        pruning = self._prunings.get((version, program), lambda: prune(program, jobs.prune, self._store), jobs.call)
        return replace(jobs, pruning=pruning) if pruning and pruning.copies and pruning.whole_error != "" else jobs

    def _analysed(self, version: str, jobs: Jobs) -> Analysis | None:
        key = version, jobs.program, jobs.copies
        return self._analyses.get(key, lambda: analyse(jobs.compiled(), jobs.inspect), jobs.call)

    def _analysis(self, version: str, jobs: Jobs) -> Analysis | None:
        """Return the analysis, or say in the call why there is only the plain run."""
        if (plain := self._settings.plain or jobs.call.plain) or not self._settings.forks:
            jobs.call.why = "--plain is set" if plain else "forking is unsafe on this platform"
            return None
        analysis = self._analysed(version, jobs)
        jobs.call.why = analysis.outline.obstacle if analysis else "its files are still changing"
        return None if jobs.call.why else analysis

    def _advice(self, version: str, jobs: Jobs) -> Analysis | None:
        """Return the analysis where only a message rests on it, so that the plain run never fails for its sake."""
        with contextlib.suppress(FunctionError):
            return self._analysed(version, self._pruned(version, jobs))
        return None

    def _with_hidden(
        self, output: Output, jobs: Jobs, version: str, source: OptionSource, analysis: Analysis | None
    ) -> Output:
        """Run again with the keys that start with `_` shown, if there may be any. The first run stays the answer."""
        program = jobs.program
        if program.options.show_hidden:
            return output
        hazards = analysis.outline.hazards if analysis else protocol.Hazards()
        reads = analysis.reads if analysis and not analysis.outline.obstacle else EVERYTHING
        spelled = frozenset({*hazards.underscored, *underscored(arguments.as_json(program, source(reads)))})
        if not (spelled or hazards.may_hide or KEEP_KEYS.encode() in output.text):
            return output
        shown = replace(program, options=replace(program.options, show_hidden=True))
        try:
            whole = self.run(shown, version, source, replace(jobs.call, on_print=None)).text
        except TransientError:
            raise
        except FunctionError:
            whole = b""
        return replace(output, whole=whole, spelled=spelled)

    def _run_parked(self, jobs: Jobs, analysis: Analysis, given: arguments.Split) -> protocol.Result | None:
        jobs.call.way = "parked"
        jobs.call.why = (
            f"{impurity} is never cached" if (impurity := analysis.outline.impurity) else "no result is cached"
        )
        try:
            return jobs.run_parked(analysis, given)
        except NotParkedError as reason:
            jobs.call.why = str(reason)
            return None

    def _run_plain(self, jobs: Jobs, source: OptionSource) -> protocol.Result:
        jobs.call.way = "plain"
        options = arguments.whole(jobs.program, source(EVERYTHING), self._environment)
        result = jobs.run_plain(options)
        if not jobs.pruning or result.failure != result.COMPILE:
            return result
        if jobs.pruning.whole_error is None:
            whole = self._run_whole(jobs, jobs.pruning, options) or result
            jobs.pruning.whole_error = whole.error if whole.failure == whole.COMPILE else ""
        if not jobs.pruning.whole_error:
            raise _MisprunedError
        return protocol.Result(error=jobs.pruning.whole_error, failure=result.COMPILE)

    def _run_whole(self, jobs: Jobs, pruning: Pruning, options: arguments.Pairs) -> protocol.Result | None:
        """Return what the whole packages give, unless they cannot be compiled within the limits."""
        room = min(self._settings.memory_limit, (capacity.memory() or 2**63) // 2)
        if pruning.whole_size * _MEMORY_FOR_A_BYTE <= room:
            with contextlib.suppress(FunctionError):
                return replace(jobs, pruning=None).run_plain(options)
        return None

    def _finish(self, result: protocol.Result, jobs: Jobs, version: str, source: OptionSource) -> Output:
        jobs.call.printed(result.printed)
        if result.error:
            raise diagnostics.failure(result, jobs.program, self._backtrace(result, jobs, version, source))
        if result.oversize:
            limit = format_size(self._settings.max_output_size)
            raise FunctionError(
                f"the program's output is larger than the limit of {limit} (--max-output-size)", kind="limit"
            )
        return Output(result.output, result.printed, result.assigns_items, result.cut_short)

    def _backtrace(self, failed: protocol.Result, jobs: Jobs, version: str, source: OptionSource) -> str:
        """Run again in debug mode, if only that can tell which of the user's lines led to the error."""
        program = jobs.program
        if program.options.debug or not diagnostics.only_names_dependencies(failed, program):
            return ""
        program = replace(program, options=replace(program.options, debug=True))
        jobs = replace(jobs, program=program, call=replace(jobs.call))
        with contextlib.suppress(FunctionError):
            if analysis := self._analysis(version, jobs):
                given = arguments.split(program, source(analysis.reads), self._environment, analysis.reads)
                if result := self._run_parked(jobs, analysis, given):
                    return result.error
            return self._run_plain(jobs, source).error
        return ""


def _remembering(source: OptionSource) -> OptionSource:
    """Convert the request once, however many runs a call takes."""
    known: list[tuple[Reads, Mapping[str, Any]]] = []

    def remembered(reads: Reads) -> Mapping[str, Any]:
        if not known or known[-1][0] is not reads:
            known.append((reads, source(reads)))
        return known[-1][1]

    return remembered


def _reads_held(analysis: Analysis, result: protocol.Result) -> bool:
    """Return whether nothing but the analysis's reads can have reached the output."""
    if not analysis.outline.reads_need_items or result.error or result.output.startswith(b'{"items": ['):
        return True
    documents = parse(result.output)
    return len(documents) == 1 and isinstance(documents[0], dict) and isinstance(documents[0].get("items"), list)
