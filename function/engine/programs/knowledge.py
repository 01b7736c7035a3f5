"""Each program's pruning, rewriting and analysis, made when they are first asked for."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from function.common.errors import FunctionError
from function.engine.processes.jobs import Jobs
from function.engine.processes.parked import ParkedPrograms
from function.engine.programs.analyses import Analysis, analyse
from function.engine.programs.prunings import Pruning, Store, prune
from function.engine.programs.rewritings import Rewriting, rewrite
from function.engine.programs.watched import Watched


class Knowledge:
    def __init__(self, store: Store, parked: ParkedPrograms) -> None:
        self._store = store
        self._prunings = Watched[Pruning]()
        self._rewritings = Watched[Rewriting]()
        self._analyses = Watched[Analysis](on_outdated=lambda analysis: parked.discard_analysis(analysis.token))

    def pruned(self, jobs: Jobs) -> Jobs:
        """Return the jobs that compile only what the program can reach, if any dependency can be cut down."""
        if jobs.pruning or not jobs.program.packages:
            return jobs
        pruning = self._prunings.get(_key(jobs), lambda: prune(jobs.program, jobs.prune, self._store), jobs.call)
        return replace(jobs, pruning=pruning) if pruning and pruning.copies and pruning.whole_error != "" else jobs

    def rewritten(self, jobs: Jobs) -> Jobs:
        """Return the jobs that run the program without the engine's known faults. Raises if it must not run."""
        make = partial(rewrite, jobs.compiled(), jobs.rewrite, self._store)
        # While its files keep changing, each call has its own.
        rewriting = self._rewritings.get(_key(jobs), make, jobs.call) or make()
        jobs = replace(jobs, rewriting=rewriting)
        if refusal := rewriting.refusal:
            place = (jobs.place(refusal), ": ") if refusal.file else ()
            raise FunctionError(*place, refusal.text, kind="compile")
        return jobs

    def analysis(self, jobs: Jobs) -> Analysis | None:
        return self._analyses.get(_key(jobs), lambda: analyse(jobs.compiled(), jobs.inspect), jobs.call)

    def has_analysis(self, jobs: Jobs) -> Analysis | None:
        return self._analyses.known(_key(jobs))

    def is_first_call(self, jobs: Jobs) -> bool:
        """For a program with no analysis: true once when it is new, and once after each edit."""
        return self._analyses.put_off(_key(jobs))


def _key(jobs: Jobs) -> Hashable:
    return jobs.zygote, jobs.program, jobs.copies
