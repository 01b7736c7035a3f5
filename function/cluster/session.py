"""Sets one command up from its command line: reads the files, connects, and reports at the end."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from function.cluster.client import Cluster
from function.cluster.commands import Run
from function.cluster.composite import Composite
from function.cluster.desired import Desired, prepare
from function.cluster.files import read_manifests
from function.cluster.kubeconfig import connect
from function.cluster.ownership import Owner
from function.cluster.report import Report
from function.cluster.transport import Transport
from function.errors import FunctionError
from function.fn import Function
from function.render.job import Inputs, load_job
from function.settings import Settings
from function.structs import Object


def execute(
    action: Callable[[Run], None],
    inputs: Inputs | None,
    *,
    planned: bool,
    files: tuple[str, ...],
    recursive: bool,
    owner: str | None,
    select: Callable[[Object], bool] | None,
    kubeconfig: str | None,
    kube_context: str | None,
    namespace: str | None,
    settings: Settings,
) -> int:
    """Return the exit code."""
    job = load_job(inputs) if inputs else None
    manifests = read_manifests(files, recursive=recursive)
    transport = Transport(partial(connect, kubeconfig, kube_context))
    cluster, report = Cluster(transport), Report(planned=planned)
    home = namespace or transport.connection.namespace
    with ExitStack() as stack:
        stack.callback(report.stop_waiting)
        source: Composite | Desired
        if inputs and job:
            function = stack.enter_context(Function(settings))
            source = Composite(cluster, job, function, report, namespace=home, has_xrd=bool(inputs.xrd))
            if namespace and (own := source.ref.namespace) not in ("", namespace):
                raise FunctionError(f"{inputs.subject}: the XR is in the namespace {own}, but -n says {namespace}")
            whose = source.owner
        else:
            source, whose = Desired(prepare(cluster, manifests, home)), Owner(home, str(owner))
        try:
            action(Run(cluster, transport.connection.context, whose, source, select, report))
        except FunctionError as error:
            report.error(str(error))
    return report.finish()
