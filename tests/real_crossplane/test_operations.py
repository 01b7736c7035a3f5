"""Operations, which have no XR."""

import yaml

from tests.programs import ROOT
from tests.real_crossplane.harness.api import condition, wait

OPS = "ops.crossplane.io/v1alpha1"


def operation(xp, source):
    spec = {"mode": "Pipeline", "retryLimit": 1, "pipeline": [{"step": "only", **xp.step(source)}]}
    return xp.apply({"apiVersion": OPS, "kind": "Operation", "metadata": {"name": xp.ns}, "spec": spec})


def test_an_operation_patches_a_resource_and_records_its_output(xp):
    metadata = {"name": "counter", "namespace": xp.ns}
    counter = xp.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"n": "1", "by": "me"}})
    source = f"""
        _type = {{apiVersion = "v1", kind = "ConfigMap"}}
        _name = {{name = "counter", namespace = "{xp.ns}"}}
        _found = params.requiredResources?.counter
        items = [instruction("RequiredResources", {{requirements.counter = _type | _name}})] + ([
            _type | {{metadata = _name, data.n = str(int(_found[0].Resource.data.n) + 1)}}
            instruction("Output", {{data = {{was = _found[0].Resource.data.n, oxr = oxr}}}})
        ] if _found else [])
    """
    done = xp.until(operation(xp, source), "Succeeded")
    assert done["status"]["pipeline"] == [{"step": "only", "output": {"was": "1", "oxr": {}}}]
    assert xp.get(counter)["data"] == {"n": "2", "by": "me"}


def test_a_failed_operation_applies_nothing(xp):
    source = f'items = [thing("a", {{}}, {{}}, "Thing", {{name = "a", namespace = "{xp.ns}"}}), 7]'
    failed = xp.until(operation(xp, source), "Succeeded", "False")
    assert "failure limit" in condition(failed, "Succeeded")["message"]
    assert wait(lambda: [event for event in xp.events(failed) if "fatal result" in event["message"]])
    assert xp.list("test.example.org/v1", "Thing", xp.ns) == []


def test_the_watch_operation_of_the_example(xp):
    watch, watched = (
        yaml.safe_load((ROOT / f"example/operation/{f}.yaml").read_text()) for f in ("operation", "watched")
    )
    watch["metadata"]["name"] = watch["spec"]["watch"]["namespace"] = watched["metadata"]["namespace"] = xp.ns
    watch["spec"]["operationTemplate"]["spec"]["pipeline"][0]["functionRef"]["name"] = xp.function
    watched["spec"]["selector"] = {"matchLabels": {"app": "web"}}
    watched["spec"]["template"]["metadata"] = {"labels": {"app": "web"}}
    xp.apply(watch)
    xp.when(xp.apply(watched), lambda now: now["metadata"].get("labels") == {"app.kubernetes.io/version": "1.4.2"})
    xp.delete(watch)
