"""One test's share of the control plane: a namespace, and names that no other test uses.

composition = xp.composition('items = [thing("db", {size = oxr.spec.size})]', autoReady=True)
xr = xp.xr(composition, size=1)
db = xp.composed(xr, "db")["db"]
xp.provide(db, id="db-1")
xp.until(xr, "Ready")
"""

import secrets
import textwrap

import yaml

from tests.real_crossplane.harness.api import Api, condition, holds, wait
from tests.real_crossplane.harness.kinds import API

KEY = "crossplane.io/composition-resource-name"
FINALIZER = "test.example.org/provider"
COMPOSITIONS = "apiextensions.crossplane.io/v1"

# Every program starts with this. `thing` makes a Thing, or with `kind` another of the shared types.
PRELUDE = f"""\
params = option("params")
oxr = params.oxr
ocds = params.ocds
thing = lambda key: str, spec: any = {{}}, annotations: any = {{}}, kind: str = "Thing", metadata: any = {{}} -> any {{
    _ours = {{"krm.kcl.dev/" + k: v for k, v in annotations | {{"composition-resource-name" = key}}}}
    {{apiVersion = "{API}", kind = kind, metadata = metadata | {{annotations = _ours}}, spec = spec}}
}}
instruction = lambda kind: str, fields: any -> any {{
    {{apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = kind}} | fields
}}
"""


class Tenant(Api):
    def __init__(self, plane, function):
        super().__init__(plane.api.http)
        self.plane, self.function = plane, function
        self.ns = f"t{secrets.token_hex(4)}"
        self._xrs, self._compositions = [], {}
        self.namespace(self.ns)

    def namespace(self, name):
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        return name

    def step(self, source, **spec):
        """Return a pipeline step that runs PRELUDE and `source`. `spec` is the rest of the KCLInput's."""
        spec = {"source": PRELUDE + textwrap.dedent(source), **spec}
        kcl_input = {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": spec}
        return {"functionRef": {"name": self.function}, "input": kcl_input}

    def draft(self, *steps, kind="XApp", api_version=API, **spec):
        """Return the test's Composition for a kind, not yet applied. A step that is text is `step(text, **spec)`."""
        steps = [self.step(each, **spec) if isinstance(each, str) else each for each in steps]
        return {
            "apiVersion": COMPOSITIONS,
            "kind": "Composition",
            "metadata": {"name": f"{self.ns}-{kind.lower()}"},
            "spec": {
                "compositeTypeRef": {"apiVersion": api_version, "kind": kind},
                "mode": "Pipeline",
                "pipeline": [{"step": f"step-{number}", **each} for number, each in enumerate(steps, 1)],
            },
        }

    def composition(self, *steps, **options):
        """Create the test's Composition for a kind, or change it. The arguments are `draft`'s."""
        return self.publish(self.draft(*steps, **options))

    def publish(self, composition):
        """Apply a Composition, and wait until Crossplane has accepted its revision."""
        applied = self.apply(composition)

        def accepted():
            revision = self.revision(applied)
            current = revision and revision["spec"]["pipeline"] == applied["spec"]["pipeline"]
            return current and holds(revision, "ValidPipeline")

        wait(accepted, lambda: yaml.dump(self.revision(applied)))
        self._compositions[composition["metadata"]["name"]] = composition
        return composition

    def revision(self, composition):
        """Return the Composition's newest revision."""
        selector = f"crossplane.io/composition-name={composition['metadata']['name']}"
        revisions = self.list(COMPOSITIONS, "CompositionRevision", labelSelector=selector)
        return max(revisions, key=lambda revision: revision["spec"]["revision"], default=None)

    def xr(self, composition, name=None, *, claim=None, crossplane=None, **spec):
        """Create an XR, or a claim of the kind `claim`. `crossplane` adds to Crossplane's own fields in the spec."""
        kind = composition["spec"]["compositeTypeRef"] | ({"kind": claim} if claim else {})
        machinery = {"compositionRef": {"name": composition["metadata"]["name"]}, **(crossplane or {})}
        spec |= machinery if claim or kind["kind"] == "XLegacy" else {"crossplane": machinery}
        namespaced = self.resource(kind["apiVersion"], kind["kind"])["namespaced"]
        metadata = {"name": name or self.ns} | ({"namespace": self.ns} if namespaced else {})
        self._xrs.append(self.apply({**kind, "metadata": metadata, "spec": spec}))
        return self._xrs[-1]

    def edit(self, xr, **spec):
        """Change fields of an XR's spec. None removes one."""
        return self.patch(xr, {"spec": spec})

    def settle(self, xr):
        """Return the XR after a reconcile that began after this call, whether it succeeded or not.

        Use it before asserting that something did not happen. It counts up `spec.tick`, twice, because a reconcile that
        is under way may report the new generation without having seen it.
        """
        composition = self._compositions.get(machinery(xr).get("compositionRef", {}).get("name"))
        if composition and machinery(xr).get("compositionUpdatePolicy") != "Manual":
            newest = {"name": self.revision(composition)["metadata"]["name"]}
            self.when(xr, lambda now: machinery(now).get("compositionRevisionRef") == newest)
        for _ in range(2):
            wanted = self.edit(xr, tick=self.get(xr)["spec"].get("tick", 0) + 1)["metadata"]["generation"]
            xr = self.when(xr, lambda now: condition(now, "Synced").get("observedGeneration", 0) >= wanted)  # noqa: B023
        return xr

    def when(self, obj, check):
        """Return the object once it exists and `check(obj)` is true."""
        return wait(lambda: (now := self.get(obj)) and check(now) and now, lambda: self.describe(obj))

    def until(self, obj, kind, status="True"):
        """Return the object once its condition has this status."""
        return self.when(obj, lambda now: condition(now, kind).get("status") == status)

    def gone(self, *objects):
        """Wait until these very objects no longer exist."""
        for obj in objects:
            uid = obj["metadata"]["uid"]
            wait(lambda: (self.get(obj) or {}).get("metadata", {}).get("uid") != uid, lambda: self.describe(obj))  # noqa: B023

    def resources(self, xr):
        """Return the live resources that the XR refers to now, by key."""
        namespace = xr["metadata"].get("namespace")
        live = (self.get(ref | {"metadata": {"namespace": namespace, **ref}}) for ref in self.references(xr))
        return by_key(filter(None, live))

    def references(self, xr):
        return machinery(self.get(xr)).get("resourceRefs") or []

    def composed(self, xr, *keys):
        """Return the XR's live resources by key, once it has at least these."""
        found = wait(lambda: set(keys) <= (now := self.resources(xr)).keys() and [now], lambda: self.describe(xr))
        return found[0]

    def provide(self, obj, *, ready=True, **at_provider):
        """Report on a resource, as its provider would."""
        state = {"type": "Ready", "status": str(ready), "reason": "Available" if ready else "Creating"}
        status = {"conditions": [state | {"lastTransitionTime": "2026-01-01T00:00:00Z"}], "atProvider": at_provider}
        return self.patch(obj, {"status": status}, "status")

    def hold(self, obj):
        """Put a provider's finalizer on a resource, so that its deletion lasts until `release`."""
        return self.patch(obj, {"metadata": {"finalizers": [FINALIZER]}})

    def release(self, obj):
        """Finish the deletion of a held resource, once it has begun."""
        self.when(obj, deleting)
        remove = {"op": "remove", "path": "/metadata/finalizers/0"}
        ours = remove | {"op": "test", "value": FINALIZER}
        headers = {"Content-Type": "application/json-patch+json"}
        self.http.patch(self.path(obj), json=[ours, remove], headers=headers).raise_for_status()

    def nudge(self, obj):
        """Have an object reconciled now, if it still exists, where its controller would wait for its next poll."""
        headers = {"Content-Type": "application/merge-patch+json"}
        self.http.patch(self.path(obj), json={"metadata": {"labels": {"nudge": secrets.token_hex(4)}}}, headers=headers)

    def events(self, obj):
        """Return the object's events. Kubernetes' client drops those after the first 25 of a type."""
        return self.list("v1", "Event", fieldSelector=f"involvedObject.uid={obj['metadata']['uid']}")

    def describe(self, obj):
        now = self.get(obj)
        if not now:
            return f"{self.path(obj)} does not exist"
        now["metadata"].pop("managedFields", None)
        return yaml.dump(now) + "".join(f"\n{event['type']}: {event['message']}" for event in self.events(now))

    def close(self):
        """Delete the XRs, which would otherwise be reconciled for ever."""
        for obj in [*self._xrs, *self._compositions.values()]:
            self.delete(obj)


def by_key(resources):
    return {each["metadata"]["annotations"][KEY]: each for each in resources}


def machinery(xr):
    """Return the part of an XR's spec that holds Crossplane's own fields."""
    return xr["spec"].get("crossplane", xr["spec"])


def failure(xr):
    """Return why the last reconcile failed."""
    assert not holds(xr, "Synced")
    return condition(xr, "Synced")["message"]


def deleting(obj):
    return "deletionTimestamp" in obj["metadata"]
