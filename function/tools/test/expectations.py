"""Holds a render against what a test expects of it. Each function yields lines that say what is wrong."""

from collections.abc import Iterator

import jmespath
from jmespath.parser import ParsedResult

from function.common.wording import listed, quoted
from function.crossplane.rounds import Round
from function.objects.diff import diff, format_changes
from function.objects.values import Object
from function.tools.test.cases import Expectations

LEGEND = "(- expected, + rendered)"


def unmet(expect: Expectations, rendered: Round) -> Iterator[str]:
    if expect.failure:
        yield f"expected a failure that says {quoted(expect.failure)}, but the render succeeded"
    xr = rendered.documents(full_xr=True)[0]
    yield from _differences("the XR", expect.xr, xr)
    yield from _resources(expect, rendered)
    if expect.ready not in (None, rendered.ready):
        waiting = f" (unready: {listed(rendered.unready)})" if rendered.unready else ""
        yield f"the XR should be ready, but is not{waiting}" if expect.ready else "the XR should not be ready, but is"
    subject = {
        "xr": xr,
        "resources": rendered.resources,
        "context": rendered.context,
        "results": [event._asdict() for event in rendered.events],
        "connectionDetails": {
            name: data.decode(errors="replace") for name, data in rendered.connection_details.items()
        },
    }
    for expression in expect.assertions:
        yield from _assertion(expression, subject)


def _resources(expect: Expectations, rendered: Round) -> Iterator[str]:
    for key in {**expect.resources, **expect.readiness}:
        name, ready = f"resource {quoted(key)}", key not in rendered.unready
        if key not in rendered.resources:
            yield f"{name} is missing; rendered: {listed(map(quoted, rendered.resources)) or 'nothing'}"
            continue
        yield from _differences(name, expect.resources.get(key, {}), rendered.resources[key])
        if expect.readiness.get(key, ready) != ready:
            yield f"{name} should not be ready, but is" if ready else f"{name} should be ready, but is not"
    for key in expect.absent:
        if key in rendered.resources:
            yield f"resource {quoted(key)} should be absent, but was rendered"


def _differences(name: str, pattern: Object, actual: Object) -> Iterator[str]:
    if changes := diff(pattern, actual, partial=True):
        yield f"{name} differs {LEGEND}:"
        yield from format_changes(changes)


def _assertion(expression: str, subject: Object) -> Iterator[str]:
    """Stricter than `ready-when`: a function of a missing field is an error, so that a typo cannot pass."""
    compiled = jmespath.compile(expression)
    try:
        value = compiled.search(subject)
    except (jmespath.exceptions.JMESPathError, TypeError, ValueError) as error:
        yield f"assert {quoted(expression)} cannot be evaluated: {str(error)[-300:]}"
        return
    if value is False or value in (None, "", [], {}):  # To JMESPath, 0 is true.
        yield f"assert {quoted(expression)} gave {quoted(value)}"
        if compiled.parsed["type"] == "comparator":
            for side, node in zip(("left: ", "right:"), compiled.parsed["children"], strict=True):
                yield f"  {side} {quoted(ParsedResult(expression, node).search(subject))}"
