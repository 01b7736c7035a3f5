"""Failures that are the render's answer, as opposed to a file that cannot be used."""

from function.common.errors import FunctionError


class PipelineError(FunctionError):
    """Crossplane would fail this reconcile too, and change nothing."""

    def __init__(self, message: str, excerpt: str = "") -> None:
        super().__init__(f"{message}\n{excerpt}" if excerpt else message)
        self.message = message
        """Without the excerpt of the program."""


class RejectedError(FunctionError):
    """The API server would refuse this XR."""
