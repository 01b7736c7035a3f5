"""One Composition to judge, with its XRD and all that its reconciles need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from function.crossplane.pipelines import composed_type
from function.fn import Function
from function.objects.values import Object
from function.schemas.catalogue import KindSchema
from function.schemas.validation import admit
from function.schemas.xrd import Xrd
from function.workspace.jobs import Job, Workspace
from function.workspace.program_text import ProgramText
from function.workspace.projects.schemas import schemas_for


@dataclass(frozen=True)
class Subject:
    workspace: Workspace
    job: Job
    """With no state."""
    source: ProgramText
    examples: Sequence[Object] = ()
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, workspace: Workspace, job: Job, function: Function) -> Self:
        project, failures = workspace.project, []
        if project:
            models = schemas_for(function, project, workspace.inputs.schemas)
            failures = [] if workspace.inputs.schemas else models.fetch_into(workspace.catalogue)
            job = replace(job, wiring=replace(job.wiring, models=models))
        return cls(workspace, replace(job, state=None), ProgramText.of(job, function), notes=list(map(str, failures)))

    @property
    def xr_type(self) -> tuple[str, str]:
        return composed_type(self.job.pipeline.definition)

    @property
    def xrd(self) -> Xrd | None:
        return self.workspace.catalogue.xrd(*self.xr_type)

    @property
    def kind(self) -> KindSchema | None:
        return self.workspace.catalogue.find(*self.xr_type)

    def admitted(self, xr: Object, old: Object | None = None) -> Object | None:
        """Return the XR as the API server would store it, or None if it would refuse it."""
        if not self.kind:
            return xr
        verdict = admit(self.kind, xr, old)
        return None if verdict.violations else verdict.value
