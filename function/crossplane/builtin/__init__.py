"""Stand-ins for the three functions that most often share a pipeline with KCL."""

import importlib
from functools import partial

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.errors import FunctionError


def _run(name: str, req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")  # Few pipelines call all three.
    rsp = fnv1.RunFunctionResponse(desired=req.desired, context=req.context)
    try:
        module.amend(req, rsp)
    except FunctionError as error:
        rsp.results.add(severity=fnv1.SEVERITY_FATAL, message=str(error))
    return rsp


BUILT_IN = {name: partial(_run, name) for name in ("auto-ready", "environment-configs", "extra-resources")}
