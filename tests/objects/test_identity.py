import pytest

from function.objects.identity import EXTERNAL_NAME, external_identity, may_share_external_resource
from function.objects.values import merged


def managed(external_name="", group="db.example.org", kind="Instance", for_provider=None, **metadata):
    annotations = {"annotations": {EXTERNAL_NAME: external_name}} if external_name else {}
    body = {"metadata": metadata | annotations, "spec": {"forProvider": for_provider or {}}}
    return {"apiVersion": f"{group}/v1", "kind": kind} | body


def job(version="v1", kind="Job", **metadata):
    return {"apiVersion": f"batch/{version}", "kind": kind, "metadata": metadata}


def wrapping(manifest, group="kubernetes.crossplane.io", **metadata):
    return managed("ignored", group, "Object", {"manifest": manifest}, **metadata)


def release(external_name="", into="", group="helm.crossplane.io", **metadata):
    return managed(external_name, group, "Release", {"namespace": into}, **metadata)


@pytest.mark.parametrize(
    ("resource", "identity"),
    [
        (managed("prod", name="a"), "external name prod"),
        (managed(name="a"), "None"),
        (wrapping(job(name="j", namespace="n"), name="a"), "Job n/j"),
        (wrapping(job(namespace="n"), "kubernetes.m.crossplane.io", name="a"), "Job n/a"),
        (wrapping(job()), "None"),
        (wrapping(None, name="a"), " a"),
        (release("pg", "data", name="a"), "Release data/pg"),
        (release(group="helm.m.crossplane.io", name="a", namespace="own"), "Release own/a"),
        (release(into="data"), "None"),
        (managed(group="s3.aws.upbound.io", kind="Object", for_provider={"manifest": job(name="j")}), "None"),
    ],
)
def test_identity(resource, identity):
    assert str(external_identity(resource)) == identity


CLUSTER_SCOPED = {"status": {"atProvider": {"manifest": job(name="j")}}}


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        (managed("x"), managed("x", "db.m.example.org"), True),
        (managed("x"), managed("y"), False),
        (managed("x", name="old"), managed(name="x", namespace="n"), True),
        (managed("x", name="x"), managed(kind="Cluster", name="x"), False),
        (managed(), managed(), False),
        (wrapping(job(name="j"), name="a"), wrapping(job("v2", name="j"), "kubernetes.m.crossplane.io"), True),
        (wrapping(job(name="j")), wrapping(job(name="k")), False),
        (wrapping(job(name="j")), wrapping(job(kind="CronJob", name="j")), False),
        (wrapping(job(name="j", namespace="a")), wrapping(job(name="j", namespace="b")), False),
        (merged(wrapping(job(name="j", namespace="a")), CLUSTER_SCOPED), wrapping(job(name="j", namespace="b")), True),
        (wrapping(job(name="j", namespace="a")), job(name="j"), True),
        (wrapping(job(), name="a"), wrapping(job()), False),
        (release("pg", "a"), release(into="a", name="pg"), True),
        (release("pg", "a"), release("pg", "b"), False),
    ],
)
def test_sharing(one, other, shared):
    assert may_share_external_resource(one, other) == may_share_external_resource(other, one) == shared
