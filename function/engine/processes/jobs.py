"""The jobs that engine processes do for one program: prune, rewrite, inspect, and run it plainly or parked."""

import contextlib
import json
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from function.call.options import CallOptions
from function.call.program import Program
from function.common.errors import FunctionError, SourceLocation
from function.common.units import format_size
from function.engine import diagnostics
from function.engine import protocol_pb2 as protocol
from function.engine.options.arguments import Pairs, Split
from function.engine.processes import access
from function.engine.processes.forks import Child, Forker, ForkerGoneError
from function.engine.processes.limits import Limits
from function.engine.processes.parked import Parked, ParkedPrograms, size_of
from function.engine.processes.scheduler import Workers, holding
from function.engine.processes.variables import Variables
from function.engine.processes.zygote import Zygote
from function.engine.programs.analysis import Analysis
from function.engine.programs.pruning import Pruning, TreeCache, indexes_in
from function.engine.programs.rewriting import Rewriting
from function.settings.engine import EngineSettings

_SMALL_DATA = 4096  # Bytes of options and output. Past this, a fork's early exit saves more than the fork costs.


class NotParkedError(Exception):
    """The call must take the plain run, for the reason given."""


@dataclass(frozen=True)
class Pool:
    """The workers and the parked programs that all calls share."""

    settings: EngineSettings
    workers: Workers
    parked: ParkedPrograms
    variables: Mapping[bool, Variables]
    """By whether a program runs under --like."""
    store: TreeCache
    counts: Counter[str] = field(default_factory=Counter)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, name: str) -> None:
        with self._lock:
            self.counts[name] += 1


@dataclass(frozen=True)
class Jobs:
    pool: Pool
    zygote: Zygote
    program: Program
    options: CallOptions
    pruning: Pruning | None = None
    """Its copies stand in for the dependencies."""
    rewriting: Rewriting | None = None
    """Its copies stand in for the program, once that is pruned."""

    @property
    def copies(self) -> tuple[Path, ...]:
        return tuple(each.tree.folder for each in (self.pruning, self.rewriting) if each and each.tree)

    @property
    def variables(self) -> Variables:
        return self.pool.variables[self.program.like]

    def compiled(self) -> Program:
        """Return the program as the engine is given it."""
        program = self.program
        if self.pruning:
            packages = tuple((name, self.pruning.copies.get(name, folder)) for name, folder in program.packages)
            program = replace(program, packages=packages)
        if self.rewriting:
            program = self.rewriting.applied(program)
        return replace(program, fixed=(*program.fixed, *self.copies)) if self.copies else program

    def place(self, file: str, line: int) -> SourceLocation:
        """Return the user's name for a line that the engine was given, before any rewrite."""
        file = self.pruning.restore(file, self.program) if self.pruning else file
        return diagnostics.place(Path(file), line, self.program)

    def corrections(self) -> Sequence[tuple[SourceLocation, str]]:
        if not self.rewriting:
            return ()
        if self.rewriting.corrections is None:
            self.rewriting.corrections = [(self.place(it.file, it.line), it.text) for it in self.rewriting.facts.faults]
        return self.rewriting.corrections

    def do(self, kind: protocol.Job.Kind, arguments: Pairs = ()) -> protocol.Reply:
        """Have a new process do one job, and end."""
        with self._turn():
            if kind == protocol.Job.RUN:
                self.pool.count("compiles")
            reply, child = self._counting_deaths(self.zygote, self.job(kind, arguments).SerializeToString())
            child.channel.close()
            return self._restored(reply)

    def run_parked(self, analysis: Analysis, arguments: Split) -> protocol.Result:
        """Run in a fork of the compiled program."""
        return self._run_waiting(analysis, arguments.fixed, b"[%b]" % arguments.fields)

    def run_small(self, analysis: Analysis, arguments: Pairs) -> protocol.Result:
        """Compile and run in a process that this program alone uses, for one call after another."""
        job = protocol.Job(build=protocol.Build(options=_pairs(arguments))).SerializeToString()
        result = self._run_waiting(analysis, None, job)
        if len(job) + len(result.output) > _SMALL_DATA:
            analysis.is_small = False
            self.pool.parked.discard_analysis(analysis.token)
        return result

    def _run_waiting(self, analysis: Analysis, fixed: Pairs | None, job: bytes) -> protocol.Result:
        """`fixed` are the options that the program is compiled with, or None if each call compiles it."""
        for _ in range(2):  # A parked program may have been killed since it was last used.
            with self._parked(analysis, fixed) as parked:
                try:
                    reply, child = self._counting_deaths(parked.forker, job)
                except ForkerGoneError:
                    self.pool.count("deaths")
                    self.pool.parked.discard(parked)
                    continue
                parked.forker.release(child, waits=reply.result.waits)
            if reply.result.declined:
                raise NotParkedError("only the plain run can vouch for an outcome of this kind")
            if quoted := reply.result.quoted_output:
                reply.result.output = json.loads(quoted)[0].encode()
            return self._restored(reply).result
        raise NotParkedError("its parked process keeps dying")

    @contextlib.contextmanager
    def _parked(self, analysis: Analysis, arguments: Pairs | None) -> Iterator[Parked]:
        """Hold a worker and the parked program, compiling it if no other call does.

        Only a call that has a worker holds a program, or a queue could keep any number of evicted ones alive.
        """
        programs, key = self.pool.parked, (analysis.token, arguments)
        while True:
            with contextlib.ExitStack() as right_to_compile:
                if may_compile := key not in programs:
                    right_to_compile.enter_context(holding(analysis.parking, self.options))
                    if key in programs:
                        continue
                    if analysis.unparkable:
                        raise NotParkedError(analysis.unparkable)
                    if not programs.admits(key):
                        raise NotParkedError("programs that are called more often fill --parked-memory")
                with self._turn():
                    parked = (
                        programs.add(key, self._park(analysis, arguments)) if may_compile else programs.acquire(key)
                    )
                    right_to_compile.close()
                    if not parked:
                        continue  # It was evicted while we waited.
                    try:
                        yield parked
                    finally:
                        programs.release(parked)
                    return

    def _park(self, analysis: Analysis, arguments: Pairs | None) -> Parked:
        self.pool.count("compiles")
        job = self.job(protocol.Job.REPEAT if arguments is None else protocol.Job.PARK, arguments or ())
        job.layout.CopyFrom(analysis.outline.layout)
        reply, child = self._counting_deaths(self.zygote, job.SerializeToString())
        size = size_of(child.pid or 0)
        if not reply.parked:
            analysis.unparkable = "it fails before the point where it would be parked"
        elif size > self.pool.parked.budget:
            analysis.unparkable = f"it takes {format_size(size)} compiled, which is more than --parked-memory"
        elif analysis.files.unchanged():
            return Parked(Forker(child.channel, forks_ahead=arguments is not None), size)
        child.channel.close()
        raise NotParkedError(analysis.unparkable or "its files changed while it was compiled")

    def _turn(self) -> contextlib.AbstractContextManager[None]:
        return self.pool.workers.turn(self.program.entries, self.options)

    def _restored(self, reply: protocol.Reply) -> protocol.Reply:
        """Have an error name the user's files and lines, and not those of the copies."""
        if self.rewriting and reply.result.error:
            self.rewriting.restore(reply.result)
        if self.pruning and reply.result.error:
            reply.result.error = self.pruning.restore(reply.result.error, self.program)
        return reply

    def _counting_deaths(self, parent: Zygote | Forker, job: bytes) -> tuple[protocol.Reply, Child]:
        try:
            return parent.run(job, Limits(self.pool.settings, self.options))
        except FunctionError:
            self.pool.count("deaths")
            raise

    def job(self, kind: protocol.Job.Kind, arguments: Pairs = ()) -> protocol.Job:
        program, settings = self.compiled(), self.pool.settings
        build = protocol.Build(
            root=str(program.root),
            entries=map(str, program.entries),
            cwd=str(program.cwd),
            packages=[protocol.Pair(name=name, value=str(folder)) for name, folder in program.packages],
            options=_pairs(arguments),
            overrides=program.options.overrides,
            path_selectors=program.options.path_selectors,
            sort_keys=program.options.sort_keys,
            show_hidden=program.options.show_hidden,
            disable_none=program.options.disable_none,
            debug=program.options.debug,
            strict_range_check=program.options.strict_range_check,
            access=access.readable(replace(self.program, fixed=program.fixed), settings, self.variables),
            memory_limit=min(settings.memory_limit, self.options.memory_limit or settings.memory_limit)
            * settings.forks,
            max_output_size=settings.max_output_size,
            probe=self.rewriting.facts.probe if self.rewriting else None,
            guarding=self.rewriting.facts.guarding if self.rewriting else None,
        )
        return protocol.Job(kind=kind, build=build, indexes=str(indexes_in(self.pool.store)), correct=program.corrected)


def _pairs(arguments: Pairs) -> list[protocol.Pair]:
    return [protocol.Pair(name=name, value=value) for name, value in arguments]
