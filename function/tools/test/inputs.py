"""Turns a test's keys into the inputs of a workspace."""

from pathlib import Path

from function.crossplane.builtin.stand_in import StandIn
from function.objects.values import Object
from function.tools.test.attempts import SuiteRun
from function.tools.test.cases import Case
from function.workspace.documents import Inline, Origin, read_objects
from function.workspace.inputs import Inputs


def fixtures(required: list[str | Object], case: Case, path: Path) -> tuple[list[Object], list[Path]]:
    """Return all that steps can read once these have replaced the required resources, and the files that it is from."""
    origins = [*_origins(required, path, "required"), *_origins(case.credentials, path, "credentials")]
    objects = [found.value for origin in origins for found in read_objects(origin)]
    return objects, [origin for origin in origins if isinstance(origin, Path)]


def inputs_of(case: Case, path: Path, suite: SuiteRun) -> Inputs:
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
        schemas=[*(path.parent / name for name in case.schemas or ()), *suite.schemas],
        policies=[*(path.parent / name for name in case.policies or ()), *suite.policies],
        compositions=[path.parent / name for name in case.compositions or ()],
        watched=_origin(case.watched, path, "watched") if case.watched else None,
        stand_ins={name: StandIn(each.resources, each.context, each.xr) for name, each in (case.steps or {}).items()},
        skipped=suite.skipped,
        annotations=suite.annotations,
        base=path.parent,
        like=case.like,
        default_engine=suite.engine or case.engine or "",
        validate=suite.validate or case.validating is not False,
    )


def _origin(given: str | Object, path: Path, key: str) -> Origin:
    return path.parent / given if isinstance(given, str) else Inline(f"{path}: {key}", given)


def _origins(given: list[str | Object] | None, path: Path, key: str) -> list[Origin]:
    return [_origin(entry, path, f"{key}[{index}]") for index, entry in enumerate(given or ())]
