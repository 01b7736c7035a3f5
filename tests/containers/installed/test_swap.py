"""The swap, where a Configuration depends on function-kcl. Our image under `--like` stands in for that."""

import pytest

from tests.containers.installed.cluster import calls, package, unchanged_under_load
from tests.real_crossplane.harness.api import condition, holds, wait

FUNCTION_KCL = "xpkg.crossplane.io/crossplane-contrib/function-kcl:v0.12.2"
# function-kcl drops this newline, so a pod of ours that answered once without --like would change the resource.
POLICY = 'items = [thing("policy", {text = "a\\nb\\n"}), thing("role")]'


@pytest.fixture(scope="module")
def theirs(packages, ours):
    return packages.push_variant(ours, "crossplane-contrib/function-kcl:v0.12.2", "FUNCTION_KCL_LIKE=0.12.2")


@pytest.fixture
def platform(cluster, packages, theirs, xp):
    """A healthy Configuration, and the Function that Crossplane has installed for it."""
    source = packages.push_configuration("acme/platform:v1.0.0", theirs.rpartition(":")[0], ">=v0.12.0")
    configuration = xp.apply(package("Configuration", "platform", source))
    xp.function = "crossplane-contrib-function-kcl"
    cluster.serving(function := package("Function", xp.function), theirs)
    xp.until(configuration, "Healthy")
    return configuration, function


def locked(xp):
    (lock,) = xp.list("pkg.crossplane.io/v1beta1", "Lock")
    return {f"{each['source']}:{each['version']}" for each in lock["packages"]}


def new_revision(xp, configuration):
    """Return a new revision of a Configuration, which has to resolve its dependencies again."""
    before = xp.get(configuration)["status"]["currentRevision"]
    limit = xp.get(configuration)["spec"]["revisionHistoryLimit"] + 1
    xp.patch(configuration, {"spec": {"revisionHistoryLimit": limit}})
    now = xp.when(configuration, lambda now: now["status"]["currentRevision"] != before)
    return package("ConfigurationRevision", now["status"]["currentRevision"])


def test_pointing_the_function_at_our_package_breaks_the_configuration(cluster, ours, theirs, xp, platform):
    configuration, function = platform
    xp.patch(function, {"spec": {"package": ours}})
    cluster.serving(function, ours)
    assert theirs not in locked(xp)
    broken = xp.until(new_revision(xp, configuration), "RevisionHealthy", "False")
    assert "missing dependencies" in condition(broken, "RevisionHealthy")["message"]
    xp.until(configuration, "Healthy", "False")


def test_the_documented_swap_and_the_way_back_change_nothing(cluster, ours, theirs, xp, platform):
    configuration, function = platform
    composition, lock = xp.composition(POLICY), locked(xp)
    xrs = [xp.xr(composition, f"app-{number}") for number in range(4)]
    assert xp.composed(xrs[0], "policy")["policy"]["spec"] == {"text": "a\nb"}

    def served_by(image, replicas):
        pods = cluster.serving(function, image)
        wait(lambda: calls(pods) >= len(xrs))
        assert len(pods) == replicas
        xp.until(new_revision(xp, configuration), "RevisionHealthy")
        wait(lambda: locked(xp) == lock and holds(xp.get(configuration), "Healthy"), cluster.describe)

    with unchanged_under_load(xp, xrs):
        *_, swap = cluster.deploy("swap/runtime-config.yaml", "swap/image-config.yaml", **{FUNCTION_KCL: theirs})
        served_by(ours, replicas=2)
        xp.delete(swap)
        served_by(theirs, replicas=1)
