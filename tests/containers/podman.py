"""podman, with a store of the tests' own, and the image that it builds from the Dockerfile.

The store is `~/.cache/function-kcl-tests`. It keeps the layers, so that a later run builds only what has changed.
"""

import ast
import ctypes
import fcntl
import json
import os
import ssl
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.programs import ROOT, missing, need

STORE = Path.home() / ".cache/function-kcl-tests"
BASE, IMAGE = "localhost/debian:bookworm", "localhost/function-kcl-py:latest"
_RUNNING = Path("/run/function-kcl-tests")  # podman takes no long path here.
_NEW_MOUNTS = 0x20000
_SETTINGS = {
    # crun needs cgroup v2, and systemd may not be running.
    "CONTAINERS_CONF": f"""
        [engine]
        runtime = "runc"
        cgroup_manager = "cgroupfs"
        events_logger = "none"
        tmp_dir = "{_RUNNING}/libpod"
        lock_type = "file"
        [containers]
        log_driver = "k8s-file"
        default_ulimits = []
        [network]
        network_config_dir = "{_RUNNING}/networks"
    """,
    "CONTAINERS_STORAGE_CONF": f"""
        [storage]
        driver = "overlay"
        graphroot = "{STORE}/images"
        runroot = "{_RUNNING}/storage"
    """,
    "CONTAINERS_REGISTRIES_CONF": """
        [[registry]]
        location = "127.0.0.1"
        insecure = true
    """,
}


def run(*command, merged=False, **options):
    """Return what a command printed, with `merged` also to stderr."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not done.returncode, f"{command}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return (done.stdout + (done.stderr if merged else "")).strip()


def podman(*arguments, **options):
    return run(need("podman"), *arguments, **options)


def inspect(name):
    return json.loads(podman("inspect", name))[0]


def out_of_memory_kills(name):
    """Return how many processes the kernel has killed at the container's limit, under either cgroup version."""
    files = "/sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control"
    return int(podman("exec", name, "sh", "-c", f"cat {files} | grep '^oom_kill '").split()[1])


def containers():
    """Return the names of all containers, running or not."""
    return podman("ps", "--all", "--format={{.Names}}").split()


@contextmanager
def own_store():
    """Point podman at the tests' store, for one run at a time, and remove every container of it afterwards.

    This thread, and all that it starts, get mounts of their own, so none outlives the run.
    """
    need("podman"), need("runc")
    if os.getuid():
        missing("podman for root, who alone can give containers limits and networks here,")
    STORE.mkdir(parents=True, exist_ok=True)
    with (STORE / "lock").open("w") as lock, pytest.MonkeyPatch.context() as patch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _own_mounts()
        for variable, text in _SETTINGS.items():
            (file := STORE / f"{variable.lower()}.toml").write_text(text)
            patch.setenv(variable, str(file))
        (STORE / "config.json").write_text("{}")  # podman wants this file, and gets none of the user's logins.
        patch.setenv("DOCKER_CONFIG", str(STORE))
        try:
            yield
        finally:
            podman("rm", "--all", "--force", "--time=0")
            podman("image", "prune", "--force", "--filter=until=72h")


def _own_mounts():
    assert ctypes.CDLL(None, use_errno=True).unshare(_NEW_MOUNTS) == 0, os.strerror(ctypes.get_errno())
    run("mount", "--make-rprivate", "/")
    for folder in (_RUNNING, "/run/netns", "/var/lib/cni"):
        run("mount", "--mkdir", "--types=tmpfs", "tmpfs", folder)


def build_image():
    """Build the Dockerfile on a base that debootstrap makes, so that no registry is needed."""
    with tempfile.TemporaryDirectory() as temporary:
        if not podman("images", "--quiet", BASE):
            _make_base(Path(temporary))
        build(ROOT, IMAGE, f"--build-arg=BASE_IMAGE={BASE}", "--network=host", *_package_settings(Path(temporary)))


def build(folder, tag, *flags):
    podman("build", "--layers", "--pull-never", f"--tag={tag}", *flags, folder)
    return tag


def _make_base(folder):
    root = folder / "root"
    run(need("debootstrap"), "--variant=minbase", "bookworm", root)
    # As in Debian's own slim image.
    unused = ["var/cache/apt/*", "var/lib/apt/lists/*", *(f"usr/share/{name}/*" for name in ("doc", "locale", "man"))]
    excluded = "".join(f"path-exclude /{pattern}\n" for pattern in unused if pattern.startswith("usr"))
    (root / "etc/dpkg/dpkg.cfg.d/slim").write_text(excluded)
    run("tar", "--create", "--file", folder / "root.tar", *(f"--exclude=./{each}" for each in unused), "-C", root, ".")
    podman("import", "--change=ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", folder / "root.tar", BASE)


def _package_settings(folder):
    """Return the flags that lend a build this machine's settings for pip and apt. None of them stays in the image."""
    lines = run(sys.executable, "-m", "pip", "config", "list").splitlines()
    pip = {key.rpartition(".")[2]: ast.literal_eval(value) for key, _, value in (line.partition("=") for line in lines)}
    roots = pip.get("cert") or ssl.get_default_verify_paths().cafile
    kept = {
        name: value for name, value in pip.items() if name.endswith(("index-url", "trusted-host", "proxy", "timeout"))
    }
    kept["cert"] = "/run/roots.pem"
    (folder / "pip.conf").write_text("[global]\n" + "".join(f"{name} = {value}\n" for name, value in kept.items()))
    (folder / "apt.conf").write_text(
        run("apt-config", "dump", "--no-empty", "Acquire::http", "Acquire::Check-Date") + "\n"
    )
    mounts = {roots: kept["cert"], folder / "pip.conf": "/etc/pip.conf", folder / "apt.conf": "/etc/apt/apt.conf"}
    return [f"--volume={source}:{target}:ro" for source, target in mounts.items()]
