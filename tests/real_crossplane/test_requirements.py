"""What a program asks Crossplane for: resources, schemas and credentials."""

import pytest

from tests.real_crossplane.harness.api import condition, holds
from tests.real_crossplane.harness.kinds import API

# Each instruction, with its parameter and its selector's fields. Crossplane seeds a first request with the answers to
# the last reconcile's requirements, but always as `requiredResources`.
WAYS = {
    "RequiredResources": ("requiredResources", "name", "namespace"),
    "ExtraResources": ("extraResources", "matchName", "matchNamespace"),
}


def config_map(xp, name, labels=None, **data):
    metadata = {"name": name, "namespace": xp.ns, "labels": labels or {}}
    return xp.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})


def reading_settings(way, items):
    """Return a program that asks for the ConfigMap `spec.settings`, and outputs `items` if it has got that one."""
    parameter, name, namespace = WAYS[way]
    return f"""
        _given = [each.Resource for each in params.{parameter}?.settings or []]
        _found = [each for each in _given if each.metadata.name == oxr.spec.settings]
        _data = _found[0].data if _found else None
        items = [instruction("{way}", {{requirements.settings = {{
            apiVersion = "v1", kind = "ConfigMap", {name} = oxr.spec.settings, {namespace} = oxr.metadata.namespace
        }}}})] + ({items} if _found else [])
    """


@pytest.mark.parametrize("way", WAYS)
def test_a_resource_by_name_is_followed_from_before_it_exists(xp, way):
    xr = xp.xr(xp.composition(reading_settings(way, '[thing("db", _data)]')), settings="blue")
    assert holds(xp.settle(xr), "Synced")
    assert xp.resources(xr) == {}
    config_map(xp, "blue", size="small")
    db = xp.composed(xr, "db")["db"]
    config_map(xp, "blue", size="large")
    assert xp.when(db, lambda now: now["spec"] == {"size": "large"})["metadata"]["uid"] == db["metadata"]["uid"]


def test_resources_by_label_and_from_the_steps_own_requirements(xp):
    for name, team in (("b", "shop"), ("a", "shop"), ("c", "bank")):
        config_map(xp, name, {"team": team})
    step = xp.step("""
        items = [
            instruction("RequiredResources", {requirements.shop = {
                apiVersion = "v1", kind = "ConfigMap", matchLabels.team = "shop", namespace = oxr.metadata.namespace
            }})
            thing("seen", {k: [r.Resource.metadata.name for r in found] for k, found in params.requiredResources})
        ]
    """)
    given = {"requirementName": "given", "apiVersion": "v1", "kind": "ConfigMap", "name": "c", "namespace": xp.ns}
    xr = xp.xr(xp.composition(step | {"requirements": {"requiredResources": [given]}}))
    assert xp.composed(xr, "seen")["seen"]["spec"] == {"shop": ["a", "b"], "given": ["c"]}


@pytest.mark.parametrize("way", WAYS)
def test_protect_neither_fails_nor_lapses_on_seeded_requirements(xp, way):
    config_map(xp, "blue", keys="db")
    config_map(xp, "green", keys="db,cache")
    source = reading_settings(way, '[thing(key) for key in _data.keys.split(",")]')
    xr = xp.xr(xp.composition(source, protect=["db"]), settings="blue")
    db = xp.composed(xr, "db")["db"]
    assert holds(xp.settle(xr), "Synced")

    # The first request now answers the old selector under the same name, so the program outputs nothing.
    xp.edit(xr, settings="green")
    assert condition(xp.settle(xr), "Synced").get("message") is None
    assert xp.resources(xr).keys() == {"db", "cache"}

    # Here the seeded answer is the right one, so Crossplane may not call a second time.
    config_map(xp, "green", keys="cache")
    assert '"db" would be deleted' in condition(xp.until(xr, "Synced", "False"), "Synced")["message"]
    assert xp.get(db)["metadata"]["uid"] == db["metadata"]["uid"]


@pytest.mark.parametrize("way", WAYS)
def test_protect_holds_when_a_required_resource_is_gone(xp, way):
    settings = config_map(xp, "blue", size="small")
    xr = xp.xr(xp.composition(reading_settings(way, '[thing("db")]'), protect=["db"]), settings="blue")
    xp.composed(xr, "db")
    xp.settle(xr)
    xp.delete(settings)
    assert '"db" would be deleted' in condition(xp.until(xr, "Synced", "False"), "Synced")["message"]
    assert xp.resources(xr).keys() == {"db"}


@pytest.mark.parametrize("way", WAYS)
def test_an_unknown_dependency_is_reported_under_seeded_requirements(xp, way):
    config_map(xp, "blue", after="db")
    items = '[thing("db", {}, {ready = "True"}), thing("app", {}, {"depends-on" = _data.after})]'
    xr = xp.xr(xp.composition(reading_settings(way, items)), settings="blue")
    xp.composed(xr, "db", "app")
    xp.settle(xr)
    config_map(xp, "blue", after="bd")
    assert '"bd"' in condition(xp.until(xr, "Synced", "False"), "Synced")["message"]


def test_schemas(xp):
    source = f"""
        _schemas = params.requiredSchemas or {{}}
        items = [
            instruction("RequiredSchemas", {{requirements = {{
                thing = {{apiVersion = "{API}", kind = "Thing"}}
                unknown = {{apiVersion = "{API}", kind = "Nothing"}}
            }}}})
            thing("seen", {{type = _schemas.thing?.properties?.spec?.properties?.zone?.type, names = list(_schemas)}})
        ]
    """
    xr = xp.xr(xp.composition(source))
    assert xp.composed(xr, "seen")["seen"]["spec"] == {"type": "string", "names": ["thing", "unknown"]}


def test_credentials_reach_the_program_and_no_log_or_failure(xp, server):
    token = f"token-of-{xp.ns}"
    metadata = {"name": "api", "namespace": xp.ns}
    xp.apply({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"token": token}})
    step = xp.step("""
        import base64
        _token = base64.decode(params.credentials.api.token)
        assert not oxr.spec.fail, "refused: " + _token
        items = [thing("seen", {length = len(_token)})]
    """)
    xr = xp.xr(xp.composition(step | {"credentials": [{"name": "api", "source": "Secret", "secretRef": metadata}]}))
    assert xp.composed(xr, "seen")["seen"]["spec"] == {"length": len(token)}

    xp.edit(xr, fail=True)
    assert "refused" in condition(xp.until(xr, "Synced", "False"), "Synced")["message"]
    assert token not in xp.describe(xr) + server.log
