"""function-auto-ready: an observed resource that no step has judged is ready when it is healthy."""

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.lifecycle.health import passes_auto_ready
from function.crossplane import conversions


def amend(req: fnv1.RunFunctionRequest, rsp: fnv1.RunFunctionResponse) -> None:
    if any(key.startswith("celHealthCheck") for key in req.input.fields):
        message = "CEL health checks are ignored, as function-auto-ready ignores them unless its feature gate is on"
        rsp.results.add(severity=fnv1.SEVERITY_WARNING, message=message)
    for key, desired in rsp.desired.resources.items():
        undecided = desired.ready == fnv1.READY_UNSPECIFIED and key in req.observed.resources
        if undecided and passes_auto_ready(conversions.without_bookkeeping(req.observed.resources[key].resource)):
            desired.ready = fnv1.READY_TRUE
