"""What a plan finds: how two traces differ, for each XR and for each document of the edit."""

from dataclasses import dataclass, field
from typing import Any

from function.common.errors import SourceLocation
from function.objects.kubernetes import Ref
from function.objects.values import Object
from function.simulator.changes import Change
from function.simulator.diagnostics import Diagnostic


@dataclass
class ObjectPlan:
    """What an edit does to one XR, or what becomes of one of the documents that make the edit."""

    ref: Ref
    composition: str = ""
    changes: list[Change] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    skipped: str = ""
    """Why the edit does not reach the XR."""
    generated_spec: Object | None = None
    """The spec of the generated XR that this one is, or is nested in. The user has no other way to see it."""
    location: SourceLocation | None = None
    """Where the document is written, or the XR's Composition."""
    is_answered: bool = False
    """Whether the XR's pipeline gave an answer on the new side."""
    namespaces: set[str] = field(default_factory=set)
    """Those that it needs for new objects, beside its own."""
    new_secret: Ref | None = None
    """The connection Secret that it starts to write."""
    details: list[Any] = field(default_factory=list)
    """What the report asked to be read off each simulation. There is a second one if the XR reads a secret."""

    def fail(
        self, message: str, key: str | None = None, resource: Ref | None = None, location: SourceLocation | None = None
    ) -> None:
        self.diagnostics.append(Diagnostic("fail", "error", message, resource, key, location=location))

    def doubt(self, message: str, key: str | None = None, resource: Ref | None = None) -> None:
        self.diagnostics.append(Diagnostic("unknown", "error", message, resource, key))

    def warn(self, message: str) -> None:
        self.diagnostics.append(Diagnostic("warning", "warning", message))

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity == "error"]

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(each.message for each in self.diagnostics if each.severity == "warning"))

    @property
    def has_effects(self) -> bool:
        return bool(self.changes or self.errors)

    @property
    def is_risky(self) -> bool:
        return bool(self.errors) or any(each.is_risky for each in self.changes)


@dataclass
class Plan:
    documents: list[ObjectPlan]
    xrs: list[ObjectPlan]
    warnings: list[str]
    """Those that concern no XR in particular."""
    against: str = ""
    """The git revision, if the XRs are a repository's own and generated ones."""

    @property
    def parts(self) -> list[ObjectPlan]:
        return [*self.documents, *self.xrs]

    def fails(self, fail_on: str) -> bool:
        """Whether it has any `change`, or for `delete` a risky one."""
        return any(each.has_effects if fail_on == "change" else each.is_risky for each in self.parts)
