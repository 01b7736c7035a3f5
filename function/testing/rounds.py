"""Plays one test: each round renders, and what it rendered exists in the next."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import listed, printable, quoted
from function.fn import Function
from function.objects.values import Object, merged
from function.render.definitions import load_xr
from function.render.errors import PipelineError, RejectedError
from function.render.job import Inputs, Job, load_job
from function.render.objects import Inline, Origin
from function.render.rendered import Rendered
from function.render.world import FileWorld
from function.testing.expectations import unmet
from function.testing.golden import Updater, mismatches
from function.testing.model import Case, Round


@dataclass
class _Cluster:
    """The little of a cluster that a rollout needs: applied resources, and what others have written on them."""

    applied: dict[str, Object] | None = None
    """None before the first round, which starts from the test's own observed resources."""
    foreign: dict[str, Object] = field(default_factory=dict)

    def observe(self, job: Job, round_: Round) -> Job:
        assert isinstance(job.world, FileWorld)
        observed = dict(job.world.composed if self.applied is None else self.applied)
        for key in {**round_.edit, **round_.status}:
            if key not in observed:
                existing = listed(map(quoted, observed)) or "none"
                raise FunctionError(
                    f"{quoted(key)} has a status or an edit, but does not exist yet; these do: {existing}"
                )
            status = {"status": round_.status[key]} if key in round_.status else {}
            self.foreign[key] = _patched(self.foreign.get(key, {}), round_.edit.get(key, {})) | status
            observed[key] = _patched(observed[key], round_.edit.get(key, {})) | status
        for key, resource in observed.items():
            if "status" in resource:
                self.foreign.setdefault(key, {})["status"] = resource["status"]
        self.applied = observed
        return replace(job, world=replace(job.world, composed=observed))

    def apply(self, rendered: Rendered) -> None:
        self.foreign = {key: self.foreign.get(key, {}) for key in rendered.resources}
        self.applied = {
            key: merged(self.foreign[key], {name: value for name, value in resource.items() if name != "status"})
            for key, resource in rendered.resources.items()
        }


def play(
    case: Case, path: Path, function: Function, updater: Updater | None, on_print: Callable[[str], None]
) -> list[str]:
    """Return what is wrong in the first round that goes wrong. With an updater, golden files are written."""
    inputs, cluster = _inputs(case, path), _Cluster()
    given = inputs.paths()
    xr = _patched(load_xr(inputs.subject), case.patch)
    for number, round_ in enumerate(case.rounds or [Round(expect=case.expect)], start=1):
        xr = _patched(xr, round_.patch)
        if not case.operation:
            inputs = replace(inputs, subject=Inline(str(inputs.subject), xr))
        if round_.required is not None:
            inputs = replace(inputs, required=_origins(round_.required, path, "required"))
        try:
            rendered = cluster.observe(load_job(inputs), round_).run(function, on_print)
        except (PipelineError, RejectedError) as error:
            problems = _unexpected(error, round_.expect.failure if round_.expect else "")
        else:
            problems = list(unmet(round_.expect, rendered)) if round_.expect else []
            if round_.expect and round_.expect.golden:
                golden = path.parent / round_.expect.golden
                if updater:
                    test = f"{quoted(case.name)} in {path}" + (f" (round {number})" if case.rounds else "")
                    updater.update(golden, rendered.documents(), test, given + inputs.paths())
                else:
                    problems += mismatches(golden, rendered.documents())
            cluster.apply(rendered)
            xr = xr | {"status": rendered.xr["status"]}
        if problems:
            return [f"in round {number}:", *problems] if case.rounds else problems
    return []


def _unexpected(error: FunctionError, wanted: str) -> list[str]:
    if not wanted:
        return [printable(str(error))]
    # Not the excerpt: the line of a failed `assert` may well hold the very text of another failure.
    message = error.message if isinstance(error, PipelineError) else str(error)
    return (
        [] if wanted in message else [f"expected a failure that says {quoted(wanted)}, but got:", printable(str(error))]
    )


def _inputs(case: Case, path: Path) -> Inputs:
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
        schemas=[path.parent / case.schemas] if case.schemas else [],
        watched=_origin(case.watched, path, "watched") if case.watched else None,
        base=path.parent,
    )


def _origin(given: str | Object, path: Path, key: str) -> Origin:
    return path.parent / given if isinstance(given, str) else Inline(f"{path}: {key}", given)


def _origins(given: list[str | Object] | None, path: Path, key: str) -> list[Origin]:
    return [_origin(entry, path, f"{key}[{index}]") for index, entry in enumerate(given or ())]


def _patched(value: Any, patch: Any) -> Any:
    """Apply a JSON merge patch: maps merge, null removes, and anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    base = value if isinstance(value, dict) else {}
    changed = {key: _patched(base.get(key), item) for key, item in patch.items() if item is not None}
    return {key: item for key, item in base.items() if key not in patch} | changed
