"""Judges a test that `check` has saved, by the same rules."""

from pathlib import Path

from function.checking.findings import FindingSelector, rule_of, sentence
from function.checking.history import Harness, History
from function.checking.subject import Subject
from function.common.wording import printable
from function.crossplane.errors import RejectedError
from function.environment.scenario import ExternalChanges
from function.fn import Function
from function.objects.values import Object
from function.tools.test.attempts import Attempt
from function.tools.test.cases import Case, CaseRound
from function.tools.test.inputs import fixtures
from function.workspace.jobs import Workspace


def check_again(
    case: Case, path: Path, workspace: Workspace, xr: Object, function: Function, attempt: Attempt
) -> list[str]:
    """Return what is wrong. An XR that the XRD or an `assert` now refuses passes, as either may be the mending."""
    try:
        job = workspace.job(xr)
        assert job.state
    except RejectedError as error:
        attempt.notes.append(str(error))
        return []
    subject, wanted = Subject.of(workspace, job, function), FindingSelector.parse(case.check or "")
    if not (admitted := subject.admitted(job.state.xr)):
        attempt.notes.append("the XRD refuses this XR")
        return []
    history = History(Harness(subject, function, attempt.on_outcome), xr, admitted)
    reconciles = case.rounds or [CaseRound()]
    for number, each in enumerate(reconciles, start=1):
        required = None if each.required is None else fixtures(each.required, case, path)[0]
        for finding in history.reconcile(ExternalChanges(each.patch, each.status, each.edit, required, each.pending)):
            has_failed = not history.xrs[finding[0].xr_path].now and not rule_of(finding).advice
            hides_it = number == len(reconciles) and has_failed
            if found := [one for one in finding if hides_it or wanted.covers(one)]:
                lines = (f"{one.code}: {sentence(one)}" for one in found)
                return [f"in round {number}:", *map(printable, (*lines, *finding[0].excerpt))]
    return []
