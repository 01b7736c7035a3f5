from function.objects.structs import to_dict
from tests.engine.calls import send
from tests.server.running import request

ITEM = '_k = lambda name, rest { {apiVersion = "x/v1", kind = "K", metadata.name = name} | rest }\n'


def resources(answer):
    assert not answer.outcome.failure, answer.outcome.failure
    return {key: to_dict(each.resource) for key, each in answer.response.desired.resources.items()}


def warnings(answer):
    return [result.message for result in answer.response.results]


def every_way(function, source, xr=None, spec=None, **call):
    """Return the answer, on which the parked, the cached and the plain run must agree."""
    req = request(str(source), xr, spec=spec)
    first, *others = (send(function, req, plain=plain, **call) for plain in (False, False, False, True))
    assert [other.response for other in others] == [first.response] * 3
    return first
