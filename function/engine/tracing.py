"""Asks worker/tracing about an execution. Each answer is None if the trace cannot vouch for it.

Only tools load this. Each program has one process, which keeps its syntax tree until the program is edited.
"""

import contextlib
import json
import math
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache

from function.call.options import DEFAULT_OPTIONS
from function.common.errors import FunctionError, SourceLocation
from function.engine import protocol_pb2 as protocol
from function.engine.causes import VOLATILE, Decision, Read
from function.engine.execution import Execution
from function.engine.options import arguments
from function.engine.options.reads import EVERYTHING
from function.engine.processes import forks
from function.engine.processes.jobs import Jobs
from function.engine.processes.limits import Limits
from function.objects.fieldpath import FieldPath
from function.objects.values import Object

_MOST_PROCESSES = 8


class Origin(NamedTuple):
    place: SourceLocation | None
    """None for a field that nothing set."""
    causes: frozenset[Read | Decision | SourceLocation]
    """A place is a line through which the value passed."""


class Omission(NamedTuple):
    decisions: Sequence[Decision]
    header: Object
    """Of the item that appears when they all go the other way. `UNKNOWN` stands for what cannot be worked out."""


class Origins:
    """Where each part of a program's output came from."""

    def __init__(self, answer: Object, place: Callable[..., SourceLocation]) -> None:
        self.misses: dict[FieldPath, SourceLocation] = {tuple(path): place(*line) for path, line in answer["misses"]}
        """Where each path into the options that is not there was first looked up."""
        self._tree, self._place, self._sets = answer["tree"], place, len(answer["sets"])
        single = cache(lambda number: _cause(answer["causes"][number], place))
        self._causes = cache(lambda number: frozenset(map(single, answer["sets"][number])))

    def reads(self) -> frozenset[Read] | None:
        """Return all that the output went by. None if some of that, such as the time, is no option."""
        causes = {each for number in range(self._sets) for each in self._causes(number)}
        found = {each for each in causes if isinstance(each, Read)}
        found.update(*(each.reads for each in causes if isinstance(each, Decision)))
        nodes = [self._tree]
        for _, _, inside, _, sources in nodes:
            found.update(Read(tuple(each), "shape") for each in sources)
            nodes += inside.values() if isinstance(inside, dict) else inside or ()
        return None if any(each.path[0] == VOLATILE for each in found) else frozenset(found)

    def at(self, item: FieldPath, path: FieldPath) -> Origin:
        """`item` leads from the list of documents to a resource, and `path` on to a field, which may be absent."""
        node, line, causes = self._tree, None, set[Any]()
        for depth, segment in enumerate((*item, *path)):
            own_line, own, inside, unset, sources = node
            rest, line = (*item, *path)[depth:], own_line or line
            causes |= self._causes(own)
            is_there = segment in inside if isinstance(inside, dict) else segment in range(len(inside or ()))
            if depth >= len(item) and (not is_there or isinstance(inside, list)):
                causes.update(*(self._causes(why) for at, why in unset if tuple(at[: len(rest)]) == rest[: len(at)]))
            if not is_there:
                return Origin(None, frozenset(causes | {Read((*source, *rest), "value") for source in sources}))
            node = inside[segment]
        causes |= self._causes(node[1])
        if path and not node[2]:  # A collection is empty for want of what it would have.
            causes.update(*(self._causes(why) for _, why in node[3]), (Read(tuple(it), "value") for it in node[4]))
        return Origin(self._place(*line) if (line := node[0] or line) else None, frozenset(causes))


class ProgramLines(NamedTuple):
    lines: list[SourceLocation]
    conditions: dict[tuple[SourceLocation, int], str]
    """The text of each, by its line and its offset."""


class Covered(NamedTuple):
    lines: dict[SourceLocation, int]
    branches: dict[tuple[SourceLocation, int, bool], int]
    reads: dict[tuple[SourceLocation, int], set[FieldPath]]
    """What each condition went by, if that was asked for."""


class _Tracer:
    """The process that retraces one program. After a failure, the next question starts another."""

    def __init__(self, jobs: Jobs) -> None:
        self.place = cache(lambda file, line, *_: jobs.place(file, line))
        self._jobs, self._lock = jobs, threading.Lock()
        self._child: forks.Child | None = None

    def ask(self, question: Object) -> Any:
        job = self._jobs.job(protocol.Job.TRACE)
        job.question = json.dumps(question).encode()
        with self._lock:
            limits = Limits(self._jobs.pool.settings, DEFAULT_OPTIONS)
            try:
                if self._child:
                    forks.send(self._child, job.SerializeToString(), limits)
                    reply = forks.receive(self._child, limits)
                else:
                    reply, self._child = self._jobs.zygote.run(job.SerializeToString(), limits)
            except BaseException:
                self._close()
                raise
        return json.loads(reply.result.output)

    def _close(self) -> None:
        if self._child:
            self._child.channel.close()
            self._child = None

    __del__ = _close


_tracers: LRUCache[object, _Tracer] = LRUCache(_MOST_PROCESSES)
_lock = threading.Lock()


def origins(execution: Execution) -> Origins | None:
    answer, place = _ask(execution, "origins")
    return Origins(answer, place) if answer else None


def omissions(execution: Execution, keys: Collection[str]) -> list[Omission] | None:
    """Return the items that the program would have given, had up to three of its decisions gone the other way.

    The search ends once it has found the keys.
    """
    answer, place = _ask(execution, "omissions", keys=list(keys))
    return answer and [Omission([_cause(each, place) for each in causes], header) for causes, header in answer]


def program_lines(execution: Execution) -> ProgramLines | None:
    """Return the lines that can run, and the conditions, of all but the packages that only declare schemas."""
    answer, place = _ask(execution, "program_lines", reads=False)
    return answer and ProgramLines(
        [place(file, line) for file, each in answer.items() for line in each["lines"]],
        {(place(file, line), at): text for file, each in answer.items() for line, at, text in each["conditions"]},
    )


def coverage(execution: Execution, *, reads: bool) -> Covered | None:
    answer, place = _ask(execution, "coverage", reads=reads)
    if not answer:
        return None
    found: dict[tuple[SourceLocation, int], set[FieldPath]] = {}
    for line, at, paths in answer["reads"]:
        found.setdefault((place(*line), at), set()).update(map(tuple, paths))
    return Covered(
        {place(*line): count for line, count in answer["lines"]},
        {(place(*line), at, outcome): count for (line, at, outcome), count in answer["branches"]},
        found,
    )


def _ask(execution: Execution, kind: str, **details: Any) -> tuple[Any, Any]:
    task, output = execution.task, execution.output
    if not task or (not output and kind in ("origins", "omissions")):
        return None, None
    with contextlib.suppress(FunctionError, OSError):
        jobs = task.programs.rewritten(task.programs.pruned(task.jobs))
        with _lock:  # A program gets a new rewriting whenever it is edited.
            tracer = _tracers.setdefault(jobs.rewriting, _Tracer(replace(jobs, rewriting=None)))
        question = {
            "kind": kind,
            "seconds": math.ceil(jobs.pool.settings.timeout),
            "options": arguments.whole(jobs.program, task.source(EVERYTHING), jobs.variables.visible),
            "documents": output.documents() if output else [],
            "failed": list(_failed_at(execution)),
            **details,
        }
        return tracer.ask(question), tracer.place
    return None, None


def _failed_at(execution: Execution) -> Iterator[tuple[str, int]]:
    if execution.failure:
        yield "", 0
        yield from (
            (Path(each.file).name, each.line) for each in execution.failure.parts if isinstance(each, SourceLocation)
        )


def _cause(cause: list[Any], place: Any) -> Any:
    match cause:
        case ["line", line]:
            return place(*line)
        case ["read", path, role]:
            return Read(tuple(path), role)
    _, line, text, outcome, reads, offset = cause
    return Decision(place(*line), text, outcome, frozenset(Read(tuple(path), role) for path, role in reads), offset)
