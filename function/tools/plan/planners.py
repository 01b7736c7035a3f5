"""Spreads planning over the machine's cores. Each process has a planner of its own, with its own engine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from function.common.cores import In, Out, collecting_less_often, spread
from function.crossplane.world import Store
from function.engine.processes.capacity import cpus
from function.fn import Function
from function.settings import Settings
from function.simulator.usages import Usages
from function.tools.plan.planner import Detailer, Planner
from function.tools.plan.reach import Reach
from function.tools.plan.requirements import SharedWrites
from function.workspace.documents import values_in
from function.workspace.runners import check_engine


@dataclass(frozen=True)
class Planners:
    reach: Reach
    old_settings: Settings
    new_settings: Settings
    required: Sequence[Path]
    detailer: Detailer | None

    def map(
        self, work: Callable[[Planner, In], Out], items: Sequence[In], elsewhere: SharedWrites | None = None
    ) -> list[Out]:
        @contextmanager
        def prepare() -> Iterator[Callable[[In], Out]]:
            with self.one(elsewhere) as planner:
                yield partial(work, planner)

        return list(spread(prepare, items, self.new_settings.engine.workers or cpus()))

    @contextmanager
    def one(self, elsewhere: SharedWrites | None = None) -> Iterator[Planner]:
        reach, snapshot = self.reach, self.reach.old.snapshot
        fixtures = Store(values_in(self.required), snapshot)
        with collecting_less_often(), ExitStack() as stack:
            old = new = stack.enter_context(Function(self.old_settings))
            if self.old_settings != self.new_settings:
                new = stack.enter_context(Function(self.new_settings))
            for side, function in ((reach.old, old), (reach.new, new)):
                if function.settings.like or side.wiring.engine:
                    check_engine(function, side.wiring.engine)
            usages, elsewhere = Usages(snapshot.of_kind), elsewhere or SharedWrites({}, snapshot)
            yield Planner(snapshot, fixtures, usages, reach, (old, new), elsewhere, self.detailer)
