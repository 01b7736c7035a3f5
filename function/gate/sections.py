"""Runs test, check and plan on the working folder, and gives what each said as a section of one report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from function.checking.findings import FindingSelector
from function.common.errors import FunctionError, SourceLocation
from function.common.wording import printable
from function.fn import Function
from function.objects.kubernetes import COMPOSITION, XRD
from function.reports import check as check_report
from function.reports import plan as plan_report
from function.reports import tests as test_report
from function.reports.junit import State
from function.reports.pull_request import Annotation, Section
from function.simulator.plans import Plan
from function.tools.check import baseline
from function.tools.check.running import check_one
from function.tools.check.search import Budget
from function.tools.check.subjects import Candidate, candidates
from function.tools.plan.running import PlanOptions, SideOptions, make_plan
from function.tools.test.suite import NoTestFileError, run_tests
from function.workspace.inputs import Inputs

_BASELINE_ADVICE = "To accept findings that are old, commit what `function-kcl check . --update-baseline` writes."


@dataclass(frozen=True)
class Gate:
    old: SideOptions
    new: SideOptions
    options: PlanOptions
    fail_on: str
    budget: Budget
    ignore: Sequence[FindingSelector]
    baseline: Path
    check_all: bool

    def run(self) -> list[Section]:
        """Run each tool, even if another cannot run. Only `check` needs the plan, to know what is touched."""
        tested = _attempt("test", self._test)
        try:
            plan = make_plan(self.old, self.new, self.options)
        except FunctionError as error:
            unchecked = Section("check", "skipped", "not run, since there is no plan to say what is touched")
            return [failure("plan", error), unchecked, tested]
        return [self._plan(plan), _attempt("check", lambda: self._check(plan)), tested]

    def _test(self) -> Section:
        options = self.options
        flags = {"schemas": options.schemas, "policies": options.policies, "skipped": self._skipped}
        try:
            with Function(self.new.settings) as function:
                results = list(run_tests([], function, engine=self.new.engine, **flags))
        except NoTestFileError:
            return Section("test", "skipped", "there is no test")
        wrong = [(each.file, test_report.describe(each)) for each in results if each.state in ("failed", "error")]
        annotations = [Annotation("test", "error", text, SourceLocation(str(file), 1)) for file, text in wrong]
        state = _worst([each.state for each in results])
        return Section("test", state, test_report.summary(results), [text for _, text in wrong], annotations)

    def _plan(self, plan: Plan) -> Section:
        state: State = "failed" if plan.fails(self.fail_on) else "passed"
        text, markdown = "\n".join(plan_report.text_lines(plan)).rstrip(), plan_report.markdown_sections(plan)
        annotations = list(plan_report.annotations(plan, self.fail_on))
        return Section("plan", state, plan_report.summary(plan), [text] if text else [], annotations, markdown)

    def _check(self, plan: Plan) -> Section:
        accepted, found = baseline.read(self.baseline), self._touched(plan)
        states: list[State] = []
        annotations, summaries, findings, old = [], [], 0, 0
        for each in found:
            try:
                result = check_one(each, self.new.settings, self.budget, self.ignore, accepted)
            except FunctionError as error:
                states.append("error")
                annotations.append(
                    Annotation("check", "error", printable(f"{each.name}: {error}"), each.found.location)
                )
                continue
            states.append("failed" if result.findings else "passed")
            findings, old = findings + len(result.findings), old + result.accepted
            summaries.append("\n".join(check_report.summary(result)))
            for example in result.findings:
                first, text = example.finding[0], check_report.describe_finding(example)
                annotations.append(
                    Annotation(f"check/{first.code}", "error", text, first.location or each.found.location)
                )
        counted = check_report.counted
        summary = f"{counted(findings, 'finding')} in {counted(len(summaries), 'Composition')}"
        summary += f", and {old} in the baseline" * bool(old)
        summary += f"; {states.count('error')} could not be checked" * ("error" in states)
        blocks = [*(each.text for each in annotations), *summaries, *[_BASELINE_ADVICE] * bool(findings)]
        return Section("check", _worst(states), summary if found else "no Composition is touched", blocks, annotations)

    def _touched(self, plan: Plan) -> list[Candidate]:
        """Return the Compositions to check: none for an edit of an XR alone, whose author could not mend them."""
        edited = [each for each in plan.documents if each.ref.group_kind == COMPOSITION]
        files = {Path(each.location.file).resolve() for each in edited if each.location}
        has_xrd = any(each.ref.group_kind == XRD for each in plan.documents)
        reached = {each.composition for each in plan.xrs if has_xrd and not each.skipped}
        options = self.options
        inputs = Inputs(
            None,
            Path(),
            required=options.required,
            schemas=options.schemas,
            policies=options.policies,
            skipped=self._skipped,
            default_engine=self.new.engine,
        )
        if self.check_all:
            return candidates(inputs, (), lambda _: True)
        names = reached | {each.ref.name for each in edited}
        found = candidates(inputs, (), names.__contains__) if names else []
        return [each for each in found if each.name in reached or each.file.resolve() in files]

    @property
    def _skipped(self) -> list[str]:
        return [*self.options.stand_ins, *self.options.skipped]


def failure(tool: str, error: FunctionError) -> Section:
    text = printable(str(error))
    return Section(
        tool, "error", "could not run", [f"Error: {text}"], [Annotation(tool, "error", text, error.location)]
    )


def _attempt(tool: str, run: Callable[[], Section]) -> Section:
    try:
        return run()
    except FunctionError as error:
        return failure(tool, error)


def _worst(states: Sequence[State]) -> State:
    order: list[State] = ["skipped", "passed", "failed", "error"]
    return max(states, key=order.index, default="skipped")
