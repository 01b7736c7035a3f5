"""The test file. Version 1 must be read for ever: add keys, and never change what one means."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.input_models import Model, OneOrMore, validate_version
from function.common.wording import quoted, type_name
from function.objects.expressions import predicate
from function.objects.values import Object
from function.reports.test_file import VERSION


def _path_or_object(value: Any) -> Any:
    if not isinstance(value, str | dict):
        raise ValueError(f"must be a path or a resource, not {type_name(value)}")
    return value


def _expression(text: str) -> str:
    predicate(text)  # Raises ValueError with the reason.
    return text


def _finding(text: str) -> str:
    from function.checking.findings import FindingSelector  # Other tests need none of the rules.

    FindingSelector.parse(text)  # Raises ValueError with the reason.
    return text


Given = Annotated[str | Object, BeforeValidator(_path_or_object)]
Resources = OneOrMore[Given]


class Expectations(Model):
    """The keys under `expect`."""

    xr: Object = Field(default_factory=dict)
    resources: dict[str, Object] = Field(default_factory=dict)
    absent: list[str] = Field(default_factory=list)
    ready: bool | None = None
    readiness: dict[str, bool] = Field(default_factory=dict)
    assertions: OneOrMore[Annotated[str, AfterValidator(_expression)]] = Field(default_factory=list, alias="assert")
    failure: Annotated[str, AfterValidator(str.strip)] = ""  # Blanks alone would match any failure.
    golden: str = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        stated = self.model_dump(exclude_defaults=True)
        if not stated:
            raise ValueError("it expects nothing")
        if self.failure and len(stated) > 1:
            raise ValueError("a render that fails has no output, so failure must stand alone")
        return self


class CaseRound(Model):
    """One entry of `rounds`."""

    patch: Object = Field(default_factory=dict)
    status: dict[str, Object | None] = Field(default_factory=dict)
    pending: list[str] = Field(default_factory=list)
    edit: dict[str, Object] = Field(default_factory=dict)
    required: Resources | None = None
    settle: bool = False
    expect: Expectations | None = None


class StepStandIn(Model):
    """One entry of `steps`."""

    skip: bool = False
    resources: dict[str, Object] = Field(default_factory=dict)
    context: Object = Field(default_factory=dict)
    xr: Object = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.skip == bool(self.model_fields_set - {"skip"}):
            raise ValueError("needs either skip: true, or some of resources, context and xr")
        return self


class Setup(Model):
    """What a test renders. A test's own value replaces the file's."""

    xr: Given | None = None
    composition: str | None = None
    compositions: OneOrMore[str] | None = None
    nested: bool | None = None
    operation: str | None = None
    functions: str | None = None
    xrd: str | None = None
    observed: Resources | None = None
    required: Resources | None = None
    credentials: Resources | None = None
    schemas: OneOrMore[str] | None = None
    policies: OneOrMore[str] | None = None
    validating: bool | None = Field(default=None, alias="validate")
    watched: Given | None = None
    context: Object | None = None
    steps: dict[str, StepStandIn] | None = None
    replace: dict[str, str] | None = None
    like: str | None = None
    engine: str | None = None


class Case(Setup):
    """One entry of `tests`."""

    name: str = Field(min_length=1)
    patch: Object = Field(default_factory=dict)
    settle: bool = False
    expect: Expectations | None = None
    rounds: list[CaseRound] = Field(default_factory=list)
    check: Annotated[str, AfterValidator(_finding)] | None = None
    """`NAME[:RESOURCE]`, a finding of `function-kcl check` that the rounds must not give."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.check:
            if self.expect or any(each.expect for each in self.rounds):
                raise ValueError("check takes the place of expect, so give one of them")
            if self.settle or any(each.settle for each in self.rounds):
                raise ValueError("check judges the rounds as they are given, so it cannot be combined with settle")
            return self
        if self.settle and self.rounds:
            raise ValueError("with rounds, settle belongs inside a round")
        if self.expect and self.rounds:
            raise ValueError("with rounds, expect belongs inside each round")
        if not (self.rounds[-1] if self.rounds else self).expect:
            raise ValueError("its last round expects nothing" if self.rounds else "it expects nothing; add expect")
        return self


class CaseFile(Setup):
    """A test file of function-kcl. Paths start at its folder."""

    version: int
    tests: list[Case]


def load_cases(path: Path) -> list[Case]:
    """Return the file's tests, each with the file's setup filled in."""
    raw = yamlio.read_one(path, unique_keys=True)
    if not isinstance(raw, dict) or "kind" in raw:
        raise FunctionError(f"{path}: not a test file, which is a map with the keys version and tests")
    file = validate_version(CaseFile, raw, str(path), "test files", VERSION)
    if not file.tests:
        raise FunctionError(f"{path}: tests is empty")
    cases: dict[str, Case] = {}
    for own in file.tests:
        shared = {key: getattr(file, key) for key in Setup.model_fields if getattr(own, key) is None}
        case = own.model_copy(update=shared)
        if case.name in cases:
            raise FunctionError(f"{path}: two tests are named {quoted(case.name)}")
        is_operation = case.operation and not (case.xr or case.composition or case.patch or case.rounds or case.check)
        if not is_operation and (case.operation or not case.xr or not case.composition):
            raise FunctionError(
                f"{path}: the test {quoted(case.name)} needs xr and composition, "
                "or else operation and no patch or rounds"
            )
        cases[case.name] = case
    return list(cases.values())
