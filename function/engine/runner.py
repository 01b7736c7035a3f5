"""The way in to KCL: the engines, and all that calls share. ways.py has what one call does."""

import contextlib
from functools import partial

from function.call.caller import Call
from function.call.program import Program
from function.common.errors import FunctionError
from function.engine import versions
from function.engine.options.arguments import OptionSource, remembering
from function.engine.options.reads import EVERYTHING, Reads
from function.engine.output import Output
from function.engine.processes import capacity, variables
from function.engine.processes.budget import fitted
from function.engine.processes.idle import IdleWork
from function.engine.processes.jobs import Jobs, Pool
from function.engine.processes.parked import ParkedPrograms
from function.engine.processes.turns import Workers
from function.engine.processes.zygote import Zygote
from function.engine.programs.knowledge import Knowledge
from function.engine.programs.prunings import Store
from function.engine.results import Results
from function.engine.ways import Run, Shared
from function.like.quirks import NO_QUIRKS, Quirks
from function.settings.engine import EngineSettings

# Where nothing says what there is room for. With so many typed programs, the processes stay under 512 MiB.
_DEFAULT_PARKED_BUDGET, _DEFAULT_PARKED_COUNT = 2**30, 48


class Engine:
    def __init__(self, settings: EngineSettings, store: Store) -> None:
        settings = fitted(settings, capacity.cpus(), capacity.memory())
        environment = variables.for_engine()
        self._zygotes = {
            version: Zygote(folder, environment, settings)
            for version, folder in versions.installed(settings.engines).items()
        }
        budget = settings.parked_budget
        parked = ParkedPrograms(budget) if budget else ParkedPrograms(_DEFAULT_PARKED_BUDGET, _DEFAULT_PARKED_COUNT)
        seen = {like: variables.for_programs(settings.allow_env, like=like) for like in (False, True)}
        self._pool = Pool(settings, Workers(settings.workers), parked, seen)
        self._known = Knowledge(store, self._pool.parked)
        self._results = Results(settings)
        self._shared = Shared(settings, self._known, self._results)
        self._idle = IdleWork(self._pool.workers)

    def version(self, wanted: str, quirks: Quirks = NO_QUIRKS) -> str:
        """Return the installed version that `spec.engine` means."""
        return (
            versions.of_release(quirks, self._zygotes)
            if quirks.engine and not wanted
            else versions.choose(wanted, self._zygotes)
        )

    def versions(self) -> list[str]:
        return list(self._zygotes)

    def start(self, version: str) -> None:
        """Start one engine now and not at the first call, and from now on use idle time to prepare for later calls."""
        self._zygotes[version].start()
        self._idle.start()

    def run(self, program: Program, version: str, source: OptionSource, call: Call) -> Output:
        run = Run(self._shared, self._jobs(program, version, call), remembering(source))
        output = run.output()
        if call.why == run.FIRST:
            self._idle.add(partial(self._rehearse, program, version, source))
        return output

    def reads(self, program: Program, version: str, call: Call) -> Reads:
        analysis = self._known.analysis(self._known.rewritten(self._known.pruned(self._jobs(program, version, call))))
        return analysis.reads if analysis and not analysis.outline.obstacle else EVERYTHING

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

    def _jobs(self, program: Program, version: str, call: Call) -> Jobs:
        return Jobs(self._pool, self._zygotes[version], program, call)

    def _rehearse(self, program: Program, version: str, source: OptionSource) -> None:
        """Make a first call again, which analyses and parks its program, unless a second call has done that."""
        jobs = self._jobs(program, version, Call(wanted=self._idle.is_open))
        with contextlib.suppress(FunctionError):
            if not self._known.has_analysis(self._known.rewritten(self._known.pruned(jobs))):
                Run(self._shared, jobs, source).output()
