"""Each program's pruning, rewriting and analysis, made when they are first asked for."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from function.common.errors import FunctionError
from function.engine.processes.jobs import Jobs
from function.engine.processes.parked import ParkedPrograms
from function.engine.programs.analysis import Analysis, analyse
from function.engine.programs.file_cache import FileCache
from function.engine.programs.pruning import Pruning, prune
from function.engine.programs.rewriting import Rewriting, rewrite
from function.engine.protocol_pb2 import Job


class ProgramCache:
    def __init__(self, parked: ParkedPrograms) -> None:
        self._prunings = FileCache[Pruning]()
        self._rewritings = FileCache[Rewriting]()
        self._analyses = FileCache[Analysis](on_outdated=lambda analysis: parked.discard_analysis(analysis.token))

    def pruned(self, jobs: Jobs) -> Jobs:
        """Return the jobs that compile only what the program can reach, if any dependency can be cut down."""
        if jobs.pruning or not jobs.program.packages:
            return jobs
        pruning = self._prunings.get(
            _key(jobs), lambda: prune(jobs.program, partial(jobs.do, Job.PRUNE), jobs.pool.store), jobs.options
        )
        return replace(jobs, pruning=pruning) if pruning and pruning.copies and not pruning.is_faulty else jobs

    def rewritten(self, jobs: Jobs) -> Jobs:
        """Return the jobs that run the program without the engine's known faults. Raises if it must not run."""

        def make() -> Rewriting:
            return rewrite(jobs.compiled(), partial(jobs.do, Job.REWRITE), jobs.pool.store)

        # While its files keep changing, each call has its own.
        rewriting = self._rewritings.get(_key(jobs), make, jobs.options) or make()
        if rewriting.facts.HasField("refusal"):
            refusal = rewriting.facts.refusal
            place = (jobs.place(refusal.file, refusal.line), ": ") if refusal.file else ()
            raise FunctionError(*place, refusal.text, kind="compile")
        return replace(jobs, rewriting=rewriting)

    def analysis(self, jobs: Jobs) -> Analysis | None:
        return self._analyses.get(
            _key(jobs), lambda: analyse(jobs.compiled(), partial(jobs.do, Job.INSPECT)), jobs.options
        )

    def known_analysis(self, jobs: Jobs) -> Analysis | None:
        return self._analyses.known(_key(jobs))

    def is_first_call(self, jobs: Jobs) -> bool:
        """Return whether to put off the analysis of a program: once when it is new, and once after each edit."""
        return self._analyses.put_off(_key(jobs))


def _key(jobs: Jobs) -> Hashable:
    return jobs.zygote, jobs.program, jobs.copies
