"""Sets one command up from its command line: reads the files, connects, and reports at the end."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from function.common.errors import FunctionError
from function.kube.client import Cluster
from function.objects.values import Object
from function.reports.cluster import Report
from function.reports.terminal import Progress
from function.settings import Settings
from function.tools.cluster.commands import ClusterRun
from function.tools.cluster.desired import Desired, prepare, read_manifests
from function.tools.cluster.ownership import Owner


def execute(
    action: Callable[[ClusterRun], None],
    *,
    planned: bool,
    paths: tuple[Path, ...],
    files: tuple[str, ...],
    recursive: bool,
    owner: str | None,
    select: Callable[[Object], bool] | None,
    kubeconfig: str | None,
    kube_context: str | None,
    namespace: str | None,
    settings: Settings,
    **pipeline: Any,
) -> int:
    """Return the exit code. `pipeline` holds the flags that are shared with `render`."""
    manifests = read_manifests(files, recursive=recursive)
    report = Report(planned=planned)
    cluster = Cluster(kubeconfig, kube_context, report.warn)
    home = namespace or cluster.namespace
    with ExitStack() as stack:
        stack.callback(Progress.clear)
        if paths:
            # The engine and the pipeline are slow to import, and manifests need neither.
            from function.fn import Function
            from function.tools.cluster.composite import Composite
            from function.workspace.inputs import Inputs
            from function.workspace.jobs import load_job

            job = load_job(Inputs(*paths, **pipeline))  # type: ignore[arg-type]
            function = stack.enter_context(Function(settings))
            xr = Composite(cluster, job, function, report, namespace=home, has_xrd=bool(pipeline["xrd"]))
            if namespace and (own := xr.ref.namespace) not in ("", namespace):
                raise FunctionError(f"{paths[0]}: the XR is in the namespace {own}, but -n says {namespace}")
            run = ClusterRun(cluster, select, report, xr.owner, xr)
        else:
            run = ClusterRun(
                cluster, select, report, Owner(home, str(owner)), Desired(prepare(cluster, manifests, home))
            )
        try:
            action(run)
        except FunctionError as error:
            report.error(str(error))
    return report.finish()
