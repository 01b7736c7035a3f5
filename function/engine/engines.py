"""The installed KCL engines, with the workers and the caches that all calls share."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from function.call.options import CallOptions
from function.call.program import Program
from function.common.errors import FunctionError, SourceLocation
from function.engine import strategy, versions
from function.engine.execution import Execution
from function.engine.options.arguments import OptionSource, remembering
from function.engine.options.reads import EVERYTHING, Reads
from function.engine.processes import capacity, variables
from function.engine.processes.budget import fitted
from function.engine.processes.idle import IdleWork
from function.engine.processes.jobs import Jobs, Pool
from function.engine.processes.parked import ParkedPrograms
from function.engine.processes.scheduler import Workers
from function.engine.processes.zygote import Zygote
from function.engine.programs.cache import ProgramCache
from function.engine.programs.pruning import TreeCache
from function.engine.result_cache import ResultCache
from function.like.quirks import Quirks
from function.settings.engine import EngineSettings

# Where nothing says what there is room for. With so many typed programs, the processes stay under 512 MiB.
_DEFAULT_PARKED_BUDGET, _DEFAULT_PARKED_COUNT = 2**30, 48


class Engines:
    def __init__(self, settings: EngineSettings, store: TreeCache) -> None:
        settings = fitted(settings, capacity.cpus(), capacity.memory())
        environment = variables.for_engine()
        self._zygotes = {
            version: Zygote(folder, environment, settings)
            for version, folder in versions.installed(settings.engines).items()
        }
        budget = settings.parked_budget
        parked = ParkedPrograms(budget) if budget else ParkedPrograms(_DEFAULT_PARKED_BUDGET, _DEFAULT_PARKED_COUNT)
        seen = {like: variables.for_programs(settings.allow_env, like=like) for like in (False, True)}
        self._pool = Pool(settings, Workers(settings.workers), parked, seen, store)
        self._programs = ProgramCache(parked)
        self._results = ResultCache(settings)
        self._idle = IdleWork(self._pool.workers)

    def version(self, wanted: str, quirks: Quirks) -> str:
        """Return the installed version that `spec.engine` means."""
        if quirks.engine and not wanted:
            return versions.of_release(quirks, self._zygotes)
        return versions.choose(wanted, self._zygotes)

    def start(self, version: str) -> None:
        """Start one engine now and not at the first call, and from now on use idle time to prepare for later calls."""
        self._zygotes[version].start()
        self._idle.start()

    def run(self, program: Program, version: str, source: OptionSource, options: CallOptions) -> Execution:
        task = self._task(program, version, remembering(source), options)
        execution = strategy.execute(task)
        if execution.reason == strategy.FIRST_CALL and execution.output:
            self._idle.add(partial(self._prepare, program, version, source))
        return replace(execution, program=program, engine=version, task=task)

    def reads(self, program: Program, version: str, options: CallOptions) -> Reads:
        analysis = self._programs.analysis(self._as_compiled(program, version, options))
        return analysis.reads if analysis and not analysis.outline.obstacle else EVERYTHING

    def corrections(self, program: Program, version: str, options: CallOptions) -> Sequence[tuple[SourceLocation, str]]:
        return self._as_compiled(program, version, options).corrections()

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
            **self._results.stats(),
        }

    def close(self) -> None:
        self._idle.close()
        self._pool.parked.close()
        for zygote in self._zygotes.values():
            zygote.close()

    def _task(self, program: Program, version: str, source: OptionSource, options: CallOptions) -> strategy.Task:
        jobs = Jobs(self._pool, self._zygotes[version], program, options)
        return strategy.Task(jobs, source, self._programs, self._results)

    def _as_compiled(self, program: Program, version: str, options: CallOptions) -> Jobs:
        jobs = Jobs(self._pool, self._zygotes[version], program, options)
        return self._programs.rewritten(self._programs.pruned(jobs))

    def _prepare(self, program: Program, version: str, source: OptionSource) -> None:
        """Make a first call again, which analyses and parks its program, unless a second call has done that."""
        options = CallOptions(wanted=self._idle.is_open)
        with contextlib.suppress(FunctionError):
            if not self._programs.known_analysis(self._as_compiled(program, version, options)):
                strategy.execute(self._task(program, version, source, options))
