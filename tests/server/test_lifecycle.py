"""Starting and stopping."""

import ctypes
import os
import shutil
import signal
import socket
import subprocess
import sys
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.server.calls import ECHO, HANG, descendants, echoed, ended, failure, later_step, spinning, ttl
from tests.server.running import FUNCTION_KCL, PATIENCE, eventually, request, running


def start_up_error(*flags):
    command = [FUNCTION_KCL, "--address=127.0.0.1:0", "--metrics-address=", *map(str, flags)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "no TLS certificates: give --tls-certs-dir (or TLS_SERVER_CERTS_DIR), or --insecure"),
        (["--tls-certs-dir=/no/such"], "cannot read /no/such/tls.key: No such file or directory"),
        (["--insecure", "--address=9443"], "cannot listen at '9443': not an address such as :9443 or 127.0.0.1:9443"),
        (
            ["--insecure", "--network=unix", "--address=/no/such/socket"],
            "cannot listen at 'unix:/no/such/socket': No such file or directory",
        ),
    ],
    ids=["no TLS", "no folder", "no colon", "no socket folder"],
)
def test_a_start_up_error_is_one_line(flags, message):
    assert start_up_error(*flags) == f"Error: {message}\n"


def test_a_second_server_does_not_share_the_port(server):
    error = start_up_error("--insecure", f"--address={server.address}")
    assert error == f"Error: cannot listen at '{server.address}': Address already in use\n"


def test_a_unix_socket_is_served_and_not_taken_over(tmp_path_factory):
    flags = ["--network=unix", f"--address={tmp_path_factory.mktemp('s') / 's'}"]
    with running(*flags) as server:
        assert "Address already in use" in start_up_error("--insecure", *flags)
        assert echoed(server.run(request(ECHO, {"n": 1}))) == {"n": 1}


def test_a_taken_metrics_port_is_a_warning():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        running(f"--metrics-address=127.0.0.1:{taken.getsockname()[1]}") as server,
    ):
        (warning,) = server.events("not serving metrics and probes")
        assert (warning["level"], warning["error"]) == ("warning", "Address already in use")
        assert echoed(server.run(request(ECHO, {"n": 1}))) == {"n": 1}


def test_function_kcls_recycling_variables_are_explained_and_restart_nothing():
    variables = {"FUNCTION_KCL_MAX_RECONCILES": "1", "FUNCTION_KCL_RECYCLE_CHECK_INTERVAL": "1ms"}
    with running(env=variables) as server:
        assert [echoed(server.run(request(ECHO, {"n": n}))) for n in range(3)] == [{"n": 0}, {"n": 1}, {"n": 2}]
        assert [line["variable"] for line in server.events() if "variable" in line] == list(variables)


@pytest.mark.parametrize(("flag", "lines"), [("--debug=true", 1), ("--debug=false", 0)])
def test_a_switch_takes_a_value_as_in_function_kcl(flag, lines):
    with running(flag, "--network", "tcp", "--max-recv-message-size", "8") as server:
        server.run(request(ECHO))
        assert len(server.events("call ended")) == lines


def test_the_sdks_variables_set_the_message_sizes():
    with running(env={"MAX_RECV_MESSAGE_SIZE": 2, "MAX_SEND_MESSAGE_SIZE": 1}) as server:
        large, larger = (later_step(ECHO, {"padding": "x" * size * 2**20}) for size in (1, 2))
        assert "1 MiB" in failure(large, server.run(large))
        assert "request is larger than the limit of 2 MiB" in failure(larger, server.run(larger))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_the_calls_under_way(stop, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    source = ECHO.replace('option("params").oxr.spec', '{text = file.read(option("params").oxr.spec.path)}')
    with running(f"--allow-read={tmp_path}", "--shutdown-grace=1m") as server:
        once = {"config": {"showHidden": True}}  # Or a second run, which looks for hidden keys, would wait on the pipe.
        call = server.call.future(request(f"import file\n{source}", {"path": str(pipe)}, spec=once))
        with pipe.open("w") as writer:  # Opens once the program reads, and holds it until closed.
            engines = descendants(server)
            server.process.send_signal(stop)
            eventually(lambda: server.events("shutting down"))
            with pytest.raises(urllib.error.HTTPError, match="503"):
                server.get("/readyz")
            assert server.get("/healthz") == "ok\n"
            writer.write("late")
        assert echoed(call.result()) == {"text": "late"}
        assert server.process.wait(PATIENCE) == 0
        eventually(lambda: all(map(ended, engines)))


@pytest.mark.parametrize("fetching", [False, True], ids=["running", "fetching"])
def test_a_call_that_outlasts_the_grace_gets_a_fatal_result(fetching):
    with socket.create_server(("127.0.0.1", 0)) as silent, running("--shutdown-grace=100ms") as server:
        req = later_step(f"http://127.0.0.1:{silent.getsockname()[1]}/main.k" if fetching else HANG)
        call = server.call.future(req)
        eventually(lambda: server.metric("calls_under_way"))
        server.process.terminate()
        assert failure(req, call.result()) == "the function was shut down before the call finished (--shutdown-grace)"
        assert ttl(call.result()) == 0
        assert server.process.wait(PATIENCE) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can address a thread")
def test_a_signal_that_reaches_another_thread_stops_it_too():
    with running() as server:
        server.run(request(ECHO))
        threads = [thread.id for thread in psutil.Process(server.pid).threads() if thread.id != server.pid]
        assert ctypes.CDLL(None).tgkill(server.pid, threads[0], signal.SIGTERM) == 0
        assert server.process.wait(PATIENCE) == 0


def test_a_health_watcher_hears_of_the_shutdown_and_does_not_hold_it_up():
    with running("--shutdown-grace=1h") as server:
        watch = health_pb2_grpc.HealthStub(server.channel).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
        server.process.terminate()
        assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING
        assert server.process.wait(PATIENCE) == 0


def test_busy_callers_move_to_the_next_server_with_no_failed_call():
    """They wait for a connection, as Crossplane does."""
    finished = False

    def keep_calling(n):
        while not finished:
            rsp = first.call(request(ECHO, {"n": n}), wait_for_ready=True, timeout=PATIENCE)
            assert echoed(rsp) == {"n": n}

    with running("--shutdown-grace=1m") as first, ThreadPoolExecutor(30) as pool:
        callers = [pool.submit(keep_calling, n) for n in range(30)]
        try:
            eventually(lambda: first.metric("calls_total") > 200)
            first.process.terminate()
            assert first.process.wait(PATIENCE) == 0
        finally:
            finished = True
        with running(f"--address={first.address}"):
            assert [caller.exception() for caller in callers] == [None] * 30


def test_no_process_outlives_a_killed_server():
    with running("--timeout=1h") as server:
        server.run(request(ECHO))
        call = server.call.future(request(HANG))
        spinning(server)
        engines = descendants(server)
        server.process.kill()
        eventually(lambda: all(map(ended, engines)))
        assert call.exception().code() == grpc.StatusCode.UNAVAILABLE


def test_as_pid_1_it_reaps_orphans_and_stops_on_sigterm():
    container = ["unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"]
    if not shutil.which("unshare") or subprocess.run([*container, "true"], capture_output=True).returncode:
        pytest.skip("this system gives us no PID namespace")
    with running(launcher=container) as server:
        (init,) = psutil.Process(server.pid).children()
        try:
            (serving,) = init.children()
            server.run(request(ECHO))
            engines = serving.children(recursive=True)
            for engine in serving.children():
                engine.kill()
            eventually(lambda: init.children() == [serving] and all(map(ended, engines)))
            assert echoed(server.run(request(ECHO, {"n": 1}))) == {"n": 1}
        finally:
            init.terminate()
        assert server.process.wait(PATIENCE) == 0
