"""Plays an XR forward under one Composition, on the objects of a snapshot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from function.call.annotations import RETAINED
from function.call.caller import Call
from function.common.errors import FunctionError
from function.compose.aliases import program_key
from function.compose.lifecycle.ordering import HELD_BACK
from function.crossplane.errors import PipelineError
from function.crossplane.rounds import Round, XrState
from function.crossplane.world import Selector, Store
from function.fn import Function
from function.objects.kubernetes import Ref, annotations
from function.objects.redaction import holds_digest, with_other_digests
from function.objects.values import Object
from function.tools.plan.effects import Future, xr_view
from function.workspace.jobs import Job
from function.workspace.snapshots import Snapshot

_MOST_ROUNDS = 6  # Enough for a chain of deletions or creations. What is left then waits for a provider, or flaps.


@dataclass
class Reading:
    """The snapshot as one XR sees it, with a note of what it has read."""

    snapshot: Snapshot
    fixtures: Store
    """From files. They come before the snapshot's objects, and answer for their kinds where it cannot."""
    rekeyed: bool = False
    """Give the secrets other digests, to find out what depends on them."""
    gone: set[Ref] = field(default_factory=set)
    own: Store | None = None
    saw_secret: bool = False

    def select(self, selector: Selector) -> Sequence[Object]:
        found = {Ref.of(each): each for each in (self.own or self.fixtures).select(selector)}
        try:
            if selector.name is None or not found:
                found = {Ref.of(each): each for each in self.snapshot.select(selector)} | found
        except FunctionError:
            if not self.fixtures.select(Selector(selector.api_version, selector.kind)):
                raise
        return self._noted([each for ref, each in found.items() if ref not in self.gone])

    def _noted(self, found: list[Object]) -> list[Object]:
        if not holds_digest(found):
            return found
        self.saw_secret = True
        return with_other_digests(found) if self.rekeyed else found

    def schema(self, api_version: str, kind: str) -> Object | None:
        return self.snapshot.schema(api_version, kind)

    def namespaced(self, api_version: str, kind: str) -> bool:
        return self.snapshot.namespaced(api_version, kind)


def play(job: Job, state: XrState, world: Reading, function: Function) -> Future:
    """Reconcile until nothing comes or goes, and the XR's status holds still."""
    future, start = Future(), state.composed
    for _ in range(_MOST_ROUNDS):
        world.own = Store([*state.composed.values(), state.xr], world.fixtures)
        try:
            round_ = replace(job, state=state, world=world).run(function, _silence)
        except PipelineError as error:
            future.failure = str(error)
            break
        _record(future, round_, start)
        world.gone = world.gone.union(map(Ref.of, round_.deleted.values())) - set(
            map(Ref.of, round_.resources.values())
        )
        if round_.resources.keys() == state.composed.keys() and _holds_still(state.xr, round_.xr):
            break
        state = state.after(round_)
    return future


def _record(future: Future, round_: Round, start: Mapping[str, Object]) -> None:
    retained = {key for key, resource in round_.resources.items() if RETAINED in annotations(resource)}
    future.resources = {key: resource for key, resource in round_.resources.items() if key not in retained}
    future.xr = xr_view(round_.xr, round_.connection_details)
    future.deleted |= {*round_.deleted, *retained} & start.keys()
    future.held_back = set(map(str, round_.context.get(HELD_BACK) or ()))
    current = {program_key(key, resource): key for key, resource in future.resources.items()}
    for key in future.deleted - future.resources.keys():
        if successor := current.get(program_key(key, start[key])):
            future.successors[key] = successor


def _holds_still(before: Object, after: Object) -> bool:
    return xr_view(before, {}) == xr_view(after, {})


def _silence(call: Call) -> None:
    call.on_print = lambda _: None
