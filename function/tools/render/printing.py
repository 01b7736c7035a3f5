"""Prints what `render` was asked for: documents on standard output, and all else on standard error."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from function.common import yamlio
from function.crossplane.composite import connection_secret
from function.crossplane.errors import RejectedError
from function.environment.scenario import ControlPlane, Scenario, platform_documents
from function.explanation.locating import located
from function.fn import Function
from function.objects.kubernetes import type_of
from function.objects.values import Object, dig
from function.outcome import Outcome
from function.reports.terminal import say
from function.simulator.diagnostics import Diagnostic
from function.simulator.trace import Reconcile
from function.workspace import diagnostics
from function.workspace.definitions import describe
from function.workspace.jobs import Job, Workspace

if TYPE_CHECKING:
    from function.tools.render.picture import Page


def render(
    workspace: Workspace, function: Function, *, settle: bool, secret: bool, html: Path | None = None, **include: bool
) -> int:
    """Print no document unless every XR renders: a pipe must not take a part for the whole."""
    strict, documents, code = workspace.inputs.validate, [], 0
    try:
        jobs = labelled_jobs(workspace)
    except RejectedError as error:
        if not strict:
            raise
        say(f"Error: {error}")
        return 1
    plane = ControlPlane(workspace, function, pass_on_prints)
    done: list[Reconcile] = []
    page = _page(html) if html else None
    for subject, (label, job) in zip(workspace.subjects(), jobs, strict=True):
        scenario = Scenario(plane, job.with_wiring(compare=True))
        reconciles = _settle(scenario) if settle else scenario.reconcile()
        done += reconciles
        is_failed = False
        if page:
            page.add(scenario, subject if workspace.inputs.subject else None, settled=settle)
        for found, is_last in _diagnostics(scenario, reconciles, events=not include["results"]):
            is_fatal = found.code == "failed" and is_last and (settle or not found.xr_path)
            is_error = is_fatal or (strict and diagnostics.is_fault(found))
            say(f"{'Error' if is_error else 'Warning'}: {label}{diagnostics.describe(found)}")
            is_failed |= is_error
        if is_failed:
            code = 1
            continue
        for warning in _unsettled(scenario) if settle else ():
            say(f"Warning: {label}{warning}")
        root = scenario.latest[()]
        documents += platform_documents(scenario.latest if settle else {(): root}, **include)
        documents += _secret(workspace, root, label) if secret else []
    for refusal in (refusals := plane.xrd_refusals(done)):
        say(f"{'Error' if strict else 'Warning'}: {refusal}")
        code = 1 if strict else code
    for gap in (gaps := plane.gaps(done, schemas=strict)):
        say(f"Warning: {gap}")
    if page:
        page.write([*diagnostics.stood_in(workspace.stood_in), *refusals, *gaps])
    if not code:
        click.echo(yamlio.dump(documents).encode(), nl=False)  # UTF-8, whatever the locale.
    return code


def _settle(scenario: Scenario) -> list[Reconcile]:
    from function.environment.providers import make_ready  # A plain render does not load it.

    return scenario.settle(make_ready)


def _page(file: Path) -> "Page":
    from function.tools.render.picture import Page  # A plain render does not load it.

    return Page(file)


def _diagnostics(scenario: Scenario, reconciles: Sequence[Reconcile], *, events: bool) -> list[tuple[Diagnostic, bool]]:
    """Return each diagnostic once, with whether it is of its XR's last reconcile."""
    by_text: dict[str, tuple[Diagnostic, bool]] = {}
    for reconcile in reconciles:
        is_last = scenario.latest.get(reconcile.path) is reconcile
        found = diagnostics.warning_events(reconcile) if events or reconcile.path else []
        found += located(scenario.simulation, reconcile, scenario.diagnostics(reconcile))
        for each in found:
            if each.severity != "note" and (is_last or each.code != "unmet"):
                by_text[diagnostics.describe(each)] = each, is_last
    return list(by_text.values())


def _unsettled(scenario: Scenario) -> Iterator[str]:
    rendered = scenario.latest[()].rendered
    if not scenario.simulation.trace.converged:
        yield "the resources never stop changing, so this is only the last reconcile; `check` says what changes"
    elif rendered and not rendered.ready:
        yield "the XR stays unready although its resources were made ready; `explain --settle` says why"


def _secret(workspace: Workspace, root: Reconcile, label: str) -> list[Object]:
    if not (root.observed and root.pipeline and root.rendered):
        return []
    xrd = workspace.catalogue.xrd(*type_of(root.observed.xr))
    allowed = dig(xrd.document, "spec", "connectionSecretKeys") if xrd else None
    secret, is_published = connection_secret(root.observed.xr, root.pipeline, root.rendered, allowed or ())
    if not is_published or (xrd and not xrd.legacy):
        say(f"Warning: {label}Crossplane writes this Secret only for a legacy XR with a writeConnectionSecretToRef")
    return [secret]


def labelled_jobs(workspace: Workspace) -> list[tuple[str, Job]]:
    """Return each job, after its name if there are several."""
    jobs = list(workspace.jobs())
    if others := workspace.passed_over():
        say(f"Warning: not rendered, as no Composition is for their type: {describe(others)}")
    steps = {step.step for job in jobs for step in job.pipeline.steps}
    for note in diagnostics.stood_in(name for name in workspace.stood_in if name in steps):
        say(f"Warning: {note}")
    labels = [f"{describe([each])}: " for each in workspace.subjects()] if len(jobs) > 1 else [""]
    return list(zip(labels, jobs, strict=True))


def pass_on_prints(outcome: Outcome) -> None:
    if outcome.printed:
        say(outcome.printed.removesuffix("\n"))
