"""A Linux network namespace with loopback alone.

Crossplane's webhook, metrics and probe servers take a port but no address, so they listen on every interface. In here
that is loopback, and neither Crossplane nor its CLI can reach a registry.
"""

import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

_NEW_NET, _NEW_USER = 0x40000000, 0x10000000
_SET_FLAGS, _UP = 0x8914, 1


def isolate():
    """Move this thread, and all that it starts from now on, to a new network."""
    uid, gid = os.getuid(), os.getgid()
    _call("unshare", _NEW_NET | (_NEW_USER if uid else 0))
    if uid:
        for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1")):
            Path("/proc/self", name).write_text(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sh22x", b"lo", _UP))


def join(pid):
    """Move this thread to the network that a process made with `isolate`."""
    for kind in ("user", "net") if os.getuid() else ("net",):
        with Path(f"/proc/{pid}/ns/{kind}").open() as namespace:
            _call("setns", namespace.fileno(), 0)


def _call(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
