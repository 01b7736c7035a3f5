"""The answers, as values that text, JSON and HTML are made from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from function.common.errors import SourceLocation
from function.engine.causes import Role
from function.objects.fieldpath import FieldPath
from function.objects.kubernetes import Ref

InputKind = Literal["xr", "observed", "desired", "context", "required", "credentials", "params", "option", "volatile"]


class SourceLine(NamedTuple):
    """A line that an answer points at."""

    place: SourceLocation
    """In the user's own file, which for an inline program is the Composition's."""
    code: str
    is_kcl: bool = True
    """Otherwise it is a line of the Composition's YAML."""


@dataclass(frozen=True)
class FieldInput:
    """Something that a program read on its way to a field."""

    kind: InputKind
    name: str
    """The key of the resource, or the name of the requirement, that it is in."""
    path: FieldPath
    label: str
    """Such as `spec.size of the XR`."""
    value: Any
    """`ABSENT` if it is not set. For the role `shape`, a map's keys or a list's length."""
    role: Role
    note: str = ""
    """Such as that it is the XRD's default."""
    origin: "Field | None" = None
    """Where it got its own value: in an outer XR, a nested one or an earlier step."""


@dataclass(frozen=True)
class BranchTaken:
    """A condition or a loop on which a field or a resource depends."""

    line: SourceLine
    text: str
    outcome: bool | None
    """None for a loop, whose text is what it goes through."""
    inputs: Sequence[FieldInput]


@dataclass(frozen=True)
class FieldWrite:
    """One setting of a field."""

    step: str
    """Empty for Crossplane's and the API server's own."""
    by: str
    """Such as `a patch`, `the annotation krm.kcl.dev/keep` or `Crossplane`. Empty for a program's own item."""
    value: Any
    """`ABSENT` if it removed the field, or left it out."""
    line: SourceLine | None = None
    via: Sequence[SourceLine] = ()
    """The other lines that the value came through."""
    inputs: Sequence[FieldInput] = ()
    conditions: Sequence[BranchTaken] = ()
    doubt: str = ""
    """Why the line and the inputs cannot be told."""


@dataclass(frozen=True)
class Field:
    """A field's value, and its history."""

    xr_path: tuple[str, ...]
    key: str | None
    """None for the XR itself, and for the context."""
    path: FieldPath
    value: Any
    writes: Sequence[FieldWrite]
    """In order, so the last one gave it its value."""


@dataclass(frozen=True)
class Absence:
    """Why a resource is not desired."""

    reason: Literal["condition", "waiting", "removed", "renamed", "unknown", "never"]
    message: str
    step: str = ""
    line: SourceLine | None = None
    conditions: Sequence[BranchTaken] = ()
    """Had all of these gone the other way, the resource would be there."""
    inputs: Sequence[FieldInput] = ()
    waits_for: Sequence[str] = ()
    via: Sequence[SourceLine] = ()

    def lines(self) -> list[SourceLine]:
        return list(dict.fromkeys(filter(None, (self.line, *(each.line for each in self.conditions), *self.via))))


@dataclass(frozen=True)
class TreeNode:
    """An XR or a composed resource, in the tree of an XR."""

    keys: tuple[str, ...]
    """Those that lead to it from the root, its own included."""
    ref: Ref
    state: Literal["ready", "unready", "waiting", "deleting"]
    reason: str = ""
    """The rule or the condition that says that it is not ready."""
    message: str = ""
    """What that condition says."""
    line: SourceLine | None = None
    depends_on: Sequence[str] = ()
    """Keys among its siblings."""
    children: "Sequence[TreeNode]" = ()

    def walk(self) -> "Iterator[TreeNode]":
        yield self
        for child in self.children:
            yield from child.walk()
