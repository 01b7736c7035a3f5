"""The checks that a guarded program calls while it runs. One that refuses ends the run with a fatal result."""

import ctypes
import json
from functools import cached_property
from typing import Any

from function.common.wording import quoted
from function.engine import protocol_pb2 as protocol
from function.engine.worker import answer
from function.engine.worker.guards.paths import Grants

PACKAGE = "kcl_plugin.function_kcl_guard"
_DENIED = "Permission denied (os error 13)"  # As the engine says it under Landlock.

Callback = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p)
"""How the engine calls a plugin: with a method's name, and its arguments and keywords in JSON."""


class _DeniedError(Exception):
    """The program asked for something that is closed to it."""


class Guard:
    def __init__(self, access: protocol.Access) -> None:
        self._access = access
        self._callback = Callback(self.call)
        self._reply = b""  # The engine reads it after the callback has returned.
        self.refusal = ""
        """The first, which fails the run even if the program catches it."""

    def address(self) -> int:
        """Return the callback to give the engine."""
        return ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def call(self, method: bytes, arguments: bytes, _: bytes) -> int | None:
        with answer.exit_on_error():  # ctypes would print the error and carry on.
            self._reply = self._answer(method, arguments)
        return ctypes.cast(ctypes.c_char_p(self._reply), ctypes.c_void_p).value

    def _answer(self, method: bytes, arguments: bytes) -> bytes:
        try:
            package, _, name = method.decode().rpartition(".")
            if package != PACKAGE:
                raise _DeniedError(f"there is no plugin {package}")
            return json.dumps(getattr(self, f"_check_{name}")(*json.loads(arguments))).encode()
        except _DeniedError as refusal:
            self.refusal = self.refusal or str(refusal)
            return json.dumps({"__kcl_PanicInfo__": str(refusal)}).encode()

    def settle(self, result: protocol.Result) -> protocol.Result:
        if self.refusal and self.refusal not in result.error:
            return protocol.Result(error=self.refusal, printed=result.printed)
        return result

    def _check_variable(self, name: Any = None) -> Any:
        if isinstance(name, str) and name in self._access.hidden:
            raise _DeniedError(
                f"the variable {name} is set, but hidden from programs; to let them read it, "
                f"give the function --allow-env {name}"
            )
        return name

    def _check_option(self, key: Any = None) -> Any:
        if key == "env" and not self._access.listable:
            self._refuse_every()
        return self._check_variable(key) if key == "PATH" else key

    def _check_entry(self, entries: Any = None, name: Any = None) -> None:
        if self._is_environment(entries):
            self._check_variable(name)

    def _check_hidden(self, *arguments: Any) -> None:
        if len(arguments) == 2:  # KCL leaves out one that is Undefined.
            self._check_entry(arguments[0], self._access.hidden[arguments[1]])

    def _check_every(self, entries: Any = None) -> None:
        if self._is_environment(entries):
            self._refuse_every()

    def _check_read(self, path: Any = None) -> Any:
        if isinstance(path, str) and self._grants.may_read(path):
            return path
        raise _DeniedError(f"failed to access the file {_shown(path)}: {_DENIED}")

    def _check_glob(self, pattern: Any = None) -> Any:
        if isinstance(pattern, str) and self._grants.may_glob(pattern):
            return pattern
        raise _DeniedError(f"failed to access the file matching {_shown(pattern)}: {_DENIED}")

    def _check_write(self) -> None:
        raise _DeniedError(f"failed to write: {_DENIED}")

    def _refuse_every(self) -> None:
        raise _DeniedError(
            'this uses all of option("env"), in which the variables that --allow-env does not name are hidden; '
            'read each by its name, or keep those that pass name.startswith("PREFIX") and allow PREFIX*'
        )

    def _is_environment(self, entries: Any) -> bool:
        return isinstance(entries, dict) and all(each.name in entries for each in self._access.environment)

    @cached_property
    def _grants(self) -> Grants:
        return Grants(self._access)


def _shown(path: Any) -> str:
    return f"'{path}'" if isinstance(path, str) else quoted(path)
