"""One XR of a snapshot as a workspace, for the tools that otherwise read an XR and a Composition from files."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from function.common.errors import FunctionError
from function.common.wording import listed, nearest, quoted
from function.crossplane.pipelines import Pipeline
from function.crossplane.revisions import Compositions
from function.crossplane.world import Store
from function.fn import Function
from function.objects.kubernetes import Ref, type_of
from function.objects.values import Object
from function.simulator.platform import Platform
from function.workspace.inputs import Inputs
from function.workspace.jobs import Job, Workspace
from function.workspace.policies import read_policies
from function.workspace.projects.layout import Project, find_project
from function.workspace.revisions import Revisions
from function.workspace.runners import Wiring, may_be_embedded
from function.workspace.snapshots import Snapshot


class XrName(NamedTuple):
    kind: str
    """With or without its group, in any case."""
    namespace: str
    name: str

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = text.split("/")
        if len(parts) not in (2, 3) or not all(parts):
            raise FunctionError(f"--xr: expected KIND/NAME or KIND/NAMESPACE/NAME, not {quoted(text)}")
        return cls(parts[0], parts[1] if parts[2:] else "", parts[-1])

    def matches(self, ref: Ref) -> bool:
        is_kind = self.kind.lower() in (ref.kind.lower(), f"{ref.kind}.{ref.group}".lower())
        return is_kind and ref.name == self.name and self.namespace in ("", ref.namespace)

    def __str__(self) -> str:
        return "/".join(filter(None, self))


class SnapshotWorkspace(Workspace):
    """An XR with its Compositions, from a snapshot. One that `--compositions` names replaces its namesake."""

    def __init__(self, inputs: Inputs, snapshot: Snapshot, name: XrName) -> None:
        super().__init__(inputs)
        self.policies = read_policies(inputs.policies, snapshot.of_kind)
        self._snapshot, self._xr = snapshot, _find(snapshot, name)
        self.store = Store(self.store.objects(), snapshot)
        self.wiring = replace(self.wiring, functions=snapshot.functions, as_deployed=not inputs.compositions)

    @cached_property
    def project(self) -> Project | None:
        return find_project(next(iter(self.inputs.compositions), Path()))

    def subjects(self) -> list[Object]:
        return [self._xr]

    def platform(self, function: Function, *, validate: bool = True) -> Platform:
        catalogues = [self.catalogue, self._snapshot.catalogue]
        return Platform(
            catalogues, self._compositions, is_whole=True, enforce=False, validate=validate, policies=self.policies
        )

    def job(self, subject: Object) -> Job:
        xrd = self._snapshot.catalogue.xrd(*type_of(subject))
        try:
            pipeline = self._compositions.select(subject, xrd)[0].pipeline
        except FunctionError as error:
            raise FunctionError(f"{self._snapshot.name}: {Ref.of(subject)}: {error}") from None
        wiring, state = self._wiring_for(self.wiring, pipeline), self._snapshot.state(subject)
        return Job(pipeline, wiring, state, self.store, self.context, any_scope=False)

    @cached_property
    def _compositions(self) -> Compositions:
        own = self._revisions() if self.inputs.compositions else []
        edited = {each.composition: each.definition for each in own}
        live = Revisions(self._snapshot)
        kept = (each for each in live.revisions if each.composition not in edited)
        return Compositions((live.compositions | edited).values(), [*kept, *own])

    def _wiring_in(self, job: Job, pipeline: Pipeline) -> Wiring:
        return self._wiring_for(job.wiring, pipeline)

    def _wiring_for(self, wiring: Wiring, pipeline: Pipeline) -> Wiring:
        written = self._all_compositions.get(pipeline.name) if self.inputs.compositions else None
        calls_project = any(may_be_embedded(step, wiring) for step in pipeline.steps)
        return replace(
            wiring,
            position=written.position if written else None,
            stand_ins=self._stand_ins_in(pipeline),
            project=self.project if calls_project else None,
        )


def _find(snapshot: Snapshot, name: XrName) -> Object:
    known = {ref: ref for ref in map(Ref.of, snapshot.xrs())} | snapshot.claimed
    found = [ref for ref in known if name.matches(ref)]
    if len(found) > 1:
        names = listed(f"{each.full_kind}/{each.full_name}" for each in found)
        raise FunctionError(f"{snapshot.name}: --xr {name} may mean {names}")
    if not found or not (xr := snapshot.xr(known[found[0]])):
        hint = f"; the nearest is {nearest(str(name), (f'{it.kind}/{it.full_name}' for it in known))}" if known else ""
        raise FunctionError(f"{snapshot.name}: it has no XR or claim {name}{hint}")
    return xr
