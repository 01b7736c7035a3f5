"""Judges a test that `check` has saved."""

from collections.abc import Callable

from function.call.caller import Call
from function.common.wording import printable
from function.crossplane.errors import RejectedError
from function.fn import Function
from function.objects.values import Object
from function.rules.life import Life, Stage, Turn
from function.rules.sightings import Selection
from function.rules.subject import Subject
from function.tools.test.cases import Case, CaseRound
from function.workspace.jobs import Workspace


def replay(
    case: Case,
    workspace: Workspace,
    xr: Object,
    fixtures: Callable[[list[str | Object]], list[Object]],
    function: Function,
    on_call: Callable[[Call], None],
    on_note: Callable[[str], None],
) -> list[str]:
    """Return what is wrong. An XR that the XRD or an `assert` now refuses passes, as either may be the mending."""
    try:
        job = workspace.job(xr)
        assert job.state
    except RejectedError as error:
        on_note(printable(str(error)))
        return []
    subject, wanted = Subject.of(workspace, job, function), Selection.parse(case.check or "")
    if not (admitted := subject.admitted(job.state.xr)):
        on_note("the XRD refuses this XR")
        return []
    life, rounds = Life(Stage(subject, function, on_call), xr, admitted), case.rounds or [CaseRound()]
    for number, each in enumerate(rounds, start=1):
        required = None if each.required is None else fixtures(each.required)
        for sighting in life.play(Turn(each.patch, each.status, each.edit, required, tuple(each.pending))):
            hides_it = number == len(rounds) and life.failure and sighting.name != "refusal"
            if found := [spot for spot in sighting.spots if hides_it or wanted.covers(sighting.name, spot)]:
                lines = (f"{sighting.name}: {spot.message}" for spot in found)
                return [f"in round {number}:", *map(printable, (*lines, *sighting.excerpt))]
    return []
