"""One type for whatever is wrong, or could not be checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from function.common.errors import FunctionError, SourceLocation
from function.common.wording import quoted
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath, format_path
from function.objects.kubernetes import Ref
from function.schemas.violations import Verdict, Violation

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Diagnostic:
    code: str
    severity: Severity
    message: str
    """It names the field, and leaves the resource to `subject`."""
    resource: Ref | None = None
    key: str | None = None
    """The composed resource's key. None for the XR itself."""
    xr_path: tuple[str, ...] = ()
    """The keys that lead from the outermost XR to the one that it concerns."""
    path: FieldPath = ()
    value: Any = ABSENT
    location: SourceLocation | None = None
    excerpt: Sequence[str] = ()
    fault: str = ""
    """The `Violation.fault` of a refusal, the `FunctionError.kind` of a failure, or an `Unchecked.reason`."""
    rule: str = ""
    """The rule that was broken or not checked, without the value."""
    cause: str = ""
    """Equal for diagnostics that one edit would mend."""
    held: bool = False
    """Whether the resource is held back, so that this is yet to happen."""

    @property
    def subject(self) -> str:
        name = f" ({f'{self.resource.kind} {self.resource.name}'.strip()})" if self.resource else ""
        return f"the XR{name}" if self.key is None else f"resource {quoted(self.key)}{name}"

    def __str__(self) -> str:
        return f"{self.subject}: {self.message}"


def of_error(code: str, error: FunctionError, resource: Ref | None) -> Diagnostic:
    excerpt = getattr(error, "excerpt", ())
    return Diagnostic(code, "error", str(error), resource, location=error.location, excerpt=excerpt, fault=error.kind)


def of_verdict(verdict: Verdict, resource: Ref, key: str | None) -> Iterator[Diagnostic]:
    outcomes: list[tuple[str, Severity, Sequence[Violation]]] = [
        ("refused", "error", verdict.violations),
        ("pruned", "warning", verdict.dropped),
        ("policy", "warning", verdict.warnings),
    ]
    for code, severity, violations in outcomes:
        for each in violations:
            found = {"path": each.path, "value": each.value, "fault": each.fault, "rule": each.rule}
            yield Diagnostic(code, severity, str(each), resource, key, **found)
    for rule in verdict.unchecked:
        yield Diagnostic(
            "unchecked", "note", str(rule), resource, key, path=rule.path, fault=rule.reason, rule=rule.rule
        )
    for path in verdict.undecided:
        message = f"{format_path(path)}: it goes if Crossplane set it, and without managedFields nothing tells"
        yield Diagnostic("undecided", "warning", message, resource, key, path=path)


def without_value(violation: Violation) -> str:
    """Word a violation so that it reads the same for every object that breaks the rule."""
    return str(violation._replace(value=ABSENT) if violation.rule else violation)
