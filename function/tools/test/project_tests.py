"""A project's own tests, as `up test run` finds and runs them: CompositionTests and OperationTests, in KCL or YAML."""

import contextlib
import functools
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from function.call.options import CallOptions
from function.common import yamlio
from function.common.errors import FunctionError
from function.common.wording import listed, printable, quoted
from function.crossplane.errors import PipelineError, RejectedError
from function.crossplane.rendered import Rendered
from function.environment.scenario import ControlPlane
from function.explanation.locating import located
from function.fn import Function
from function.models.builtin import TEST_KINDS, TESTS_API_VERSION
from function.objects.header import check_object
from function.objects.kubernetes import meta
from function.objects.values import Object, dig
from function.outcome import Outcome
from function.reports.junit import CaseResult
from function.schemas.catalogue import KindSchema
from function.schemas.validation import admit
from function.tools.test import project_render
from function.tools.test.attempts import Attempt, SuiteRun, judged
from function.tools.test.matching import Mismatch, mismatch
from function.workspace import diagnostics
from function.workspace.admission import admitted
from function.workspace.documents import Inline, Origin
from function.workspace.inputs import Inputs
from function.workspace.jobs import Job, Workspace
from function.workspace.projects.layout import KCL, UP_FILE, Project, is_dangling, language_of, not_dangling
from function.workspace.source_map import in_files

_YAML_FILE = "test.yaml"
_END_TO_END = "E2ETest"
_NEEDS_CLUSTER = "an end-to-end test needs a control plane and a cloud"
_UP_RELEASE = "0.11.2"
_CHANGED_IN = "0.50"
_KIND = re.compile(rf"\b({'|'.join(TEST_KINDS)})\b")
_COMMENT = re.compile(r'(?m)^ *#.*|"{3}(?s:.*?)"{3}')
_YAML_KIND = re.compile(rf"""\bkind["']?: *["']?{_KIND.pattern}""")
_SCHEMAS = {kind: KindSchema(TESTS_API_VERSION, kind, schema) for kind, schema in TEST_KINDS.items()}


def found_in(folder: Path) -> Path | None:
    """Return what holds the tests of one of the folders in a project's tests/: the folder, or its YAML file."""
    if is_dangling(folder) or language_of(folder) or _kinds_named(folder):
        return folder
    file = folder / _YAML_FILE
    return file if is_dangling(file) or (file.is_file() and not _is_ours(file)) else None


def is_part(file: Path) -> bool:
    """Return whether a file that the user named belongs to a project's test."""
    return file.suffix == ".k" or (not _is_ours(file) and bool(_YAML_KIND.search(_text(file))))


def run_path(path: Path, project: Project, suite: SuiteRun) -> Iterator[CaseResult]:
    if reason := _reason_to_skip(not_dangling(path)):
        if suite.selects(path, path.name):
            yield CaseResult(path, path.resolve().name, "skipped", [reason])
        return
    tests = (
        _evaluated(path, project, suite) if path.is_dir() else _items([each.value for each in yamlio.read(path)], path)
    )
    for number, test in enumerate(tests, start=1):
        name = meta(test, "name") or f"test {number}"
        if not suite.selects(path, name):
            continue
        if dig(test, "kind") == _END_TO_END:
            yield CaseResult(path, name, "skipped", [_NEEDS_CLUSTER])
        else:
            yield judged(path, name, suite, functools.partial(_run, test, path, project))


def _text(file: Path) -> str:
    with contextlib.suppress(FunctionError):  # Running it will say why it cannot be read.
        return yamlio.read_text(file)
    return ""


def _is_ours(file: Path) -> bool:
    return bool(re.search(r"""(?m)^\{? *["']?(version|tests)["']?:""", _text(file)))


def _reason_to_skip(path: Path) -> str:
    if not path.is_dir():
        return ""
    if not (language := language_of(path)):
        raise FunctionError(f"{path}: a test in KCL needs a kcl.mod; `kcl mod init` writes one")
    if language != KCL:
        return f"it is written in {language}; only KCL and YAML tests run here"
    # Such a program often reads credentials, and names models that no other test needs, so it is not even run.
    return _NEEDS_CLUSTER if _kinds_named(path) == {_END_TO_END} else ""


def _kinds_named(folder: Path) -> set[str]:
    return {kind for file in folder.glob("*.k") for kind in _KIND.findall(_COMMENT.sub("", _text(file)))}


def _evaluated(folder: Path, project: Project, suite: SuiteRun) -> list[Any]:
    """Do what `kcl run` does in the folder."""
    if all(file.name.endswith("_test.k") for file in folder.glob("*.k")):
        return []
    supplied = suite.schemas_of(project).supplied(folder)
    spec = {"source": str(folder.absolute()), "engine": suite.engine}
    asked = CallOptions(like=suite.like_in(project), supplied=supplied)
    try:
        with contextlib.chdir(folder):
            documents, execution = suite.function.executor.evaluate(spec, asked)
        if execution.failure:
            raise execution.failure
    except FunctionError as error:
        raise FunctionError(f"{folder}: {in_files(error)}") from None
    listing = [dig(each, "items") for each in documents]
    if listing == [[]] or not (any(listing) or _kinds_named(folder)):
        return []  # A package that the tests share.
    return _items(documents, folder)


def _items(values: list[Any], path: Path) -> list[Any]:
    items = values if all(dig(value, "kind") in TEST_KINDS for value in values) else dig(values[0], "items")
    if not items or not isinstance(items, list) or (items is not values and len(values) > 1):
        raise FunctionError(f"{path}: expected tests ({listed(TEST_KINDS)}), each a document or in one list `items`")
    return [item for item in items if item is not None]


def _run(test: Any, path: Path, project: Project, attempt: Attempt) -> list[str]:
    suite, spec = attempt.suite, _checked(test, path)
    workspace = Workspace(_inputs(test["kind"], spec, path, project, suite))
    job = workspace.job(workspace.subjects()[0])
    attempt.notes += diagnostics.stood_in(job.wiring.stand_ins)
    expected = spec.get("assertResources") or ()
    rendering = _rendering(job, expected, project, suite, is_current=True)
    if rendering.mismatches:  # Nothing in a project says which `up` its tests are written for.
        older = _rendering(job, expected, project, suite, is_current=False)
        if older.distance() < rendering.distance():
            verb, since = "this is" if older.mismatches else "it passes only", rendering.mismatches[0].summary()
            attempt.notes.append(f"{verb} as `up` rendered before {_CHANGED_IN}; since then: {since}")
            rendering = older
    attempt.printed += (each.printed for each in rendering.outcomes)
    problems = rendering.problems()
    if not rendering.rendered:
        if project.file.name == UP_FILE and not suite.function.settings.like:
            attempt.notes.append(f"`up` runs function-kcl {_UP_RELEASE}; if it passes there, try --like {_UP_RELEASE}")
        return problems
    attempt.notes += map(diagnostics.describe, diagnostics.engine_faults(rendering.outcomes))
    if suite.validate or spec.get("validate"):
        problems += _violations(workspace, job, suite.function, attempt)
    if not expected:
        attempt.notes.append("it has no assertResources, so it shows only that the pipeline does not fail")
    hints = diagnostics.of_rendered(rendering.rendered, job.world) if problems else []
    return problems + [printable(f"note: {diagnostics.describe(each)}") for each in hints]


class _Rendering(NamedTuple):
    """How a test fares as one release of `up` renders it."""

    rendered: Rendered | None
    """None if the pipeline failed."""
    mismatches: list[Mismatch]
    outcomes: list[Outcome]

    def problems(self) -> list[str]:
        return [line for each in self.mismatches for line in each.lines()]

    def distance(self) -> tuple[bool, int]:
        """Return how far it is from passing."""
        return not self.rendered, len(self.problems())


def _rendering(
    job: Job, expected: Sequence[Object], project: Project, suite: SuiteRun, *, is_current: bool
) -> _Rendering:
    render, own = project_render.current if is_current else project_render.older, Attempt(suite)
    job = job.with_wiring(audit=True)
    try:
        rendered, documents = render(job, suite.function, own.on_outcome, suite.schemas_of(project).find)
    except PipelineError as error:
        return _Rendering(None, [Mismatch(printable(diagnostics.explained(job, error)))], own.outcomes)
    found = (mismatch(each, documents, any_name=is_current) for each in expected)
    return _Rendering(rendered, list(filter(None, found)), own.outcomes)


def _violations(workspace: Workspace, job: Job, function: Function, attempt: Attempt) -> list[str]:
    """Reconcile as a cluster would, whichever way the assertions saw it."""
    plane = ControlPlane(Workspace(replace(workspace.inputs, validate=True)), function)
    simulation = plane.workspace.simulation(job, function, plane.on_outcome, plane.platform)
    (reconcile,) = simulation.reconcile(nested=False)
    if reconcile.failure:
        return [printable(f"in a cluster: {diagnostics.explained(job, reconcile.failure)}")]
    found = [
        diagnostics.describe(each)
        for each in located(simulation, reconcile, reconcile.diagnostics)
        if diagnostics.is_fault(each)
    ]
    try:
        if job.state:
            admitted(job.state.xr, plane.platform.catalogues[-1], "the test", None, strict=True)
    except RejectedError as error:
        found.insert(0, str(error))
    attempt.notes += plane.gaps([reconcile], schemas=True)
    return list(map(printable, found))


def _checked(test: Any, path: Path) -> Object:
    """Return the spec. A misspelt `assertResources` must not make a test that passes whatever happens."""
    kind = check_object(test, str(path))["kind"]
    if kind not in _SCHEMAS:
        raise FunctionError(f"{path}: {quoted(kind)} is no kind of test; these are {listed(TEST_KINDS)}")
    verdict = admit(_SCHEMAS[kind], test | {"metadata": {"name": "any"}})
    if verdict.violations:
        raise FunctionError(f"{path}: {listed(map(str, verdict.violations), '; ')}")
    spec: Object = verdict.value["spec"]
    if not isinstance(spec.get("context") or {}, dict):
        raise FunctionError(f"{path}: spec.context must be a map from each key to its value")
    for index, expected in enumerate(spec.get("assertResources") or ()):
        check_object(expected, f"{path}: spec.assertResources[{index}]")
    return spec


def _inputs(kind: str, spec: Object, path: Path, project: Project, suite: SuiteRun) -> Inputs:
    def file(key: str) -> list[Origin]:
        """Return the file that a key names. To `up` the project is the root, so `../../apis` is `apis` too."""
        return [project.root / posixpath.normpath(f"/{spec[key]}").lstrip("/")] if spec.get(key) else []

    def given(key: str) -> list[Origin]:
        """Return a key's inline resources, and then its file."""
        value = spec.get(key) or []
        inline = {f"{key}[{n}]": each for n, each in enumerate(value)} if isinstance(value, list) else {key: value}
        return [*(Inline(f"{path}: spec.{name}", each) for name, each in inline.items()), *file(f"{key}Path")]

    def one(key: str, *, required: bool = False) -> Origin | None:
        if len(found := given(key)) > 1 or (required and not found):
            raise FunctionError(f"{path}: give {'one' if required else 'at most one'} of spec.{key} and spec.{key}Path")
        return found[0] if found else None

    is_operation = kind == "OperationTest"
    return Inputs(
        subject=one("operation" if is_operation else "xr", required=True),
        composition=one("composition", required=not is_operation),
        xrd=one("xrd"),
        annotations=suite.annotations,
        context=spec.get("context") or {},
        credentials=file("functionCredentialsPath"),
        observed=given("observedResources"),
        required=[*given("extraResources"), *given("requiredResources")],
        schemas=suite.schemas,
        policies=suite.policies,
        watched=one("watchedResource"),
        skipped=suite.skipped,
        base=project.root,
        like=suite.like_in(project),
        default_engine=suite.engine,
        tested=project,
    )
