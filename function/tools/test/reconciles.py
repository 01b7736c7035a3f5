"""Runs the tests of a test file. Each entry of `rounds` is a reconcile, which is held against what it expects."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from function.common.errors import FunctionError
from function.common.wording import listed, printable, quoted
from function.crossplane.errors import RejectedError
from function.environment.kubernetes_statuses import as_reported
from function.environment.providers import make_ready
from function.environment.scenario import ControlPlane, ExternalChanges, Scenario, platform_documents
from function.explanation import readiness
from function.explanation.explainer import Explainer
from function.explanation.locating import located
from function.fn import Function
from function.objects.header import check_object
from function.objects.values import Object, difference, merge_patch
from function.reports import explanation as text
from function.reports.junit import CaseResult
from function.simulator.diagnostics import Diagnostic
from function.simulator.trace import Reconcile
from function.tools.test.attempts import Attempt, SuiteRun, judged
from function.tools.test.cases import Case, CaseRound, Expectations, load_cases
from function.tools.test.expectations import unmet
from function.tools.test.golden import mismatches
from function.tools.test.inputs import fixtures, inputs_of
from function.workspace import diagnostics
from function.workspace.jobs import Job, Workspace

_ALWAYS_NOTED = ("not-run", "engine-fault")
_REFUSED = "the API server would refuse this:"
_Replacements = tuple[tuple[str, Path], ...]


def run_file(path: Path, suite: SuiteRun) -> Iterator[CaseResult]:
    with ExitStack() as stack:
        replacing = cache(lambda folders: stack.enter_context(_replacing(suite.function, folders)))
        for case in load_cases(path):
            if suite.selects(path, case.name):
                yield judged(path, case.name, suite, partial(_run_case, case, path, replacing))


def _replacing(function: Function, folders: _Replacements) -> Function:
    """Return a function that has a test's `replace`. The command line's own --replace comes last, and wins."""
    for name, folder in folders:
        if not folder.is_dir():
            raise FunctionError(f"replace: {folder}, given for {quoted(name)}, is not a folder")
    sources = replace(function.settings.sources, replacements=(*folders, *function.settings.sources.replacements))
    return Function(replace(function.settings, sources=sources))


def _run_case(case: Case, path: Path, replacing: Callable[[_Replacements], Function], attempt: Attempt) -> list[str]:
    """Return what is wrong in the first reconcile that goes wrong."""
    folders = tuple((name, (path.parent / folder).resolve()) for name, folder in (case.replace or {}).items())
    function = replacing(folders) if folders else attempt.suite.function
    workspace = Workspace(inputs_of(case, path, attempt.suite))
    xr = merge_patch(workspace.only_subject(), case.patch)
    attempt.notes += diagnostics.stood_in(_replaced_steps(workspace, xr))
    if case.check:
        from function.tools.test.findings import check_again  # Other tests need none of the rules.

        return check_again(case, path, workspace, xr, function, attempt)
    script, problems = _Script(case, path, workspace, function, attempt), []
    for number, planned in enumerate(case.rounds or [CaseRound(expect=case.expect, settle=case.settle)], start=1):
        xr, expect = merge_patch(xr, planned.patch), planned.expect
        if failure := script.reconcile(xr, planned):
            problems = _unexpected(*failure, expect.failure if expect else "")
        elif expect:
            test = f"{quoted(case.name)} in {path}" + (f" (round {number})" if case.rounds else "")
            problems = script.judge(expect, test, settled=planned.settle)
        if problems:
            problems = [f"in round {number}:", *problems] if case.rounds else problems
            break
    is_asked = attempt.suite.validate or bool(case.validating)
    attempt.notes += script.notes(schemas=is_asked)
    # A test's XRD is often a sketch, so only one that asks for validation fails on it.
    (problems if is_asked else attempt.notes).extend(script.xrd_faults())
    return problems


class _Script:
    """Plays the providers and people of one test, as its `rounds` say."""

    def __init__(self, case: Case, path: Path, workspace: Workspace, function: Function, attempt: Attempt) -> None:
        self._case, self._path, self._workspace, self._paths = case, path, workspace, workspace.inputs.paths()
        self._suite, self._validates = attempt.suite, workspace.inputs.validate
        self._plane = ControlPlane(workspace, function, attempt.on_outcome, validate=self._validates)
        self._job: Job | None = None
        self._scenario: Scenario | None = None
        self._given: set[str] = set()  # The resources whose status is the test's, and no provider's.
        self._reconciles: list[Reconcile] = []

    def reconcile(self, xr: Object, planned: CaseRound) -> tuple[str, str] | None:
        """Run one entry of `rounds`. A failure changes nothing, and returns the message and a longer account."""
        try:
            scenario = self._with_xr(xr, planned.patch)
        except RejectedError as error:
            return str(error), str(error)
        self._others_write(scenario, planned)
        trial = scenario.fork()
        reconciles = trial.settle(partial(make_ready, but=self._given)) if planned.settle else trial.reconcile()
        self._reconciles += reconciles
        found = [each for done in reconciles for each in self._diagnostics(trial, done)]
        # Only the message counts: the line of a failed `assert` may well hold the very text of another failure.
        if failed := next((each for each in found if each.code == "failed"), None):
            return diagnostics.describe(replace(failed, excerpt=())), diagnostics.describe(failed)
        if refusal := self._refusal(found):
            return self._refusal([replace(each, excerpt=()) for each in found]), refusal
        if planned.settle and not trial.simulation.trace.converged:
            return (message := "the resources never stop changing, so they do not settle"), message
        self._scenario = trial
        return None

    def _diagnostics(self, scenario: Scenario, reconcile: Reconcile) -> list[Diagnostic]:
        found = scenario.diagnostics(reconcile)
        return located(scenario.simulation, reconcile, found) if self._validates else found

    def judge(self, expect: Expectations, test: str, *, settled: bool) -> list[str]:
        assert self._scenario
        latest = self._scenario.latest
        problems = list(unmet(expect, latest, partial(_why_not_ready, self._scenario)))
        if expect.golden:
            golden = self._path.parent / expect.golden
            documents = platform_documents(latest if settled else {(): latest[()]})
            if self._suite.update:
                self._suite.updater.update(golden, documents, test, self._paths)
            else:
                problems += mismatches(golden, documents)
        found = [each for done in latest.values() for each in self._scenario.diagnostics(done)] if problems else []
        return problems + [
            printable(f"note: {diagnostics.describe(each)}")
            for each in found
            if each.severity != "note" and each.code not in _ALWAYS_NOTED
        ]

    def notes(self, *, schemas: bool) -> list[str]:
        """Return what the test did not cover. `schemas` adds the kinds that have none."""
        found = (each for done in self._reconciles for each in diagnostics.of_reconcile(done, self._workspace.store))
        noted = dict.fromkeys(diagnostics.describe(each) for each in found if each.code in _ALWAYS_NOTED)
        return [*noted, *self._plane.gaps(self._reconciles, schemas=schemas)]

    def xrd_faults(self) -> list[str]:
        return self._plane.xrd_refusals(self._reconciles) if self._validates else []

    def _with_xr(self, xr: Object, patch: Object) -> Scenario:
        """Create the XR or edit it, or raise RejectedError."""
        workspace = self._workspace
        job = workspace.job(check_object(xr, str(workspace.inputs.subject)))
        if not self._scenario or not self._job:
            self._scenario = self._started(job)
        elif job.state and self._job.state:
            # The difference of the XRs as they are stored has the defaults, and is an XR's where `patch` is a claim's.
            edit = difference(self._job.state.xr, job.state.xr) | {
                name: patch[name] for name in patch.keys() & {"status"}
            }
            trial = self._scenario.fork()
            if refusal := self._refusal(trial.apply(ExternalChanges(patch=edit))):
                raise RejectedError(refusal)
            self._scenario = trial
        self._job = job
        return self._scenario

    def _started(self, job: Job) -> Scenario:
        scenario = Scenario(self._plane, job)
        # A test that gives a nested XR's status stands in for that XR's Composition.
        self._given = {key for key, each in job.state.composed.items() if "status" in each} if job.state else set()
        scenario.stub([*self._given, *(key for planned in self._case.rounds for key in planned.status)])
        if self._case.nested is False:
            scenario.simulation.follow = lambda _: False
        return scenario

    def _others_write(self, scenario: Scenario, planned: CaseRound) -> None:
        required = None
        if planned.required is not None:
            required, paths = fixtures(planned.required, self._case, self._path)
            self._paths += paths
        scenario.apply(ExternalChanges(required=required, pending=planned.pending))
        for key in {**planned.edit, **planned.status}:
            if key not in scenario.composed():
                existing = listed(map(quoted, scenario.composed())) or "none"
                raise FunctionError(
                    f"{quoted(key)} has a status or an edit, but does not exist yet; these do: {existing}"
                )
        status = {key: as_reported(scenario.composed()[key].stored, each) for key, each in planned.status.items()}
        scenario.apply(ExternalChanges(status=status, edit=planned.edit))
        self._given |= planned.status.keys()

    def _refusal(self, found: Sequence[Diagnostic]) -> str:
        faults = dict.fromkeys(diagnostics.describe(each) for each in found if diagnostics.is_fault(each))
        return "\n  ".join([_REFUSED, *faults]) if faults and self._validates else ""


def _why_not_ready(scenario: Scenario, keys: tuple[str, ...]) -> list[str]:
    """Return the root cause below a resource, or below the XR, as `explain` gives it."""
    nodes = readiness.tree(Explainer(scenario.simulation)).walk()
    cause = next((readiness.root_cause(each) for each in nodes if each.keys == keys), None)
    return [printable(line) for line in text.indented(text.of_cause(cause))] if cause else []


def _replaced_steps(workspace: Workspace, xr: Object) -> Iterable[str]:
    if workspace.inputs.skipped:
        with suppress(FunctionError):  # The reconcile will say what is wrong.
            return {**workspace.job(check_object(xr, "the XR")).wiring.stand_ins, **workspace.inputs.stand_ins}
    return workspace.inputs.stand_ins


def _unexpected(message: str, account: str, wanted: str) -> list[str]:
    if wanted and wanted in message:
        return []
    hint = [f"expected a failure that says {quoted(wanted)}, but got:"] if wanted else []
    return [*hint, printable(account)]
