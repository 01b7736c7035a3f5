"""Calls through a `Function` in this process."""

from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.caller import Call
from function.fn import Function
from function.objects import structs
from function.settings import Settings
from function.settings.engine import EngineSettings
from tests.server.running import request


class Answer(NamedTuple):
    response: pb.RunFunctionResponse
    printed: str
    way: str
    why: str
    call: Call

    @property
    def fatal(self):
        (message,) = [result.message for result in self.response.results if result.severity == pb.SEVERITY_FATAL]
        return message

    @property
    def value(self):
        """What a program made with `giving` gave."""
        assert not self.response.results, self.response.results
        return structs.to_dict(self.response.desired.resources["out"].resource).get("value")


def function(like="", **engine):
    return Function(Settings(like=like, engine=EngineSettings(**{"eager": True} | engine)))


def giving(expression, before=""):
    """Return a program whose one resource holds the expression's value."""
    return f'{before}\nitems = [{{apiVersion = "x/v1", kind = "K", metadata.name = "out", value = {expression}}}]\n'


def send(function, req, **call):
    printed = []
    call = Call(on_print=printed.append, **call)
    return Answer(function.run(req, call), "".join(printed), call.way, call.why, call)


def run(function, source, xr=None, **fields):
    return send(function, request(str(source), xr, **fields))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder
