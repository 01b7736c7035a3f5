"""One Composition to judge, with its XRD and all that its reconciles need."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from cachetools import LRUCache

from function.crossplane.pipelines import composed_type
from function.fn import Function
from function.objects.fieldpath import leaves
from function.objects.kubernetes import content
from function.objects.values import Object
from function.schemas.catalogue import KindSchema
from function.schemas.structure import SchemaNode
from function.schemas.validation import admit
from function.schemas.violations import Verdict
from function.schemas.xrd import Xrd
from function.workspace.jobs import Job, Workspace
from function.workspace.program_text import ProgramText
from function.workspace.projects.schemas import schemas_for

_MOST_REMEMBERED = 256


@dataclass(frozen=True)
class Subject:
    """The Composition that is being checked."""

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
            job = job.with_wiring(models=models)
        source = ProgramText.of(job.pipeline, job.wiring, function)
        return cls(workspace, replace(job, state=None), source, notes=list(map(str, failures)))

    @property
    def name(self) -> str:
        return self.job.pipeline.name

    @property
    def xr_type(self) -> tuple[str, str]:
        return composed_type(self.job.pipeline.definition)

    @property
    def xrd(self) -> Xrd | None:
        return self.workspace.catalogue.xrd(*self.xr_type)

    @property
    def is_legacy(self) -> bool:
        return bool(self.xrd and self.xrd.legacy)

    @property
    def kind(self) -> KindSchema | None:
        return self.workspace.catalogue.find(*self.xr_type)

    @property
    def spec(self) -> SchemaNode | None:
        """The schema of an XR's spec."""
        return self.kind.root.field("spec") if self.kind else None

    @cached_property
    def given_strings(self) -> frozenset[str]:
        """The strings in the fixtures, the context and the stand-ins."""
        given = [self.workspace.store.objects(), self.job.context, *map(vars, self.job.wiring.stand_ins.values())]
        return frozenset(value for _, value in leaves(given) if isinstance(value, str))

    def admitted(self, xr: Object, old: Object | None = None) -> Object | None:
        """Return the XR as the API server would store it, or None if it would refuse it."""
        if not self.kind:
            return xr
        verdict = self.verdict(xr, old)
        return None if verdict.violations else verdict.value

    def verdict(self, xr: Object, old: Object | None = None) -> Verdict:
        """Return the API server's verdict on an XR. It is kept, as a search comes upon the same XRs often."""
        assert self.kind
        token = json.dumps([xr, old and old | {"metadata": content(old)["metadata"]}])
        if token not in self._verdicts:
            verdict, policies = admit(self.kind, xr, old), self.workspace.policies
            self._verdicts[token] = policies.judged(verdict, self.kind, old) if policies else verdict
        return self._verdicts[token]

    @cached_property
    def _verdicts(self) -> LRUCache[str, Verdict]:
        return LRUCache(_MOST_REMEMBERED)
