"""What `check` lets a program read back, against what a real API server stores."""

import pytest

from function.objects.values import leaves
from function.providers.defaults import with_defaults
from function.schemas.catalogue import Catalogue
from tests.tools.cluster.objects import crd, deployment, resource, secret, service

ALLOCATED = {"clusterIP", "clusterIPs", "nodePort"}


def disagreements(ours, real):
    stored = dict(leaves(real))
    return [
        path
        for path, value in leaves(ours)
        if path not in stored or (stored[path] != value and ALLOCATED.isdisjoint(path))
    ]


@pytest.mark.parametrize(
    "given",
    [
        deployment("web"),
        secret("login"),
        service("web"),
        service("web", type="NodePort"),
        service("web", type="LoadBalancer"),
        service("web", clusterIP="None"),
        service("web", type="ExternalName", externalName="example.org"),
    ],
)
def test_each_default_of_kubernetes_own_kinds_is_real(box, given):
    ours = with_defaults(given, Catalogue())
    assert ours != given
    assert disagreements(ours, box.put(given)) == []


def test_a_crd_gives_its_own_defaults(box):
    spec = {"type": "object", "properties": {"size": {"type": "integer", "default": 3}}}
    definition = crd(f"{box.ns}.example.org", "Disk", spec=spec)
    box.put(definition)
    given = resource(f"{box.ns}.example.org/v1", "Disk", "data", spec={})
    assert with_defaults(given, Catalogue([("crd", definition)]))["spec"] == box.put(given)["spec"] == {"size": 3}
