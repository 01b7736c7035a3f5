"""Run one step on given items, with no KCL."""

from copy import deepcopy

import pytest

from function.call.input import parse_input
from function.common.errors import FunctionError
from function.compose import aliases
from function.compose.response import respond
from function.compose.state import State
from function.like.quirks import quirks_of
from function.objects.structs import ANY_DEPTH, to_dict
from function.settings import Settings
from tests.cases import request, summary

NO_LIMITS = Settings(max_depth=ANY_DEPTH, max_response_size=2**40)
HEALTHY = {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
UNHEALTHY = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
THING = {"apiVersion": "test/v1", "kind": "Thing"}


def notes(**annotations):
    """`notes(depends_on="a")` is `{"krm.kcl.dev/depends-on": "a"}`."""
    return {f"krm.kcl.dev/{name.replace('_', '-')}": value for name, value in annotations.items()}


def thing(name, body=None, **annotations):
    metadata = {"name": name} | ({"annotations": notes(**annotations)} if annotations else {})
    return THING | {"metadata": metadata} | (body or {})


def instruction(kind, **fields):
    return {"apiVersion": "meta.krm.kcl.dev/v1alpha1", "kind": kind, **fields}


NEEDS_VPC = instruction("RequiredResources", requirements={"vpc": THING | {"name": "main"}})
VPC_REQUIREMENT = {"resources": {"vpc": THING | {"matchName": "main"}}}


def answer(req, items, like=""):
    spec = parse_input(to_dict(req.input), "").spec

    def run(seen, known):
        output = deepcopy(items(seen) if callable(items) else items)
        return respond(State(seen, known, quirks_of(like)), spec, output, NO_LIMITS).response

    return aliases.answer(req, run)


def step(items, spec=None, like="", **state):
    """`items` may be a function of the request, which stands for a program."""
    req = request({"source": "unused"} | (spec or {}), **state)
    before = deepcopy(req)
    try:
        return summary(answer(req, items, like))
    finally:
        assert req == before


def failure(items, spec=None, **state):
    with pytest.raises(FunctionError) as caught:
        step(items, spec, **state)
    return str(caught.value)


def table(names, cases):
    """Parametrize a test by a map from each case's name to its arguments."""
    return pytest.mark.parametrize(names, cases.values(), ids=cases)
