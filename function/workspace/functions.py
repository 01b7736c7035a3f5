"""A simulation's functions, run on this machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from function.call.caller import Call
from function.crossplane.pipelines import Pipeline
from function.crossplane.steps import Runner
from function.fn import Function
from function.workspace.runners import Wiring, runners_for


@dataclass(frozen=True)
class LocalFunctions:
    function: Function
    wiring: Callable[[Pipeline], Wiring]
    on_call: Callable[[Call], None] = lambda _: None
    """Sees each call of KCL before it is made, and may keep it to see how it went."""

    def runners(self, pipeline: Pipeline, on_call: Callable[[Call], None]) -> Sequence[Runner]:
        def tell_both(call: Call) -> None:
            self.on_call(call)
            on_call(call)

        return runners_for(pipeline, self.wiring(pipeline), self.function, tell_both)
