"""The fixtures in tests/cases, and the examples in the docs, through the whole function and the real engine."""

import re

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.common import yamlio
from function.fn import Function
from function.settings import Settings
from tests import cases
from tests.compose.steps import thing
from tests.programs import ROOT

CASES = cases.load()
EXAMPLES = {
    f"{page} {number}": text
    for page in ("reference/programs.md", "reference/composing.md", "how-to/refactor-live-resources.md")
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL), 1)
    if text.startswith("spec:")
}


@pytest.fixture(scope="module")
def function():
    with Function(Settings()) as running:
        yield running


def check(case, rsp):
    assert rsp.meta.tag == "tag"
    if case.fatal is None:
        cases.assert_same(cases.summary(rsp), case.answer)
    else:
        assert [result.severity for result in rsp.results] == [pb.SEVERITY_FATAL]
        assert case.fatal in rsp.results[0].message
        assert (rsp.desired, rsp.context) == (case.request.desired, case.request.context)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(function, case):
    for _ in range(3):  # Plain, parked and cached.
        check(case, function.run(case.request).response)


def test_a_cached_result_still_meets_fresh_observed_state(function):
    rollout = [case for case in CASES if case.name.startswith("observed:")]
    for _ in range(2):
        function.run(rollout[0].request)
    for case in [*rollout, *reversed(rollout)]:
        check(case, (outcome := function.run(case.request)).response)
        assert outcome.execution.mode == "cached"


@pytest.mark.parametrize("text", EXAMPLES.values(), ids=EXAMPLES)
def test_examples_in_the_docs_run_without_complaint(function, text):
    spec = yamlio.parse(text, "example")[0].value["spec"]
    rsp = function.run(cases.request(spec, desired={"bucket": thing("bucket", {"kind": "Bucket"})})).response
    assert [result.message for result in rsp.results if result.severity != pb.SEVERITY_NORMAL] == []
