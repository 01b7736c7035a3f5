"""The cases of a search: an XR, and the transitions that its resources go through."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from function.environment.statuses import Phase
from function.objects.fieldpath import FieldPath
from function.objects.kubernetes import Ref
from function.objects.values import Object


@dataclass(frozen=True)
class Transition:
    """One step of a history, in terms that still make sense for a smaller XR."""

    phases: Mapping[str, Phase] = field(default_factory=dict)
    pending: tuple[str, ...] = ()
    patch: Object = field(default_factory=dict)
    reverse: FieldPath = ()
    """The way to a list of the XR that is put in reverse order."""
    missing: tuple[Ref, ...] = ()
    """The fixtures that are not there from now on."""
    settle: bool = False
    """Each resource becomes ready once it exists, for as many reconciles as that takes."""


@dataclass(frozen=True)
class SearchCase:
    """All that it takes to run one case again."""

    xr: Object
    transitions: tuple[Transition, ...]
