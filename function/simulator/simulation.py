"""The one loop: XRs are reconciled, parents first, while the environment plays providers and people."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Self

from function.common.errors import FunctionError
from function.crossplane.observing import is_paused
from function.crossplane.pipelines import Pipeline
from function.crossplane.rendered import Observed
from function.objects.kubernetes import Ref, is_being_deleted, meta, type_of
from function.objects.values import Object
from function.simulator.changes import Change
from function.simulator.collector import GarbageCollector
from function.simulator.controller import Controller, Given
from function.simulator.diagnostics import Diagnostic
from function.simulator.platform import Functions
from function.simulator.store import ObjectStore
from function.simulator.trace import Reconcile, Trace
from function.simulator.usages import Usages

Environment = Callable[["Simulation"], None]
"""What providers and people do before each pass, by writing to `Simulation.objects`."""

_DEEPEST = 16  # An XR that composes its own kind without end would otherwise be followed for ever.
_MOST_PASSES = 200
# Passes in a row in which nothing new comes or goes. A status also takes one for each level that it climbs.
_PATIENCE = 8


def finishing_deletions(simulation: "Simulation") -> None:
    """The environment in which providers only let go of what is deleted."""
    for ref in simulation.terminating():
        simulation.objects.patch(ref, {"metadata": {"finalizers": None}})


class Simulation:
    def __init__(
        self, objects: ObjectStore, functions: Functions, context: Object | None = None, usages: Usages | None = None
    ) -> None:
        """`context` is what each pipeline starts with. `usages` spares many simulations of one world an index each."""
        self.objects, self.functions = objects, functions
        self.roots: list[Ref] = []
        """The outermost XRs. One that is in the world is reconciled once it is woken, or something of it is written."""
        self.operation: Pipeline | None = None
        self.follow: Callable[[tuple[str, ...]], bool] = lambda _: True
        """Whether to reconcile the nested XR at a path of keys. If not, it is a resource like any other."""
        self._collector = GarbageCollector(objects, usages)
        self._controller = Controller(objects, functions, self._collector, context or {})
        self._reconciles: list[Reconcile] = []
        self._changes: list[Change] = []
        self._woken: set[Ref] = set()
        self._converged = False

    def add(self, state: Observed, pipeline: Pipeline) -> Ref:
        """Store an XR and its resources as files give them. As with Crossplane's CLI, a pause does not stop it."""
        ref, composed = self.objects.put(state.xr, Ref.of(state.xr)), {}
        for key, resource in state.composed.items():
            namespace = meta(resource, "namespace") or ref.namespace
            named = Ref.to(*type_of(resource), namespace, meta(resource, "name") or f"<{key}>")
            is_shared = self.objects.is_written(named := self.objects.scoped(named))
            composed[key] = self.objects.put(
                resource, Ref.to(*type_of(resource), "", f"<{key}>") if is_shared else named
            )
        self._controller.given[ref] = Given(state.legacy, pipeline, composed)
        self._collector.track(ref, composed.values())
        self.roots.append(ref)
        return ref

    def fork(self) -> Self:
        """Return a simulation that goes its own way from here."""
        other = copy(self)
        other.objects, other.roots, other._woken = self.objects.fork(), list(self.roots), set(self._woken)
        other._collector = self._collector.fork(other.objects)
        other._controller = self._controller.fork(other.objects, other._collector)
        other._reconciles, other._changes = list(self._reconciles), list(self._changes)
        return other

    @property
    def root(self) -> Ref:
        return self.roots[0]

    @property
    def trace(self) -> Trace:
        return Trace(self._reconciles, self._changes, self._converged)

    def refs(self, xr: Ref | None = None) -> dict[str, Ref]:
        """Return by key where an XR's resources are stored."""
        return self._controller.refs(xr or self.root)

    def composed(self, xr: Ref | None = None) -> dict[str, Object]:
        return self._controller.composed(xr or self.root)

    def is_xr(self, resource: Object) -> bool:
        return self.objects.platform.is_xr(resource)

    def xrs(self) -> dict[tuple[str, ...], Ref]:
        """Return the first root and the XRs in it, by the keys that lead to them."""
        return dict(self._walk(self.root, ()))

    def wake(self, xr: Ref) -> None:
        """Have the next pass reconcile an XR, although nothing of it was written."""
        self._woken.add(xr)

    def reconcile(self, *, nested: bool = True, only: Ref | None = None) -> list[Reconcile]:
        """Make one pass over the XRs, whether or not anything has changed, and then collect garbage."""
        if self.operation:
            return [self._noted(self._controller.operate(self.operation))]
        xrs = self._all() if nested else (((), ref) for ref in self.roots)
        self._converged = False
        return self._pass(each for each in xrs if only in (None, each[1]))

    def settle(self, environment: Environment = lambda _: None) -> Trace:
        """Make passes over the XRs whose inputs have changed, until there are none or they seem to go in circles."""
        if self.operation:
            self.reconcile()
        seen: set[tuple[str, Ref]] = set()
        restless, self._converged = 0, False
        for _ in range(_MOST_PASSES):
            writes, known = self.objects.writes, len(self._changes)
            environment(self)
            done = self._pass(
                each for each in self._all() if each[1] in self._woken or self._controller.is_due(each[1])
            )
            if not done and self.objects.writes == writes:
                self._converged = True
                break
            news = {(each.action, each.ref) for each in self._changes[known:] if each.action != "update"} - seen
            seen, restless = seen | news, 0 if news else restless + 1
            if restless > _PATIENCE + max((len(each.path) for each in done), default=0):
                break
        return self.trace

    def delete(self, ref: Ref, *, foreground: bool = False) -> list[Diagnostic]:
        """Delete an object as a person would, or return why that is refused. The next passes tear down what it owns."""
        if refusal := self._collector.refusal(ref):
            return [refusal]
        self._changes += self._collector.delete(ref, foreground=foreground)
        return []

    def terminating(self) -> list[Ref]:
        """Return the objects that have been deleted, and are still there."""
        return self._collector.terminating()

    def stuck(self) -> list[Diagnostic]:
        """Say of each object that is still to go why it has not."""
        return self._collector.stuck()

    def _pass(self, xrs: Iterator[tuple[tuple[str, ...], Ref]]) -> list[Reconcile]:
        done = []
        for path, ref in xrs:
            self._woken.discard(ref)
            if self._is_active(ref):
                done.append(self._noted(last := self._controller.reconcile(ref, path)))
                if last.error and ref in self._controller.given:
                    raise last.error
        self._changes += self._collector.collect()
        return done

    def _is_active(self, ref: Ref) -> bool:
        if not (xr := self.objects.get(ref)) or self._collector.is_terminating(ref):
            return False
        return ref in self._controller.given or not (is_paused(xr) or is_being_deleted(xr))

    def _noted(self, done: Reconcile) -> Reconcile:
        self._reconciles.append(done)
        self._changes += done.changes
        return done

    def _all(self) -> Iterator[tuple[tuple[str, ...], Ref]]:
        for root in self.roots:
            yield from self._walk(root, ())

    def _walk(self, ref: Ref, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Ref]]:
        """Yield an XR, and only then look for those in it, since the caller's reconcile may have made some."""
        if len(path) > _DEEPEST:
            raise FunctionError(f"{ref}: XRs are nested more than {_DEEPEST} deep")
        yield path, ref
        composed = self.composed(ref)
        for key, child in sorted(self.refs(ref).items()):
            if self.is_xr(composed[key]) and self.follow((*path, key)):
                yield from self._walk(self.objects.platform.reconciled_as(child), (*path, key))
