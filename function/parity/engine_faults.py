"""Finds where an answer under `--like` is wrong because of a fault of KCL, by answering again with that corrected."""

from dataclasses import replace

from function.common.errors import FunctionError, TransientError
from function.common.wording import listed
from function.engine.diagnostics import listed_corrections
from function.fn import Function
from function.outcome import Outcome
from function.parity.differences import between


def find(function: Function, theirs: Outcome) -> FunctionError | None:
    req, options = theirs.request, theirs.options
    if not theirs.execution.program or theirs.execution.program.corrected:
        return None
    try:
        if not (corrections := function.executor.corrections(req, options)):
            return None
        ours = function.run(req, replace(options, corrected=True))
        if ours.failure:
            raise ours.failure
    except FunctionError as error:
        doubt = "function-kcl's answer may be wrong, and without --like it is refused: "
        return None if theirs.failure or isinstance(error, TransientError) else error.reworded(doubt, *error.parts)
    if theirs.failure:
        problem = "function-kcl fails only because of a fault of KCL"
    elif (found := between(theirs.response, ours.response)) and _is_repeatable(function, theirs):
        problem = f"function-kcl's answer is wrong, and without --like {listed(found, '; ')}"
    else:
        return None
    return FunctionError(problem, " (", *listed_corrections(corrections), ")")


def _is_repeatable(function: Function, outcome: Outcome) -> bool:
    """Whether a second run gives the same answer, as it does not for a program that reads the clock."""
    return not between(outcome.response, function.run(outcome.request, outcome.options).response)
