"""Calls through a `Function` in this process."""

from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.options import CallOptions
from function.engine.strategy import FIRST_CALL
from function.fn import Function
from function.objects import structs
from function.outcome import Outcome
from function.settings import Settings
from function.settings.engine import EngineSettings
from tests.server.running import request


class Answer(NamedTuple):
    response: pb.RunFunctionResponse
    printed: str
    mode: str
    reason: str
    outcome: Outcome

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
    return Function(Settings(like=like, engine=EngineSettings(**engine)))


def unpark_all(function):
    """A full server parks a new program only once it is called often, and a test calls each a few times."""
    function.executor._engines._pool.parked.close()


def giving(expression, before=""):
    """Return a program whose one resource holds the expression's value."""
    return f'{before}\nitems = [{{apiVersion = "x/v1", kind = "K", metadata.name = "out", value = {expression}}}]\n'


def send_once(function, req, **options):
    outcome = function.run(req, CallOptions(**options))
    return Answer(outcome.response, outcome.printed, outcome.execution.mode, outcome.execution.reason, outcome)


def send(function, req, **options):
    """A program's first call takes no shortcut, so make that one again, and return the second answer."""
    answer = send_once(function, req, **options)
    return send_once(function, req, **options) if answer.reason == FIRST_CALL else answer


def run(function, source, xr=None, **fields):
    return send(function, request(str(source), xr, **fields))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder
