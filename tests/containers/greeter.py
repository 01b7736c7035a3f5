"""A small composition function, for an image of its own. It composes a ConfigMap that tells what it can see."""

import os
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as pb
from crossplane.function.proto.v1 import run_function_pb2_grpc as services
from google.protobuf.json_format import MessageToDict


class Greeter(services.FunctionRunnerServiceServicer):
    def RunFunction(self, req, _context):
        given, spec = MessageToDict(req.input), MessageToDict(req.observed.composite.resource).get("spec", {})
        print("called", flush=True)
        time.sleep(given.get("sleep", 0))
        if given.get("crash"):
            os._exit(3)
        data = {"greeting": f"hello, {spec.get('name', 'nobody')}"}
        if given.get("tell"):
            mounts = Path("/proc/self/mounts").read_text()
            data |= {"host": socket.gethostname(), "variables": repr(dict(os.environ)), "mounts": mounts}
        rsp = pb.RunFunctionResponse(desired=req.desired, context=req.context)
        rsp.desired.resources["greeting"].resource.update({"apiVersion": "v1", "kind": "ConfigMap", "data": data})
        rsp.desired.resources["greeting"].ready = pb.READY_TRUE
        return rsp


if __name__ == "__main__":
    assert sys.argv[1:] == ["--insecure"]
    if "REFUSE" in os.environ:
        sys.exit("I refuse to start")
    server = grpc.server(ThreadPoolExecutor(4))
    services.add_FunctionRunnerServiceServicer_to_server(Greeter(), server)
    server.add_insecure_port("0.0.0.0:9443")
    server.start()
    server.wait_for_termination()
