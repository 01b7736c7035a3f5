"""Stand-ins for the three functions that most often share a pipeline with KCL."""

from collections.abc import Callable
from functools import partial

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.errors import FunctionError
from function.crossplane.builtin import auto_ready, environment_configs, extra_resources


def _run(
    amend: Callable[[fnv1.RunFunctionRequest, fnv1.RunFunctionResponse], None], req: fnv1.RunFunctionRequest
) -> fnv1.RunFunctionResponse:
    rsp = fnv1.RunFunctionResponse(desired=req.desired, context=req.context)
    try:
        amend(req, rsp)
    except FunctionError as error:
        rsp.results.add(severity=fnv1.SEVERITY_FATAL, message=str(error))
    return rsp


BUILT_IN = {
    "auto-ready": partial(_run, auto_ready.amend),
    "environment-configs": partial(_run, environment_configs.amend),
    "extra-resources": partial(_run, extra_resources.amend),
}
