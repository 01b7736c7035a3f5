"""The files and values that a user gives a tool, on the command line or in a test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from function.common.errors import FunctionError
from function.crossplane.builtin.stand_in import StandIn
from function.objects.values import Object
from function.workspace.documents import Origin
from function.workspace.projects.layout import PROJECT_FILES, Project, find_project


@dataclass(frozen=True)
class Inputs:
    subject: Origin | None
    """The XRs, claims or Operation. None where a tool makes its own XRs."""
    composition: Origin | None = None
    functions: Path | None = None
    xrd: Origin | None = None
    annotations: Mapping[str, str] = field(default_factory=dict)
    context: Object = field(default_factory=dict)
    context_files: Mapping[str, Path] = field(default_factory=dict)
    credentials: Sequence[Origin] = ()
    observed: Sequence[Origin] = ()
    required: Sequence[Origin] = ()
    schemas: Sequence[Path] = ()
    policies: Sequence[Path] = ()
    compositions: Sequence[Path] = ()
    """More Compositions and XRDs, for nested XRs."""
    watched: Origin | None = None
    xr: str | None = None
    """In place of `subject` and `composition`, the name of an XR in the snapshot, or else in a cluster."""
    snapshot: Path | None = None
    stand_ins: Mapping[str, StandIn] = field(default_factory=dict)
    skipped: Sequence[str] = ()
    """Steps to leave out of the pipelines that have them."""
    base: Path = Path()
    """Where to look first for a source that is a relative path."""
    like: str | None = None
    default_engine: str = ""
    validate: bool = False
    tested: Project | None = None
    """The project, for its own tests. As with its own runner, only `xrd` gives defaults, and no input is refused."""

    def paths(self) -> list[Path]:
        single = (self.subject, self.composition, self.functions, self.xrd, self.watched, self.snapshot)
        many = (*self.context_files.values(), *self.credentials, *self.observed, *self.required, *self.schemas)
        return [path for path in (*single, *many, *self.compositions, *self.policies) if isinstance(path, Path)]

    def project_paths(self) -> list[Path]:
        """Return what else a render may rest on, inside a project or once one has been mended."""
        start = next((path for path in (self.composition, self.subject) if isinstance(path, Path)), Path())
        try:
            project = find_project(start)
            return [project.file, project.folder("apis"), project.folder("functions")] if project else []
        except FunctionError:
            return [folder / name for folder in start.absolute().parents for name in PROJECT_FILES]

    def check(self, *, is_operation: bool) -> None:
        """Raise if the arguments do not go with what the subject's file holds."""
        if is_operation:
            if not isinstance(self.subject, Path) and not self.tested:
                raise FunctionError(f"{self.subject}: an Operation must be in a file of its own")
            if (self.composition and self.functions) or self.observed or self.xrd:
                raise FunctionError(f"{self.subject}: an Operation takes no Composition, XRD or observed resources")
        elif not self.composition and not self.xr:
            raise FunctionError(f"{self.subject}: an XR needs its Composition as the next argument")
        elif self.watched:
            raise FunctionError(f"{self.subject}: this is an XR, and only an Operation has a watched resource")
