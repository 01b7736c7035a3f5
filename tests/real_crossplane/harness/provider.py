"""A provider of databases that follows the rules of crossplane-runtime's reconciler, with a cloud of its own.

It has both kinds of managed resource: a cluster-scoped one with `deletionPolicy`, and a namespaced one without. The
cloud chooses each database's id, so nothing finds a database again unless it has kept the external name.
"""

import threading
from contextlib import contextmanager
from copy import deepcopy

from tests.real_crossplane.harness.kinds import ANYTHING, GROUP, crd

CLUSTER, NAMESPACED = f"sql.{GROUP}", f"sql.m.{GROUP}"
EXTERNAL_NAME = "crossplane.io/external-name"
FINALIZER = "finalizer.managedresource.crossplane.io"

_POLICIES = {"managementPolicies": {"type": "array", "items": {"type": "string"}, "default": ["*"]}}
_DELETION = {"deletionPolicy": {"type": "string", "enum": ["Delete", "Orphan"], "default": "Delete"}}
_SPEC = {"forProvider": ANYTHING, "writeConnectionSecretToRef": ANYTHING} | _POLICIES
DEFINITIONS = [
    crd("Database", "Cluster", group=CLUSTER, spec={"type": "object", "properties": _SPEC | _DELETION}),
    crd("Database", group=NAMESPACED, spec={"type": "object", "properties": _SPEC}),
]
# The combinations of policies that the runtime takes, by their initials.
_SUPPORTED = {"*", "O", "CDLOU", "CDOU", "CLOU", "COU", "CDLO", "CLO", "CDO", "CO", "DO", "OU", "LO", "LOU"}


class Cloud:
    def __init__(self, **databases):
        self.databases = databases
        self.log = []
        """Each creation, update and deletion, as `create db-1`."""
        self.rivalries = set()
        """The databases that two objects could have deleted at one time."""

    def watch(self, objects):
        names = [name for each in objects if should_delete(each) and (name := external_name(each))]
        self.rivalries |= {name for name in names if names.count(name) > 1}

    def reconcile(self, obj):
        """Act on the cloud, and return the object as the provider would leave it."""
        obj = deepcopy(obj)
        metadata, wanted, name = obj["metadata"], obj["spec"]["forProvider"], external_name(obj)
        policies = set(obj["spec"]["managementPolicies"])
        if not policies:
            return _reported(obj, "ReconcilePaused")
        if "".join(sorted(each[0] for each in policies)) not in _SUPPORTED:
            return _reported(
                obj, "ReconcileError", "`spec.managementPolicies` is set to a value which is not supported"
            )
        if "deletionTimestamp" in metadata:
            if should_delete(obj) and name in self.databases:
                if len(metadata["finalizers"]) > 1:
                    return obj
                del self.databases[name]
                self.log.append(f"delete {name}")
            metadata["finalizers"] = [each for each in metadata.get("finalizers", ()) if each != FINALIZER]
            return obj
        if name not in self.databases and policies == {"Observe"}:
            return _reported(obj, "ReconcileError", "observe failed: external resource does not exist")
        metadata["finalizers"] = sorted({*metadata.get("finalizers", ()), FINALIZER})
        if name not in self.databases and policies & {"Create", "*"}:
            name = f"db-{sum(each.startswith('create') for each in self.log) + 1}"
            metadata["annotations"][EXTERNAL_NAME], self.databases[name] = name, wanted
            self.log.append(f"create {name}")
        elif (
            name in self.databases
            and self.databases[name] | wanted != self.databases[name]
            and policies & {"Update", "*"}
        ):
            self.databases[name] = self.databases[name] | wanted
            self.log.append(f"update {name}")
        return _reported(obj, "ReconcileSuccess", found=self.databases.get(name))


def external_name(obj):
    return obj["metadata"].get("annotations", {}).get(EXTERNAL_NAME)


def should_delete(obj):
    policies, deletion = obj["spec"]["managementPolicies"], obj["spec"].get("deletionPolicy", "Delete")
    return "Delete" in policies or ("*" in policies and deletion == "Delete")


def _reported(obj, reason, message="", found=None):
    def condition(kind, holds, reason, **more):
        common = {
            "lastTransitionTime": "2026-01-01T00:00:00Z",
            "observedGeneration": obj["metadata"].get("generation", 1),
        }
        return {"type": kind, "status": str(holds), "reason": reason} | common | more

    conditions = [
        condition("Synced", reason == "ReconcileSuccess", reason, **({"message": message} if message else {}))
    ]
    if found is None:
        return obj | {"status": {"conditions": conditions}}
    status = {"conditions": [*conditions, condition("Ready", True, "Available")]}
    return obj | {"status": status | {"atProvider": found | {"id": external_name(obj)}}}


def databases(api, owner=None):
    """Return the objects of both kinds, or those that descend from the XR of this name."""
    found = (each for group in (CLUSTER, NAMESPACED) for each in api.list(f"{group}/v1", "Database"))
    return [each for each in found if owner in (None, _owner(each))]


def _owner(obj):
    return obj["spec"]["forProvider"].get("owner")


def reconcile_all(api, clouds):
    """Reconcile each object once. A conflict is tried again next time, but a new external name is always kept."""
    objects = [each for each in databases(api) if _owner(each) in clouds]
    # Two lists are not one moment, so an object counts only if it can still delete after both were read.
    still = {each["metadata"]["uid"] for each in databases(api) if should_delete(each)}
    for owner, cloud in clouds.items():
        cloud.watch([each for each in objects if each["metadata"]["uid"] in still and _owner(each) == owner])
    headers = {"Content-Type": "application/merge-patch+json"}
    for old in objects:
        new = clouds[_owner(old)].reconcile(old)
        version = old["metadata"]["resourceVersion"]
        if new["metadata"] != old["metadata"]:
            patch = {"finalizers": new["metadata"]["finalizers"], "resourceVersion": version}
            if external_name(new) != external_name(old):
                del patch["resourceVersion"]
                patch["annotations"] = {EXTERNAL_NAME: external_name(new)}
            query = {"fieldManager": "provider"}
            api.http.patch(api.path(old), json={"metadata": patch}, headers=headers, params=query)
        elif new.get("status") != old.get("status"):
            api.http.put(f"{api.path(old)}/status", json=new)


@contextmanager
def running(api, clouds):
    """Run the provider beside Crossplane, so that the two race. `clouds` are by the outermost XR's name."""
    done, failures = threading.Event(), []

    def loop():
        try:
            while not done.wait(0.4):
                reconcile_all(api, clouds)
        except Exception as error:
            failures.append(error)

    (thread := threading.Thread(target=loop)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert not failures
