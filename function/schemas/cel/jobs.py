"""What passes between the validator and the process that evaluates for it."""

from typing import Any, Literal, NamedTuple

CPU_SECONDS = 2  # For one object. The API server's budget for its rules is about a second's work.
MEMORY = 2**30
POLICY_VARIABLES = ("object", "oldObject", "params", "namespaceObject", "request")
NOT_CODE = r"""[rR](?:"[^"]*"|'[^']*')|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//.*"""  # Strings and comments.
_LONGEST_MESSAGE = 5 * 2**10


class Expression(NamedTuple):
    text: str
    variables: dict[str, Any]


class Compilation(NamedTuple):
    """A rule to check against its schema's types. Its result is the estimated cost of one evaluation."""

    text: str
    schema: dict[str, Any]
    old_is_optional: bool
    wanted: str
    """The type that it must have."""


class Search(NamedTuple):
    pattern: str
    text: str


class RuleResult(NamedTuple):
    kind: Literal["value", "error", "unchecked", "stopped"]
    """An error is the expression's own, which the API server would meet too. Stopped is by a limit above."""
    value: Any
    """A boolean, a string or a cost; for the other kinds, the reason."""

    @property
    def message(self) -> str:
        """The result of a `messageExpression`, or nothing if the API server would not show it."""
        text = self.value.strip() if self.kind == "value" and isinstance(self.value, str) else ""
        return "" if "\n" in text or len(text) > _LONGEST_MESSAGE else text


Computation = Expression | Compilation | Search


def with_optional_old_self(text: str) -> str:
    """Make a rule take `oldSelf` as a list of one value or none, since Python cannot pass an optional value."""
    return f"[oldSelf[?0]].map(oldSelf, {text}\n)[0]"
