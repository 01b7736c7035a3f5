import subprocess
import sys

import pytest

from tests.compose.lifecycle.cluster import Cluster
from tests.compose.steps import instruction, step, thing

WARN, FATAL = {"validate": "Warn"}, {"validate": "Fatal"}
FIXED = {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "is immutable"}]}


def schema(**parts):
    own = {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}
    return {"type": "object", "properties": own | {n: {"type": "object", "properties": p} for n, p in parts.items()}}


SCHEMAS = {
    "Thing": schema(spec={"size": {"type": "integer", "maximum": 9}, "zone": FIXED}),
    "XShop": schema(status={"count": {"type": "integer"}}),
}


def sized(size=1, **more):
    return thing("a", {"spec": {"size": size} | more})


def warnings(round_):
    return [event.message for event in round_.events if event.severity == "Warning"]


def test_it_is_off_by_default():
    assert list(step([sized(10)])) == ["resources"]


def test_what_is_valid_passes_without_a_trace():
    round_ = Cluster(schemas=SCHEMAS).reconcile(([sized()], FATAL))
    assert (round_.asked, round_.context, warnings(round_)) == ({"a": sized()}, {}, [])


def test_fatal_applies_nothing_and_names_every_violation():
    cluster = Cluster(schemas=SCHEMAS)
    xr = {"apiVersion": "example.org/v1", "kind": "XShop", "status": {"count": "two"}}
    message = cluster.failure(([sized(10, zome="a"), thing("b"), xr], FATAL))
    for words in ('resource "a": spec.size', "10", "spec.zome", "did you mean zone", "the XR: status.count"):
        assert words in message
    assert cluster.log == []


def test_warn_goes_on():
    cluster = Cluster(schemas=SCHEMAS)
    [warning] = warnings(cluster.reconcile(([sized(10)], WARN)))
    assert ('spec.validate: resource "a": spec.size' in warning, cluster.log) == (True, ["create a"])


def test_a_null_is_refused():
    assert "spec.size: Invalid value: null" in Cluster(schemas=SCHEMAS).failure(([sized(None)], FATAL))


def test_a_resource_is_judged_while_it_is_held_back():
    later = thing("b", {"spec": {"size": 10}}, depends_on="a")
    assert 'resource "b": spec.size' in Cluster(schemas=SCHEMAS).failure(([sized(), later], FATAL))


def test_a_transition_rule_is_judged_against_the_observed_object():
    cluster = Cluster(schemas=SCHEMAS)
    cluster.reconcile(([sized(zone="a")], FATAL))
    assert "is immutable" in cluster.failure(([sized(zone="b")], FATAL))


def test_a_replacement_is_judged_as_a_new_object_before_the_old_one_goes():
    def item(size):
        return thing("a", {"spec": {"size": size, "zone": str(size)}}, replace_on="spec.zone")

    cluster = Cluster(schemas=SCHEMAS)
    cluster.reconcile(([item(1)], FATAL))
    assert "spec.size" in cluster.failure(([item(10)], FATAL))
    assert list(cluster.reconcile(([item(2)], FATAL)).deleted) == ["a"]


def test_only_the_answer_that_counts_is_judged():
    def items(req):
        ask = instruction("RequiredResources", requirements={"it": {"apiVersion": "v1", "kind": "A", "name": "a"}})
        return [ask, sized(1 if "it" in req.required_resources else 10)]

    assert Cluster(schemas=SCHEMAS).reconcile((items, FATAL)).asked == {"a": sized()}


def test_a_kind_that_appears_with_an_answer_is_checked_too():
    def items(req):
        ask = instruction("RequiredResources", requirements={"it": {"apiVersion": "v1", "kind": "A", "name": "a"}})
        return [ask] + [sized(10)] * ("it" in req.required_resources)

    assert "spec.size" in Cluster(schemas=SCHEMAS).failure((items, FATAL))


@pytest.mark.parametrize("silent", [False, True], ids=["an unknown kind", "an old Crossplane"])
def test_without_a_schema_it_says_so_once_and_goes_on(silent):
    cluster = Cluster(schemas=SCHEMAS if silent else {}, silent=silent)
    first, second = (cluster.reconcile(([sized(10)], FATAL)) for _ in range(2))
    assert "Crossplane gave no schema for test/v1 Thing" in warnings(first)[0]
    assert (warnings(second), cluster.log) == ([], ["create a"])
    conditions = {each["type"]: each["status"] for each in second.xr["status"]["conditions"]}
    assert conditions["SchemasChecked"] == "Unknown"


def test_a_crossplane_that_says_it_has_no_schemas_is_not_asked():
    answer = step([sized(10)], FATAL, meta={"capabilities": ["CAPABILITY_CAPABILITIES"]})
    assert list(answer) == ["resources", "conditions", "results"]


def test_the_validator_is_loaded_only_when_used():
    code = "import sys, function.fn; print([name for name in sys.modules if name.startswith('function.schemas')])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
