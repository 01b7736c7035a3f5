"""What a program may see of the machine."""

import os
import re
from collections.abc import Collection

from function.call.program import Program
from function.common.secret_paths import absolute, secret_paths
from function.engine import protocol_pb2 as protocol
from function.settings.engine import EngineSettings

_HIDDEN_VARIABLE = re.compile(r"^KCL_SRC_|PASSWORD|SECRET|TOKEN", re.IGNORECASE)
# They would change the form of the diagnostics.
_ENGINE_VARIABLES = ("KCL_DEBUG_ERROR", "KCL_ERROR_FORMAT")
_TIME_ZONES = ("/etc/localtime", "/usr/share/zoneinfo")  # For `datetime`.


def environment(allowed: Collection[str]) -> dict[str, str]:
    return {
        _text(name): _text(value)
        for name, value in sorted(os.environ.items())
        if name not in _ENGINE_VARIABLES and (name in allowed or not _HIDDEN_VARIABLE.search(name))
    }


def readable(program: Program, settings: EngineSettings) -> protocol.Access:
    own = [program.root, *program.entries, *(folder for _, folder in program.packages)]
    return protocol.Access(
        # The engine itself looks for imports in KCL_PKG_PATH.
        requested=[*map(str, own), *filter(None, [os.environ.get("KCL_PKG_PATH")])],
        trusted=[*map(str, program.fixed), *map(str, absolute(settings.allow_read)), *_TIME_ZONES],
        secret=map(str, secret_paths(settings.secret_paths)),
    )


def _text(raw: str) -> str:
    """Replace bytes that are not UTF-8, which would make the engine take all of `env` for one string."""
    return os.fsencode(raw).decode(errors="replace")
