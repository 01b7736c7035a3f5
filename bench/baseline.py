"""The engine call that function-kcl makes for each request: a lower bound on what a request costs it."""

import json
import os
import time

from crossplane.function.proto.v1 import run_function_pb2 as pb
from kcl_lib import api

from function.engine.options import params
from function.engine.options.reads import EVERYTHING
from function.fn import Function
from function.like.quirks import NO_QUIRKS


class Baseline:
    """`function` only finds the program's files, before the clock starts."""

    def __init__(self, function: Function) -> None:
        self._function = function

    def seconds(self, request: bytes) -> float:
        req = pb.RunFunctionRequest.FromString(request)
        program = self._function.executor.program(req)
        options = params.options(
            req, self._function.executor.parse(req), self._function.settings.max_depth, NO_QUIRKS, EVERYTHING
        )
        options["env"] = {"PATH": os.environ["PATH"]}
        arguments = api.ExecProgramArgs(
            k_filename_list=map(str, program.entries),
            args=[
                api.Argument(name=name, value=json.dumps(each, separators=(",", ":"))) for name, each in options.items()
            ],
            external_pkgs=[api.ExternalPkg(pkg_name=name, pkg_path=str(path)) for name, path in program.packages],
        )
        started = time.perf_counter()
        result = api.API().exec_program(arguments)
        seconds = time.perf_counter() - started
        assert not result.err_message, result.err_message
        return seconds
