"""Failures that are a reconcile's outcome, as opposed to a file that cannot be used."""

from collections.abc import Sequence

from function.common.errors import FunctionError, Kind, SourceLocation
from function.crossplane.world import AnsweredRequirement


class PipelineError(FunctionError):
    """Crossplane would fail this reconcile too, and change nothing."""

    def __init__(
        self, *parts: str | SourceLocation, kind: Kind = "other", excerpt: Sequence[str] = (), key: str = ""
    ) -> None:
        super().__init__(*parts, kind=kind, key=key)
        self.excerpt = excerpt
        """The program's lines at the message's places."""
        self.step = ""
        """The name of the step that failed, if one did."""
        self.result = ""
        """The message of the step's fatal result, if it gave one."""
        self.requirements: Sequence[AnsweredRequirement] = ()
        """What the steps had asked for by then."""

    def with_excerpt(self) -> str:
        return "\n  ".join([str(self), *self.excerpt])


class UnansweredError(FunctionError):
    """A world that is only a part of a cluster cannot tell what was asked."""


class RejectedError(FunctionError):
    """The API server would refuse this XR."""
