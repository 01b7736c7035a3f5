"""Plays one test: each round renders, and what it rendered exists in the next."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from function.common.errors import FunctionError
from function.common.wording import listed, printable, quoted
from function.crossplane.builtin.stand_in import StandIn
from function.crossplane.errors import PipelineError, RejectedError
from function.crossplane.rounds import XrState
from function.fn import Function
from function.objects.header import check_object
from function.objects.values import Object, merge_patch
from function.tools.test.cases import Case, CaseRound
from function.tools.test.expectations import unmet
from function.tools.test.golden import Updater, mismatches
from function.tools.test.verdicts import Attempt, RunOptions
from function.workspace.documents import Inline, Origin, read_objects
from function.workspace.jobs import Inputs, Job, Workspace
from function.workspace.remarks import explained, remarks, stood_in
from function.workspace.validating import Validation


def play(
    case: Case,
    path: Path,
    function: Function,
    updater: Updater | None,
    options: RunOptions,
    attempt: Attempt,
) -> list[str]:
    """Return what is wrong in the first round that goes wrong. With an updater, golden files are written."""
    on_call, on_note = attempt.on_call, attempt.notes.append
    workspace = Workspace(_inputs(case, path, options))
    given, xr = workspace.inputs.paths(), merge_patch(workspace.only_subject(), case.patch)
    attempt.notes += stood_in(_replaced_steps(workspace, xr))
    if case.check:
        from function.tools.test.findings import replay  # Other tests need none of the rules.

        def fixtures(given: list[str | Object]) -> list[Object]:
            return [found.value for origin in _origins(given, path, "required") for found in read_objects(origin)]

        return replay(case, workspace, xr, fixtures, function, on_call, on_note)
    state: XrState | None = None
    validation = workspace.validation(function)
    problems: list[str] = []
    for number, planned in enumerate(case.rounds or [CaseRound(expect=case.expect)], start=1):
        xr, expect, job = merge_patch(xr, planned.patch), planned.expect, None
        if planned.required is not None:
            workspace = Workspace(replace(workspace.inputs, required=_origins(planned.required, path, "required")))
        try:
            job = workspace.job(check_object(xr, str(workspace.inputs.subject)))
            if state and job.state and planned.patch:
                _heed(validation, validation.of_edit(state.xr, job.state.xr), on_note)
            state = job.state and _with_others_writes(replace(state or job.state, xr=job.state.xr), planned)
            round_ = replace(job, state=state).run(function, on_call)
            _heed(validation, validation.of_round(state, round_, played=number > 1), on_note)
        except (PipelineError, RejectedError) as error:
            problems = _unexpected(error, job, expect.failure if expect else "")
        else:
            problems = list(unmet(expect, round_)) if expect else []
            if expect and expect.golden and updater:
                test = f"{quoted(case.name)} in {path}" + (f" (round {number})" if case.rounds else "")
                updater.update(path.parent / expect.golden, round_.documents(), test, given + workspace.inputs.paths())
            elif expect and expect.golden:
                problems += mismatches(path.parent / expect.golden, round_.documents())
            problems += (printable(f"note: {remark}") for remark in (remarks(job, round_) if problems else ()))
            late = case.rounds[number].pending if number < len(case.rounds) else ()
            state, xr = state and state.after(round_, late), xr | {"status": round_.xr["status"]}
        if problems:
            problems = [f"in round {number}:", *problems] if case.rounds else problems
            break
    for gap in validation.gaps():
        on_note(printable(gap))
    return problems


def _replaced_steps(workspace: Workspace, xr: Object) -> Iterable[str]:
    if workspace.inputs.skipped:
        with suppress(FunctionError):  # The round will say what is wrong.
            return workspace.job(check_object(xr, "the XR")).wiring.stand_ins
    return workspace.inputs.stand_ins


def _heed(validation: Validation, violations: list[str], on_note: Callable[[str], None]) -> None:
    if violations and validation.strict:
        raise RejectedError("\n  ".join(["the API server would refuse this:", *violations]))
    for violation in violations:
        on_note(printable(f"the API server would refuse {violation}"))


def _with_others_writes(state: XrState, planned: CaseRound) -> XrState:
    for key in {**planned.edit, **planned.status}:
        if key not in state.composed:
            existing = listed(map(quoted, state.composed)) or "none"
            raise FunctionError(f"{quoted(key)} has a status or an edit, but does not exist yet; these do: {existing}")
        state = state.edited(key, planned.edit.get(key, {}))
        if key in planned.status:
            state = state.reporting(key, planned.status[key])
    return state


def _unexpected(error: FunctionError, job: Job | None, wanted: str) -> list[str]:
    # Only the message counts: the line of a failed `assert` may well hold the very text of another failure.
    if wanted and wanted in str(error):
        return []
    hint = [f"expected a failure that says {quoted(wanted)}, but got:"] if wanted else []
    return [*hint, printable(explained(job, error))]


def _inputs(case: Case, path: Path, options: RunOptions) -> Inputs:
    def file(name: str | None) -> Path | None:
        return path.parent / name if name else None

    return Inputs(
        subject=_origin(case.operation or case.xr or "", path, "xr"),
        composition=file(case.composition),
        functions=file(case.functions),
        xrd=file(case.xrd),
        context=case.context or {},
        credentials=_origins(case.credentials, path, "credentials"),
        observed=_origins(case.observed, path, "observed"),
        required=_origins(case.required, path, "required"),
        schemas=[*(path.parent / name for name in case.schemas or ()), *options.schemas],
        watched=_origin(case.watched, path, "watched") if case.watched else None,
        stand_ins={name: StandIn(each.resources, each.context, each.xr) for name, each in (case.steps or {}).items()},
        skipped=options.skipped,
        annotations=options.annotations,
        base=path.parent,
        like=case.like,
        default_engine=case.engine or "",
        validate=bool(case.validating),
    )


def _origin(given: str | Object, path: Path, key: str) -> Origin:
    return path.parent / given if isinstance(given, str) else Inline(f"{path}: {key}", given)


def _origins(given: list[str | Object] | None, path: Path, key: str) -> list[Origin]:
    return [_origin(entry, path, f"{key}[{index}]") for index, entry in enumerate(given or ())]
