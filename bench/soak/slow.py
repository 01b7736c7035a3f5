"""A relay that makes slow clients of ordinary ones."""

import contextlib
import itertools
import socket
import threading
import time

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as pb

from tests.server.running import RUN_FUNCTION

# For the connections in turn: the bytes that they send each tenth of a second, and that they read. With 0 a connection
# stalls once it is a few KiB in.
_PACES = [(2048, None), (None, 128), (0, None), (None, 0)]
_BEFORE_STALL = 3000


class Relay:
    """Passes bytes on to a server: slowly while `is_slow()`, and otherwise as they come."""

    def __init__(self, address, is_slow):
        host, _, port = address.rpartition(":")
        self._target, self._is_slow = (host, int(port)), is_slow
        self._listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self._accept, daemon=True).start()

    def send(self, req):
        """Make one call, on a connection of its own and with no deadline."""
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        with grpc.insecure_channel(f"127.0.0.1:{self._listener.getsockname()[1]}", options) as channel:
            answer = channel.unary_unary(RUN_FUNCTION)(req.SerializeToString(), wait_for_ready=True)
        return pb.RunFunctionResponse.FromString(answer)

    def _accept(self):
        for paces in itertools.cycle(_PACES):
            client, _ = self._listener.accept()
            threading.Thread(target=self._connect, args=(client, *paces), daemon=True).start()

    def _connect(self, client, sending, reading):
        with client, socket.create_connection(self._target) as server:
            back = threading.Thread(target=self._pass_on, args=(server, client, reading), daemon=True)
            back.start()
            self._pass_on(client, server, sending)
            back.join()

    def _pass_on(self, source, sink, pace):
        passed = 0
        with contextlib.suppress(OSError):
            while True:
                size = 2**16
                if pace is not None and self._is_slow():
                    time.sleep(0.1)
                    if (size := pace or _BEFORE_STALL - passed) <= 0:
                        continue
                if not (data := source.recv(size)):
                    break
                sink.sendall(data)
                passed += len(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
