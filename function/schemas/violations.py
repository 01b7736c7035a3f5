"""What is wrong with an object, as values."""

from typing import Any, Literal, NamedTuple

from function.common.wording import printable, quoted
from function.objects.diff import ABSENT
from function.objects.fieldpath import format_path

Steps = tuple[str | int, ...]

Fault = Literal[
    "type", "required", "enum", "too-long", "value", "duplicate", "format", "unknown", "metadata", "rule", "transition"
]
"""`too-long` is a string, list or map over its limit, and `value` any other limit, pattern or alternative. `rule` is a
CEL rule, and `transition` one that reads `oldSelf`, or a field that is immutable in another way."""


class Violation(NamedTuple):
    path: Steps
    value: Any
    """ABSENT where the field is missing. A Secret's value is masked."""
    rule: str
    """What the field must be, in words."""
    fault: Fault

    def __str__(self) -> str:
        found = "" if self.value is ABSENT else f" (found {quoted(self.value)})"
        return printable(f"{format_path(self.path)}: {self.rule}{found}".removeprefix(": "))


class Unchecked(NamedTuple):
    """A rule that has neither passed nor failed."""

    path: Steps
    rule: str
    reason: str
    stopped: bool = False
    """It ran for too long. The API server has a budget too, and refuses an object that exceeds it."""

    def __str__(self) -> str:
        text = f"{format_path(self.path)}: the rule {quoted(self.rule)} was not checked: {self.reason}"
        return printable(text.removeprefix(": "))
