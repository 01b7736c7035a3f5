"""Compares the answer of a corrected program with that of the program as it is written, which function-kcl runs."""

import threading
from collections.abc import Callable, Hashable, Sequence

from cachetools import LRUCache
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.common.errors import FunctionError, Place, TransientError
from function.common.wording import listed, quoted
from function.parity.differences import between

Corrections = Sequence[tuple[Place, str]]
Answer = Callable[[], pb.RunFunctionResponse]

_MOST_PLACES = 3
_MOST_RESULTS = 8192  # About as many as the result cache holds by default.


class Unaffected:
    """The cached results that a program gives with and without its corrections.

    A step seems to drop every resource that a later step composes, and would otherwise answer twice in each call.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._results = LRUCache[Hashable, bool](_MOST_RESULTS)

    def add(self, result: Hashable) -> None:
        with self._lock:
            self._results[result] = True

    def __contains__(self, result: Hashable) -> bool:
        with self._lock:
            return self._results.get(result, False)


def refuse_deletions(
    req: pb.RunFunctionRequest, rsp: pb.RunFunctionResponse, corrections: Corrections, uncorrected: Answer
) -> None:
    """Raise if only the correction makes Crossplane delete a resource: it may be live because of the engine's fault."""
    observed = req.observed.resources
    dropped = [key for key in observed if key not in rsp.desired.resources and not _is_being_deleted(observed[key])]
    if not dropped or not (other := _attempt(uncorrected)):
        return
    if kept := sorted(key for key in dropped if key in other.desired.resources):
        raise FunctionError(
            f"{listed(map(quoted, kept))} would be deleted, and only because the function corrects a fault of KCL (",
            *_places(corrections),
            "). To keep it, have the program compose it, or move it to its new key with krm.kcl.dev/moved-from. "
            "To let it go, delete it yourself. To answer as function-kcl does, set --like",
            kind="protected",
            key=kept[0],
        )


def find(
    theirs: pb.RunFunctionResponse | None,
    corrected: Callable[[], tuple[pb.RunFunctionResponse, Corrections]],
    again: Answer,
) -> list[FunctionError]:
    """Return where an answer under `--like` is wrong. `theirs` is None if that failed, and `again` repeats it."""
    try:
        ours, corrections = corrected()
    except TransientError:
        raise
    except FunctionError as error:
        doubt = "function-kcl's answer may be wrong, and without --like it is refused: "
        return [] if theirs is None else [error.reworded(doubt, *error.parts)]
    if not corrections:
        return []
    if theirs is None:
        return [FunctionError("function-kcl fails only because of a fault of KCL (", *_places(corrections), ")")]
    found = between(theirs, ours)
    # A program that reads the clock differs from itself.
    if not found or not (repeated := _attempt(again)) or between(theirs, repeated):
        return []
    problem = f"function-kcl's answer is wrong, and without --like {listed(found, '; ')} ("
    return [FunctionError(problem, *_places(corrections), ")")]


def _attempt(answer: Answer) -> pb.RunFunctionResponse | None:
    """An answer that is fatal keeps and changes nothing."""
    try:
        return answer()
    except TransientError:
        raise
    except FunctionError:
        return None


def _places(corrections: Corrections) -> list[str | Place]:
    parts: list[str | Place] = []
    for place, text in corrections[:_MOST_PLACES]:
        parts += ["; ", place, f": {text}"]
    more = len(corrections) - _MOST_PLACES
    return parts[1:] + [f"; and {more} more"] * (more > 0)


def _is_being_deleted(resource: pb.Resource) -> bool:
    fields = resource.resource.fields
    return "metadata" in fields and "deletionTimestamp" in fields["metadata"].struct_value.fields
