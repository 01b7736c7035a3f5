"""The same render by Crossplane's CLI and by ours."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import yaml
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.common import yamlio
from tests.programs import FUNCTION_KCL
from tests.real_crossplane.harness.api import PATIENCE
from tests.real_crossplane.harness.control_plane import binary

READY = {"conditions": [{"type": "Ready", "status": "True"}], "atProvider": {"id": "some-id"}}
_ABOUT_A_RESOURCE = re.compile("Composed resource |cannot create composed resource ")


def cli(*arguments, cwd=None):
    """Run Crossplane's CLI, with none of the user's settings."""
    env = {"HOME": os.environ["FUNCTION_KCL_CACHE_DIR"], "DOCKER_HOST": "tcp://127.0.0.1:1"}
    return _run([binary("CROSSPLANE_CLI"), *arguments], cwd, env)


def theirs(*arguments, operation=False, cwd=None):
    engine = [f"--crossplane-binary={binary('CROSSPLANE_CORE')}", f"--timeout={PATIENCE}s"]
    return cli("operation" if operation else "composition", "render", *arguments, *engine, cwd=cwd)


def ours(*arguments, cwd=None):
    return _run([FUNCTION_KCL, "render", *arguments, f"--timeout={PATIENCE}s"], cwd)


def _run(command, cwd, env=None):
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=2 * PATIENCE)


def documents(run):
    """Return what a render printed. Crossplane's own results about resources come in random order, and are sorted."""
    assert run.returncode == 0, run.stderr
    printed = [each for each in yaml.safe_load_all(run.stdout) if each]
    unordered = [each for each in printed if _ABOUT_A_RESOURCE.match(str(each.get("message")))]
    in_order = iter(sorted(unordered, key=lambda each: each["message"]))
    return [next(in_order) if each in unordered else each for each in printed]


def write_functions(path, addresses):
    """Write a Functions file by which the CLI calls running servers, given as name: address."""
    functions = [
        {
            "apiVersion": "pkg.crossplane.io/v1",
            "kind": "Function",
            "metadata": {
                "name": name,
                "annotations": {
                    "render.crossplane.io/runtime": "Development",
                    "render.crossplane.io/runtime-development-target": address,
                },
            },
            "spec": {"package": f"127.0.0.1:1/{name}:v0"},
        }
        for name, address in addresses.items()
    ]
    path.write_text(yamlio.dump(functions))
    return path


@contextmanager
def stand_in(run):
    """Serve a Python function from request to response, and yield its address."""
    method = grpc.unary_unary_rpc_method_handler(
        lambda request, _: run(request), pb.RunFunctionRequest.FromString, pb.RunFunctionResponse.SerializeToString
    )
    service = grpc.method_handlers_generic_handler(
        "apiextensions.fn.proto.v1.FunctionRunnerService", {"RunFunction": method}
    )
    server = grpc.server(ThreadPoolExecutor(1), [service])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()
