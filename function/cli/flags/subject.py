"""The arguments and flags with which `render` and `explain` are told their XR: files, a snapshot or a cluster."""

import functools
from collections.abc import Callable
from typing import Any

import click

from function.cli.flags.kube import check_extra, connection_options, not_empty
from function.cli.flags.pipeline import PATH, compositions_option, fixture_options, pipeline_options, validate_option
from function.common.errors import FunctionError
from function.fn import Function
from function.workspace.jobs import Inputs, Workspace

# Flags about Docker, projects and logging, accepted so that a script needs only its command changed.
_IGNORED = (
    *("--crossplane-version", "--crossplane-image", "--crossplane-binary", "--crossplane-docker-network"),
    *("--max-concurrency", "--project-file", "-f"),
)
_OPTIONS = (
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


def subject_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return functools.reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)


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
