"""Holds a render against what a test expects of it. Each function yields lines that say what is wrong."""

from collections.abc import Callable, Iterator, Mapping

import jmespath
from jmespath.parser import ParsedResult

from function.common.wording import listed, quoted
from function.crossplane.rendered import Rendered
from function.environment.scenario import XrPath, full_key
from function.objects.diff import diff
from function.objects.values import Object
from function.reports.differences import format_changes
from function.simulator.trace import Reconcile
from function.tools.test.cases import Expectations

WhyNotReady = Callable[[XrPath], list[str]]

LEGEND = "(- expected, + rendered)"
_HOW_TO_FOLLOW = "a nested XR needs its Composition, as under `compositions`, and no status from the test"


def unmet(expect: Expectations, reconciles: Mapping[XrPath, Reconcile], why_not_ready: WhyNotReady) -> Iterator[str]:
    """Yield what is not as expected. `reconciles` has the last one of the root and of each nested XR."""
    if expect.failure:
        yield f"expected a failure that says {quoted(expect.failure)}, but the render succeeded"
    xrs = {path: each.rendered for path, each in reconciles.items() if each.rendered}
    root = xrs[()]
    subject = _subject(root) | {"nested": {"/".join(path): _subject(each) for path, each in xrs.items() if path}}
    yield from _differences("the XR", expect.xr, subject["xr"])
    yield from _resources(expect, xrs, why_not_ready)
    if expect.ready not in (None, root.ready):
        waiting = f" (unready: {listed(root.unready)})" if root.unready else ""
        yield f"the XR should be ready, but is not{waiting}" if expect.ready else "the XR should not be ready, but is"
        yield from why_not_ready(())
    for expression in expect.assertions:
        yield from _assertion(expression, subject)


def _subject(rendered: Rendered) -> Object:
    """Return what an `assert` sees of one XR."""
    details = {name: data.decode(errors="replace") for name, data in rendered.connection_details.items()}
    return {
        "xr": rendered.documents(full_xr=True)[0],
        "resources": rendered.resources,
        "context": rendered.context,
        "results": [event._asdict() for event in rendered.events],
        "connectionDetails": details,
    }


def _resources(expect: Expectations, xrs: Mapping[XrPath, Rendered], why_not_ready: WhyNotReady) -> Iterator[str]:
    rendered: dict[str, tuple[Object, bool, XrPath]] = {}
    for path, xr in xrs.items():
        for key, resource in xr.resources.items():
            rendered.setdefault(full_key(path, key), (resource, key not in xr.unready, (*path, key)))
    followed = set(map("/".join, xrs))

    def unseen(key: str) -> str:
        parents = (key[:at] for at, character in enumerate(key) if character == "/")
        parent = next((each for each in parents if each in rendered and each not in followed), None)
        return "" if parent is None else f"{quoted(parent)} was not reconciled; {_HOW_TO_FOLLOW}"

    for key in {**expect.resources, **expect.readiness}:
        name = f"resource {quoted(key)}"
        if key not in rendered:
            yield f"{name} is missing; {unseen(key) or 'rendered: ' + (listed(map(quoted, rendered)) or 'nothing')}"
            continue
        resource, ready, keys = rendered[key]
        yield from _differences(name, expect.resources.get(key, {}), resource)
        if expect.readiness.get(key, ready) != ready:
            yield f"{name} should not be ready, but is" if ready else f"{name} should be ready, but is not"
            yield from why_not_ready(keys)
    for key in expect.absent:
        if key in rendered:
            yield f"resource {quoted(key)} should be absent, but was rendered"
        elif reason := unseen(key):
            yield f"nothing tells whether resource {quoted(key)} is absent: {reason}"


def _differences(name: str, pattern: Object, actual: Object) -> Iterator[str]:
    if changes := diff(pattern, actual, partial=True):
        yield f"{name} differs {LEGEND}:"
        yield from format_changes(changes)


def _assertion(expression: str, subject: Object) -> Iterator[str]:
    """Judge an `assert`. Unlike in `ready-when`, a function of a missing field fails, so a typo cannot pass."""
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
