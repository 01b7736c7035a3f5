"""The real `function-kcl` server as a process, for tests and benchmarks.

with running("--timeout=1s") as server:
    response = server.run(request("items = []"))
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf import json_format
from prometheus_client.parser import text_string_to_metric_families

import function.objects.structs  # noqa: F401 - lifts protobuf's nesting limit for the client too

FUNCTION_KCL = str(Path(sys.executable).with_name("function-kcl"))
RUN_FUNCTION = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"
PATIENCE = 60  # Seconds for anything that should happen at once, on a busy machine.


def request(source, xr=None, *, spec=None, **fields):
    """Return a request to run `source` on an XR whose spec is `xr`. `fields` are in protobuf's JSON."""
    composite = {"apiVersion": "example.org/v1", "kind": "XApp", "metadata": {"name": "demo"}, "spec": xr or {}}
    body = {
        "meta": {"tag": "a-tag"},
        "observed": {"composite": {"resource": composite}},
        "input": {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": source, **(spec or {})}},
    }
    return json_format.ParseDict(body | fields, pb.RunFunctionRequest(), max_recursion_depth=1000)


def eventually(check):
    """Return the first true value of `check()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := check()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


class Server:
    def __init__(self, process, log_file, credentials):
        self.process = process
        self.pid = process.pid
        self._log_file = log_file
        (serving,) = eventually(self._started)
        self.address = serving["address"].replace("[::]", "127.0.0.1")
        self.metrics_address = serving["metrics"]
        self.channel = self.connect(credentials)
        self.call = self.channel.unary_unary(
            RUN_FUNCTION, pb.RunFunctionRequest.SerializeToString, pb.RunFunctionResponse.FromString
        )
        """The gRPC method itself; `call.future(request)` does not wait."""

    def _started(self):
        assert self.process.poll() is None, f"the server did not start:\n{self.log}"
        return self.events("serving")

    def connect(self, credentials=None):
        """Return a channel with a connection of its own."""
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        if credentials:
            return grpc.secure_channel(self.address, credentials, options)
        return grpc.insecure_channel(self.address, options)

    def run(self, request, timeout=PATIENCE):
        return self.call(request, timeout=timeout)

    @property
    def log(self):
        """Everything that the server has written so far."""
        return self._log_file.read_text(errors="replace")

    def events(self, message=None):
        """Return the log lines, or those with this message, parsed."""
        lines = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if message in (None, line["msg"])]

    def get(self, path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics_address}{path}", timeout=PATIENCE) as reply:
            return reply.read().decode()

    def metric(self, name, **labels):
        """Return the sum of the samples of `function_kcl_<name>` that have these labels."""
        samples = [s for family in text_string_to_metric_families(self.get("/metrics")) for s in family.samples]
        found = [s.value for s in samples if s.name == f"function_kcl_{name}" and labels.items() <= s.labels.items()]
        assert found, f"no metric function_kcl_{name} with {labels}"
        return sum(found)


@contextmanager
def running(*flags, env=None, credentials=None, cwd=None, launcher=(), command=FUNCTION_KCL):
    """Start the server on free loopback ports, wait until it is ready, and stop it afterwards.

    It serves plaintext unless the client's `credentials` are given. `env` adds to our environment, and `launcher` is a
    command to start it through.
    """
    command = [*launcher, command, "--address=127.0.0.1:0", "--metrics-address=127.0.0.1:0", "--shutdown-grace=5s"]
    command += [*([] if credentials else ["--insecure"]), *map(str, flags)]
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    with tempfile.NamedTemporaryFile("ab", prefix="function-kcl-", suffix=".log") as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, cwd=cwd)
        try:
            server = Server(process, Path(log.name), credentials)
            with server.channel:
                yield server
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()
