"""What is wrong with an object, as values."""

from typing import Any, Literal, NamedTuple

from function.common.wording import printable, quoted
from function.objects.diff import ABSENT
from function.objects.fieldpath import format_path
from function.objects.values import Object

Steps = tuple[str | int, ...]

Fault = Literal[
    "type", "required", "enum", "too-long", "value", "duplicate", "format", "unknown", "metadata", "rule", "transition"
]
"""`too-long` is a string, list or map over its limit, and `value` any other limit, pattern or alternative. `rule` is a
CEL rule, and `transition` one that reads `oldSelf`, or a field that is immutable in another way."""


KEYWORD_FAULTS = ("type", "required", "enum", "too-long", "value", "duplicate")
"""These are worded as JSON Schema validators word them. Users' test files match on that, so it must stay."""

_LONGEST = 300


def shortened(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}...{text[-_LONGEST // 2 :]}"


class Violation(NamedTuple):
    path: Steps
    value: Any
    """ABSENT where the field is missing. A Secret's value is masked."""
    rule: str
    """What is wrong, in words."""
    fault: Fault

    def __str__(self) -> str:
        if self.value is ABSENT:
            text = self.rule
        elif self.fault in KEYWORD_FAULTS:
            text = f"{shortened(self.value)} {self.rule}"
        else:
            text = f"{self.rule} (found {quoted(self.value)})"
        return printable(f"{format_path(self.path)}: {text}".removeprefix(": "))


class Unchecked(NamedTuple):
    """A rule that has neither passed nor failed."""

    path: Steps
    rule: str
    """Empty for all that is left to check of the object."""
    reason: str

    def __str__(self) -> str:
        what = f"the rule {quoted(self.rule)} was" if self.rule else "some rules were"
        return printable(f"{format_path(self.path)}: {what} not checked: {self.reason}".removeprefix(": "))


class Verdict(NamedTuple):
    value: Object
    """The object as it would be stored: pruned and defaulted."""
    violations: list[Violation]
    unchecked: list[Unchecked]
