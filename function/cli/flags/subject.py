"""The arguments and flags with which `render` and `explain` are told their XR: files, a snapshot or a cluster."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import click

from function.cli.flags.kube import check_extra, connection_options, not_empty
from function.cli.flags.pipeline import PATH, compositions_option, fixture_options, pipeline_options, validate_option
from function.cli.flags.types import options
from function.common.errors import FunctionError
from function.fn import Function
from function.reports.terminal import say
from function.settings import Settings
from function.tools.render.watch import FileWatcher
from function.workspace.inputs import Inputs
from function.workspace.jobs import Workspace
from function.workspace.runners import source_candidates

Action = Callable[[Workspace, Function], int]

# Flags about Docker, projects and logging, accepted so that a script needs only its command changed.
_IGNORED = (
    *("--crossplane-version", "--crossplane-image", "--crossplane-binary", "--crossplane-docker-network"),
    *("--max-concurrency", "--project-file", "-f"),
)
subject_options = options(
    click.argument("subject", metavar="XR", type=PATH, required=False),
    click.argument("composition", metavar="COMPOSITION", type=PATH, required=False),
    click.argument("functions", type=PATH, required=False),
    click.option(
        "-o", "--observed-resources", "observed", type=PATH, multiple=True, help="Composed resources that exist."
    ),
    fixture_options,
    compositions_option,
    click.option("-w", "--watched-resource", "watched", type=PATH, help="The resource that starts a WatchOperation."),
    pipeline_options,
    validate_option,
    click.option(
        "--xr",
        metavar="KIND/[NAMESPACE/]NAME",
        callback=not_empty,
        help="In place of the files, an XR or a claim of --snapshot, or else of the cluster, which is only read.",
    ),
    click.option("--snapshot", type=PATH, help="From `function-kcl snapshot`, or `kubectl get -o yaml`."),
    connection_options,
    click.option("--verbose", is_flag=True, hidden=True, expose_value=False),
    click.option(*_IGNORED, hidden=True, expose_value=False),
)


def inputs_of(kubeconfig: str | None, kube_context: str | None, **given: Any) -> Inputs:
    xr = (inputs := Inputs(**given)).xr
    if xr is None and (inputs.snapshot or kubeconfig or kube_context):
        raise FunctionError("name the XR with --xr KIND/[NAMESPACE/]NAME")
    if xr is None and not inputs.subject:
        raise click.UsageError("Missing argument 'XR'.")
    if xr and (inputs.subject or inputs.observed or inputs.xrd or inputs.watched):
        raise FunctionError("--xr takes the place of XR, COMPOSITION, --xrd and -o; --compositions takes edited files")
    if inputs.snapshot and (kubeconfig or kube_context):
        raise FunctionError("give either --snapshot, or a cluster's --kubeconfig and --context")
    return inputs


def open_workspace(function: Function, **given: Any) -> Workspace:
    inputs = inputs_of(**given)
    if not inputs.xr:
        return Workspace(inputs)
    from function.workspace.snapshot_jobs import SnapshotWorkspace, XrName  # A render of files loads none of these.
    from function.workspace.snapshots import read_snapshot

    name = XrName.parse(inputs.xr)
    if inputs.snapshot:
        return SnapshotWorkspace(inputs, read_snapshot(inputs.snapshot), name)
    check_extra()
    from function.tools.snapshot.saving import snapshot_of

    snapshot = snapshot_of(name, given["kubeconfig"], given["kube_context"], function, inputs.schemas)
    return SnapshotWorkspace(inputs, snapshot, name)


def run_on_subject(action: Action, settings: Settings, *, watching: bool, **given: Any) -> NoReturn:
    """Exit with the action's code, or with `watching` do it again after each edit."""
    inputs = inputs_of(**given)
    if watching and inputs.xr:
        raise FunctionError("--watch is for an XR and a Composition in files")
    if watching:
        _watch(inputs, settings, action)
    with Function(settings) as function:
        sys.exit(action(open_workspace(function, **given), function))


def _watch(inputs: Inputs, settings: Settings, action: Action) -> NoReturn:
    flags = (settings.sources.dependencies_file, *settings.sources.ca_files, *settings.engine.allow_read)
    while True:
        watch = FileWatcher()
        watch.add([*inputs.paths(), *inputs.project_paths(), *map(Path, filter(None, flags))])
        try:
            workspace = Workspace(inputs)
            for job in workspace.jobs():
                for step in job.pipeline.steps:
                    watch.add(source_candidates(step, job.wiring), below=False)
            # A new Function each time, since one reads the files of its flags only once.
            with Function(replace(settings, sources=watch.following(settings.sources))) as function:
                action(workspace, function)
        except FunctionError as error:
            say(f"Error: {error}")
        say("Watching for changes. Press Ctrl-C to stop.")
        watch.wait_for_change()
