"""The server on a small disk and under a memory cap, and what it must leave behind: nothing."""

import contextlib
import errno
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import psutil

from function.server.telemetry.metrics import memory
from tests.containers import podman
from tests.programs import need
from tests.server.calls import descendants, ended
from tests.server.running import running

MIB = 2**20
WORKERS, PARKED, RUN_MEMORY = 2, 384 * MIB, 256 * MIB
CAP = 200 * MIB + PARKED + 2 * WORKERS * RUN_MEMORY  # The limit that docs/reference/server.md asks for.
CONTAINER_MEMORY = 2048 * MIB
_MOUNT = 'mount -t tmpfs -o size=256m tmpfs "$0" && exec "$@"'


def check(holds, text):
    click.echo(f"  {'ok  ' if holds else 'FAIL'}  {text}")
    return holds


@contextlib.contextmanager
def every(seconds, action):
    """Repeat the action in the background, and give the list that its results are added to."""
    results, stop = [], threading.Event()

    def repeat():
        while not stop.wait(seconds):
            results.append(action())

    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield results
        finally:
            stop.set()
        repeating.result()


class Watch:
    """A running server, whose cache and temporary files are on `disk`."""

    def __init__(self, server, disk, cap=CAP, container=None):
        self.server, self._cap, self._container = server, cap, container
        self.disk = Path(f"/proc/{server.pid}/root{disk}")
        self.memory = []
        """Times, each with the PSS of all processes."""
        self._seen = set()

    def processes(self):
        found = descendants(self.server)
        self._seen = {*found, *(process for process in self._seen if not ended(process))}
        return [psutil.Process(self.server.pid), *found]

    def sample(self):
        """As Kubernetes does, end the server if it passes the cap."""
        self.memory.append((time.monotonic(), used := memory(self.processes())))
        if used > self._cap:
            self.server.process.kill()

    def descriptors(self):
        """Count those of the process that has most. Their sum would follow the number of processes."""
        counts = []
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                counts.append(process.num_fds())
        return max(counts)

    def fill_disk(self):
        with (self.disk / "filler").open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(MIB))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free_disk(self):
        (self.disk / "filler").unlink(missing_ok=True)

    def _unfinished(self):
        """Look twice, since every look-up of a tag has a folder here for a moment, even in an idle server."""
        before = set(self.disk.glob("**/v1/tmp/*"))
        time.sleep(5)
        return [each.name for each in before if each.exists()]

    def check_end(self):
        peak = max(used for _, used in self.memory)
        zombies = sum(map(ended, self.processes()))
        unfinished = self._unfinished()
        faults = self.server.log.count("Traceback") + len(self.server.events("internal error"))
        killed = podman.out_of_memory_kills(self._container) if self._container else 0
        self.server.process.terminate()
        code = self.server.process.wait(60)
        time.sleep(1)
        left = sum(not ended(process) for process in self._seen)
        checks = [
            check(peak <= self._cap, f"PSS {peak / MIB:.0f} MiB at its peak (the cap is {self._cap // MIB} MiB)"),
            check(not killed, f"{killed} processes killed by the kernel at a container's limit"),
            check(not zombies and not unfinished, f"at rest: {zombies} zombies; unfinished in the cache: {unfinished}"),
            check(faults == 0, f"{faults} tracebacks or internal errors in the log"),
            check(code == left == 0, f"after SIGTERM: exit code {code}, {left} processes left"),
        ]
        return all(checks)


@contextlib.contextmanager
def watched(registry, *flags):
    """Start a server whose default registry is `registry`. Its disk is mounted in a namespace that ends with it."""
    with tempfile.TemporaryDirectory() as disk:
        sizes = [f"--workers={WORKERS}", f"--parked-memory={PARKED}", f"--memory-limit={RUN_MEMORY}"]
        launcher = [need("unshare"), "--map-root-user", "--mount", "sh", "-c", _MOUNT, disk]
        env = {"TMPDIR": disk, "KPM_REG": registry}
        with running(*sizes, f"--cache-dir={disk}/packages", *flags, launcher=launcher, env=env) as server:
            yield Watch(server, disk)


@contextlib.contextmanager
def in_container(registry):
    """Start the image with no flag but its addresses, as a pod that has a memory limit and a read-only root."""
    limits = [f"--memory={CONTAINER_MEMORY}", f"--memory-swap={CONTAINER_MEMORY}", "--pids-limit=-1"]
    confinement = ["--read-only", "--read-only-tmpfs=false", "--tmpfs=/tmp:size=256m,mode=1777", "--cap-drop=ALL"]
    network = ["--network=host", "--http-proxy=false", f"--env=KPM_REG={registry}"]
    launcher = [need("podman"), "run", "--rm", "--name=soak", "--log-driver=none", *limits, *confinement, *network]
    with podman.own_store():
        podman.build_image()
        with running(launcher=launcher, command=podman.IMAGE) as server:
            # The first process only reaps, and its child serves.
            (serving,) = psutil.Process(podman.inspect("soak")["State"]["Pid"]).children()
            server.pid = serving.pid
            yield Watch(server, "/tmp", CONTAINER_MEMORY, "soak")
