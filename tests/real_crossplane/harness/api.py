"""A small client for the API server, and waiting for its controllers."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

# Seconds. Crossplane retries a failure after up to a minute, and the machine may be busy.
PATIENCE = int(os.environ.get("CROSSPLANE_PATIENCE", 240))


def wait(check, explain=lambda: ""):
    """Return the first true value of `check()`."""
    deadline, pause = time.monotonic() + PATIENCE, 0.03
    while not (value := check()):
        assert time.monotonic() < deadline, f"gave up waiting\n{explain()}"
        time.sleep(pause)
        pause = min(pause * 1.3, 1)
    return value


def at_once(action, objects):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(action, objects))


def condition(obj, kind):
    """Return the object's condition of this type, or {}."""
    conditions = (obj or {}).get("status", {}).get("conditions") or []
    return next((each for each in conditions if each["type"] == kind), {})


def holds(obj, kind):
    return condition(obj, kind).get("status") == "True"


class Api:
    """Each method takes an object, of which it may read only the type, the name and the namespace."""

    def __init__(self, http):
        self.http = http
        self._resources = {}

    def apply(self, obj):
        return _body(self.try_apply(obj))

    def try_apply(self, obj, path=None, **query):
        """Return the reply, which may be a refusal."""
        headers = {"Content-Type": "application/apply-patch+yaml"}
        query = {"fieldManager": "tests", "force": "true", **query}
        return self.http.patch(path or self.path(obj), json=obj, headers=headers, params=query)

    def patch(self, obj, changes, subresource=""):
        return _body(self.write(obj, changes, subresource=subresource))

    def write(self, obj, changes, manager="", subresource="", path=None):
        """Send a merge patch as some field manager, and return the reply."""
        headers = {"Content-Type": "application/merge-patch+json"}
        path = f"{path or self.path(obj)}/{subresource}".rstrip("/")
        return self.http.patch(path, json=changes, headers=headers, params={"fieldManager": manager} if manager else {})

    def get(self, obj):
        """Return the object as it is now, or None."""
        reply = self.http.get(self.path(obj))
        return None if reply.status_code == 404 else _body(reply)

    def list(self, api_version, kind, namespace=None, **query):
        items = _body(self.http.get(self._collection(api_version, kind, namespace), params=query))["items"]
        return [{"apiVersion": api_version, "kind": kind, **item} for item in items]

    def delete(self, obj, propagation="Background"):
        """Return the reply, since a refusal is often what is being tested."""
        return self.http.delete(self.path(obj), params={"propagationPolicy": propagation})

    def path(self, obj):
        meta = obj["metadata"]
        return f"{self._collection(obj['apiVersion'], obj['kind'], meta.get('namespace'))}/{meta['name']}"

    def resource(self, api_version, kind):
        """Return the discovery entry of a type, once it is served."""

        def discovered():
            served = self.http.get(_root(api_version))
            entries = served.json()["resources"] if served.is_success else []
            return next((each for each in entries if each["kind"] == kind and "/" not in each["name"]), None)

        if (api_version, kind) not in self._resources:
            self._resources[api_version, kind] = wait(discovered, lambda: f"{api_version} has no {kind}")
        return self._resources[api_version, kind]

    def _collection(self, api_version, kind, namespace):
        resource = self.resource(api_version, kind)
        scope = f"/namespaces/{namespace}" if namespace and resource["namespaced"] else ""
        return f"{_root(api_version)}{scope}/{resource['name']}"


def _root(api_version):
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _body(reply):
    assert reply.is_success, f"{reply.request.method} {reply.request.url.path}: {reply.text}"
    return reply.json()
