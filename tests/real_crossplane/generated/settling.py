"""Waits until the controllers have nothing left to do for some platforms, and reads what they then hold."""

import secrets
import time
from collections import defaultdict

from tests.real_crossplane.generated import providers
from tests.real_crossplane.generated.activity import Activity
from tests.real_crossplane.generated.live import ROOT_LABEL
from tests.real_crossplane.generated.platforms import XRD
from tests.real_crossplane.harness.api import at_once, condition, wait
from tests.real_crossplane.harness.tenant import deleting

REQUEST = "crossplane.io/reconcile-requested-at"
DOCUMENT = "<document>"
_MOST_PASSES = 8
_DEAF_SECONDS = 70  # When a CRD changes, a controller waits for up to a minute before it watches the XRs again.
_COLLECTOR_SECONDS = 90  # Kubernetes' garbage collector learns of a new kind only every 30 seconds.
_MOST_RECONCILES = 300  # Of one platform without a pause. More is a loop.
_CROSSPLANE = "apiextensions.crossplane.io"


class Settler:
    def __init__(self, plane):
        self.api, self.activity = plane.api, Activity(plane)
        self._ignored = set()

    def settle(self, platforms, provider):
        """`provider(api, obj)` acts on a managed resource, and returns whether it wrote anything."""
        for platform in platforms:
            self._await_crds(platform)
        self._await_idle(platforms)
        self._read(platforms)
        waiting, deadline = list(platforms), time.monotonic() + _COLLECTOR_SECONDS
        for _ in range(_MOST_PASSES):
            self._await_collector(waiting, deadline)
            managed = (obj for each in waiting for obj in each.objects.values() if providers.is_managed(obj))
            if any(at_once(lambda obj: provider(self.api, obj), list(managed))):
                self._await_idle(waiting)
                self._read(waiting)
            before = {each: _state(each) for each in waiting}
            self._reconcile(waiting)
            self._read(waiting)
            waiting = [
                each for each in waiting if not each.is_stuck and (_state(each) != before[each] or _is_due(each))
            ]
            if not waiting:
                break
        for platform in waiting:
            platform.is_stuck = True
        for platform in platforms:
            platform.troubles = self._troubles(platform)

    def forget(self, platform):
        self._ignored.add(platform.group)

    def _await_crds(self, platform):
        def is_handled(document):
            self.activity.read_log()
            return _is_established(self.api.get(document)) or document["metadata"]["name"] in self.activity.errors

        for document in platform.of_kind(XRD):
            wait(lambda: is_handled(document), lambda: str(self.api.get(document)))  # noqa: B023
        platform.read_crds()

    def _await_idle(self, platforms):
        """Two looks in a row must find them idle, since an event may be on its way."""
        self.activity.read_log()
        idle_looks, before = 0, self.activity.reconciles.copy()

        def is_idle():
            nonlocal idle_looks
            self.activity.read_log()
            since = self.activity.reconciles - before
            for platform in (each for each in platforms if since[each.group] > _MOST_RECONCILES):
                platform.is_stuck = True
                self.forget(platform)
            # Those of other platforms may be trying a failed XR again.
            groups = {name.partition(".")[2] for name in self.activity.busy()} - self._ignored
            is_busy = any(group in groups for group in (_CROSSPLANE, *(each.group for each in platforms)))
            idle_looks = 0 if is_busy else idle_looks + 1
            return idle_looks >= 2

        wait(is_idle, lambda: f"still busy: {self.activity.busy()}")

    def _await_collector(self, platforms, deadline):
        def is_done():
            if pending := [each for each in platforms if not each.is_stuck and _has_garbage(each)]:
                self._read(pending)
            return not pending or time.monotonic() > deadline

        wait(is_done)

    def _reconcile(self, platforms):
        """Have every XR reconciled now, where one that fails would be tried again only after up to 30 seconds."""
        token = secrets.token_hex(4)
        xrs = [(each, obj) for each in platforms for obj in each.objects.values() if each.is_xr(obj)]

        claims = [(each, obj) for each in platforms for obj in each.objects.values() if obj["kind"] == "App"]

        def request(entry):
            changes = {"metadata": {"annotations": {REQUEST: token}}}
            reply = self.api.write(entry[1], changes, "requester", path=entry[0].path(entry[1]))
            return reply.is_success and not _is_paused(entry[1])

        asked = [entry for entry, is_asked in zip(xrs, at_once(request, xrs), strict=True) if is_asked]

        def unheard():
            self.activity.read_log()
            late = [entry for entry in asked if self.activity.tokens.get(entry[1]["metadata"]["name"]) != token]
            deaf = [each for each, xr in late if self.api.http.get(each.path(xr)).is_success]
            return deaf + [each for each, claim in claims if _is_behind(self.api.http.get(each.path(claim)).json())]

        self._await_idle(platforms)
        if unheard():
            deadline = time.monotonic() + _DEAF_SECONDS
            wait(lambda: not unheard() or time.monotonic() > deadline)
            self._await_idle(platforms)
            for platform in unheard():
                platform.is_stuck = True

    def _read(self, platforms):
        composed = defaultdict(list)
        for api_version, kind in (*((providers.API, kind) for kind in providers.KINDS), ("v1", "ConfigMap")):
            for obj in self.api.list(api_version, kind, labelSelector=ROOT_LABEL):
                composed[obj["metadata"]["labels"][ROOT_LABEL].partition("-")[0]].append(obj)
        for platform, xrs in zip(platforms, at_once(lambda each: each.read_xrs(), platforms), strict=True):
            platform.objects = {obj["metadata"]["uid"]: obj for obj in (*xrs, *composed[platform.name])}

    def _troubles(self, platform):
        """Return what fails, by the XR's or the XRD's name."""
        self.activity.read_log()
        found = {}
        for obj in platform.objects.values():
            name, synced = obj["metadata"]["name"], condition(obj, "Synced")
            if not obj["apiVersion"].startswith(platform.group) or _is_paused(obj):
                continue
            error = self.activity.errors.get(name) if platform.is_xr(obj) else None
            if error or (synced.get("status") != "True" and synced.get("reason") != "ReconcilePaused"):
                found[xr_name(obj)] = error or synced.get("message") or "it is not reconciled"
        for document in platform.of_kind(XRD):
            name = document["metadata"]["name"]
            if _is_established(self.api.get(document)):
                self.activity.errors.pop(name, None)
            else:
                found[name] = self.activity.errors[name]
        if platform.is_stuck:
            found[DOCUMENT] = "its XRs never settle, or are no longer reconciled"
        return found


def xr_name(obj):
    """A claim goes by its XR's."""
    return ((obj.get("spec") or {}).get("resourceRef") or obj["metadata"]).get("name")


def view(obj):
    """Return an object without what changes at every reconcile."""
    metadata = obj["metadata"]
    annotations = {key: value for key, value in metadata.get("annotations", {}).items() if key != REQUEST}
    status = {key: value for key, value in obj.get("status", {}).items() if key != "lastHandledReconcileAt"}
    status["conditions"] = {each["type"]: each["status"] for each in status.get("conditions") or ()}
    return obj | {"metadata": {"labels": metadata.get("labels", {}), "annotations": annotations}, "status": status}


def _state(platform):
    return {uid: view(obj) for uid, obj in platform.objects.items()}


def _is_due(platform):
    is_new = (providers.is_managed(obj) and "status" not in obj for obj in platform.objects.values())
    return any(is_new) or _has_garbage(platform)


def _has_garbage(platform):
    def is_garbage(obj):
        owners = [owner["uid"] for owner in obj["metadata"].get("ownerReferences", ())]
        return deleting(obj) or (owners and platform.objects.keys().isdisjoint(owners))

    return any(map(is_garbage, platform.objects.values()))


def _is_behind(claim):
    if claim["kind"] == "Status":  # It has gone.
        return False
    return condition(claim, "Synced").get("observedGeneration", 0) < claim["metadata"]["generation"]


def _is_paused(obj):
    return obj["metadata"].get("annotations", {}).get("crossplane.io/paused") == "true"


def _is_established(xrd):
    needed = ["Established", *(["Offered"] if "claimNames" in xrd.get("spec", ()) else [])]
    return all(condition(xrd, kind).get("observedGeneration") == xrd["metadata"]["generation"] for kind in needed)
