"""Lists the files and variables that a program may read."""

import os

from function.call.program import Program
from function.common.secret_paths import absolute, secret_paths
from function.engine import protocol_pb2 as protocol
from function.engine.processes.variables import Variables
from function.settings.engine import EngineSettings

_TIME_ZONES = ("/etc/localtime", "/usr/share/zoneinfo")  # For `datetime`.


def readable(program: Program, settings: EngineSettings, variables: Variables) -> protocol.Access:
    own = [program.root, *program.entries, *(folder for _, folder in program.packages)]
    return protocol.Access(
        # The engine itself looks for imports in KCL_PKG_PATH.
        requested=[*map(str, own), *filter(None, [os.environ.get("KCL_PKG_PATH")])],
        trusted=[*map(str, program.fixed), *map(str, absolute(settings.allow_read)), *_TIME_ZONES],
        secret=map(str, secret_paths(settings.secret_paths)),
        environment=[protocol.Pair(name=name, value=value) for name, value in variables.visible.items()],
        hidden=variables.hidden,
        listable=program.like,
        own_options=program.standalone,
    )
