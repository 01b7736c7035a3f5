"""A simulation's functions, run on this machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from function.crossplane.pipelines import Pipeline
from function.crossplane.steps import Runner
from function.fn import Function
from function.outcome import Outcome
from function.workspace.runners import Wiring, runners_for


@dataclass(frozen=True)
class LocalFunctions:
    function: Function
    wiring: Callable[[Pipeline], Wiring]
    on_outcome: Callable[[Outcome], None] = lambda _: None
    """Sees how each call of KCL went."""

    def runners(self, pipeline: Pipeline, on_outcome: Callable[[Outcome], None]) -> Sequence[Runner]:
        def tell_both(outcome: Outcome) -> None:
            self.on_outcome(outcome)
            on_outcome(outcome)

        return runners_for(pipeline, self.wiring(pipeline), self.function, tell_both)
