"""The system calls that Python does not wrap as we need them. Those that only Linux has do nothing elsewhere."""

import contextlib
import ctypes
import errno
import fcntl
import os
import platform
import signal
import struct
import sys
import termios

_PR_SET_PDEATHSIG = 1
_PR_SET_SECCOMP = 22
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_SECCOMP_MODE_FILTER = 2
_MADV_COLLAPSE = 25
_HUGE_PAGE = 2 * 2**20
_LARGE_HEAP = 32 * 2**20  # Below this, the gaps that huge pages fill cost more than they save.
_SOCKET_SYSCALL = {"x86_64": 41, "aarch64": 198}.get(platform.machine())

_libc = ctypes.CDLL(None)
_prctl = _libc.prctl if sys.platform == "linux" else lambda *_: -1
_fork = ctypes.PyDLL(None).fork  # This kind of call keeps the GIL.
_DIE_WITH_PARENT = (_PR_SET_PDEATHSIG, *map(ctypes.c_ulong, (signal.SIGKILL, 0, 0, 0)))
_libc.sbrk.restype, _libc.sbrk.argtypes = ctypes.c_size_t, [ctypes.c_ssize_t]
_HEAP_START: int = _libc.sbrk(0)  # What lies above this is the engine's.


def _set(option: int, value: int, address: int = 0) -> bool:
    return bool(_prctl(option, *map(ctypes.c_ulong, (value, address, 0, 0))) == 0)


def fork() -> int:
    """Fork a child that dies with this process. Returns -1 if there can be none.

    A child copies each page of Python's that it touches. `os.fork` would touch 190 of them to reset threads and
    `random`, neither of which an engine process uses.
    """
    parent = os.getpid()
    if not (pid := _fork()):
        _prctl(*_DIE_WITH_PARENT)
        if os.getppid() != parent:
            os._exit(1)
    return int(pid)


def adopt_orphans() -> None:
    """Inherit the children of a killed child, which a container's first process might leave as zombies."""
    _set(_PR_SET_CHILD_SUBREAPER, 1)


def leave_terminal() -> None:
    """Keep programs from the user's terminal, also where there is no sandbox."""
    with contextlib.suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
        fcntl.ioctl(terminal, termios.TIOCNOTTY)


def forbid_sockets() -> bool:
    """Make `socket` fail from now on. Landlock's own network rules cover only TCP, and `net.fqdn` uses UDP."""
    return _SOCKET_SYSCALL is not None and forbid_call(_SOCKET_SYSCALL, errno.EACCES)


def forbid_call(number: int, error: int) -> bool:
    """Make the system call with this number fail from now on, in this process and all that it starts."""
    instructions = [
        (0x20, 0, 0, 0),  # Load the number of the call.
        (0x15, 0, 1, number),  # Skip the next unless it is the one.
        (0x06, 0, 0, 0x0005_0000 | error),  # Fail.
        (0x06, 0, 0, 0x7FFF_0000),  # Allow.
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in instructions))
    program = ctypes.create_string_buffer(struct.pack("HP", len(instructions), ctypes.addressof(code)))
    return _set(_PR_SET_NO_NEW_PRIVS, 1) and _set(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))


def heap_end() -> int:
    return int(_libc.sbrk(0))


def settle_heap() -> None:
    """Give back what compiling freed, and move a large heap into huge pages.

    A fork copies, and an exit clears, one page table entry for each page. For a program typed with a provider's models
    that is most of a call's cost, and huge pages take it away. Kernels before 6.1 refuse, which does no harm.
    """
    if not hasattr(_libc, "malloc_trim"):  # Only glibc has it.
        return
    _libc.malloc_trim(0)
    start, end = (-(-_HEAP_START // _HUGE_PAGE) * _HUGE_PAGE, heap_end() // _HUGE_PAGE * _HUGE_PAGE)
    if end - start >= _LARGE_HEAP:
        _libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _MADV_COLLAPSE)
