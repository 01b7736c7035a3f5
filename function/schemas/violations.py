"""What is wrong with an object, as values, and in the API server's words."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple

from function.common.wording import listed, printable, quoted
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath, format_path, value_at
from function.objects.kubernetes import is_secret
from function.objects.redaction import MASK, masked, scrubbed
from function.objects.values import Object, dig

Fault = Literal[
    "type",
    "required",
    "enum",
    "too-long",  # A string, list or map over its limit.
    "value",  # Any other limit, pattern or alternative.
    "duplicate",
    "format",
    "unknown",
    "metadata",
    "rule",  # A CEL rule.
    "transition",  # A rule that reads `oldSelf`, or a field that is immutable in another way.
    "controller",  # A second owner that is a controller.
    "conflict",  # A field of another manager, applied without force.
    "not-served",
    "policy",  # A ValidatingAdmissionPolicy.
]

_HEADINGS = {"enum": "Unsupported value", "duplicate": "Duplicate value"}
_LONGEST_KEY = 100  # To look for a likely spelling of.


class Violation(NamedTuple):
    path: FieldPath
    value: Any
    """ABSENT where the field is missing, or its value does not matter. A Secret's value is masked."""
    rule: str
    """What is wrong, in words."""
    fault: Fault = "value"

    def __str__(self) -> str:
        is_shown = self.value is not ABSENT and self.fault not in ("unknown", "too-long")
        shown = f"{_HEADINGS.get(self.fault, 'Invalid value')}: {quoted(self.value)}" if is_shown else ""
        return printable(": ".join(filter(None, (format_path(self.path), shown, self.rule))))


class Unchecked(NamedTuple):
    """A rule that has neither passed nor failed."""

    path: FieldPath
    rule: str
    """Empty for all that is left to check of the object."""
    reason: str

    def __str__(self) -> str:
        what = f"the rule {quoted(self.rule)} was" if self.rule else "some rules were"
        return printable(f"{format_path(self.path)}: {what} not checked: {self.reason}".removeprefix(": "))


class Verdict(NamedTuple):
    value: Object
    """The object as it is stored, or would be if it were not refused."""
    violations: list[Violation]
    """Why the write is refused, if it is."""
    unchecked: list[Unchecked]
    dropped: Sequence[Violation] = ()
    """The unknown fields that are pruned, and do not make the write fail."""
    undecided: Sequence[FieldPath] = ()
    """The fields that an apply may remove or keep, since the object does not say who set them. `value` keeps them."""
    warnings: Sequence[Violation] = ()
    """What policies find that only warn or audit."""
    is_malformed: bool = False
    """Whether it is refused before validation. Crossplane goes on after an invalid resource, but not after this."""


def required(path: FieldPath, why: str = "") -> Violation:
    return Violation(path, ABSENT, f"Required value: {why}".removesuffix(": "), "required")


def forbidden(path: FieldPath, why: str, fault: Fault = "value") -> Violation:
    return Violation(path, ABSENT, f"Forbidden: {why}", fault)


def duplicate(path: FieldPath, value: Any) -> Violation:
    return Violation(path, value, "", "duplicate")


def unsupported(path: FieldPath, value: Any, allowed: Iterable[Any]) -> Violation:
    return Violation(path, value, f"supported values: {listed(map(quoted, allowed))}", "enum")


def wrong_type(path: FieldPath, value: Any, types: Iterable[str]) -> Violation:
    return Violation(path, value, f"must be of type {' or '.join(types)}", "type")


def unknown_field(path: FieldPath, value: Any, known: Object) -> Violation:
    key = str(path[-1])
    by_lower_case = {name.lower(): name for name in known}
    if close := get_close_matches(key[:_LONGEST_KEY].lower(), by_lower_case, n=1, cutoff=0.7):
        hint = f"; did you mean {by_lower_case[close[0]]}?"
    else:  # Perhaps it is only one level too high.
        parents = [name for name, own in known.items() if dig(own, "properties", key) is not None]
        hint = f"; did you mean {parents[0]}.{key}?" if parents else ""
    return Violation(path, value, f"unknown field{hint}", "unknown")


def verdict_of(given: Object, value: Object, old: Object | None, findings: Sequence[Violation | Unchecked]) -> Verdict:
    """Sort findings into a verdict. `given` is the object as it was sent, since pruning may take a Secret's kind."""
    violations = redacted((found for found in findings if isinstance(found, Violation)), given, old)
    return Verdict(value, violations, [found for found in findings if isinstance(found, Unchecked)])


def redacted(violations: Iterable[Violation], obj: Object, old: Object | None) -> list[Violation]:
    """Return each of an object's violations once, without the values of Secrets."""
    return list({(found.path, found.rule): _redact_secret_values(found, obj, old) for found in violations}.values())


def _redact_secret_values(violation: Violation, obj: Object, old: Object | None) -> Violation:
    """Show nothing of a Secret but its metadata: a misspelt `stringData` holds the same values."""
    shown, parent = masked(violation.value), obj
    for step in violation.path:
        is_hidden = is_secret(parent) and step not in ("apiVersion", "kind", "metadata", "type")
        if shown is not ABSENT and shown is not None and (is_hidden or step == "stringData"):
            shown = MASK
        parent = value_at(parent, (step,))
    rule = scrubbed(violation.rule, obj, old) if violation.fault in ("rule", "transition", "policy") else violation.rule
    return violation._replace(value=shown, rule=rule)
