from function.environment.managed import with_managed_defaults
from tests.files import thing


def test_a_managed_resource_gets_the_defaults_of_its_scope_and_keeps_its_own():
    fields = {"spec": {"forProvider": {}, "providerConfigRef": {"name": "own"}}}
    scoped, cluster_wide = (with_managed_defaults(thing("a", fields=fields, **at)) for at in ({"namespace": "n"}, {}))
    assert scoped["spec"]["providerConfigRef"] == {"kind": "ClusterProviderConfig", "name": "own"}
    assert ("deletionPolicy" in scoped["spec"], cluster_wide["spec"]["deletionPolicy"]) == (False, "Delete")
    assert with_managed_defaults(thing("a")) == thing("a")
