"""Runs the commands, and looks at and meddles with the cluster by other means than theirs."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from function.cli.main import cli
from function.common import yamlio
from function.common.errors import FunctionError
from tests.tools.cluster.objects import namespace

OWNER = "cluster.krm.kcl.dev/owner"
INVENTORY = "function-kcl-app-a172cedcae"


@dataclass
class Result:
    code: int
    out: str
    err: str

    def __post_init__(self):
        self.lines = self.out.splitlines()

    def __iter__(self):
        return iter((self.code, self.lines, self.err.splitlines()))

    def ok(self):
        assert self.code == 0, self
        return self


def until(condition, what="the condition", seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


class Sandbox:
    def __init__(self, server, proxy, ns):
        self.server, self.proxy, self.ns, self.group = server, proxy, ns, f"{ns}.example.org"
        self.put(namespace(ns))

    def run(self, *arguments, stdin=None, command="cluster"):
        """Run a command. In its output, the test's namespace reads NS."""
        self.proxy.requests.clear()
        try:
            result = CliRunner().invoke(cli, [command, *map(str, arguments)], input=stdin, catch_exceptions=False)
            code, out, err = result.exit_code, result.stdout, result.stderr
        except FunctionError as error:
            code, out, err = 2, "", f"Error: {error}\n"  # As `main` would.
        return Result(code, out.replace(self.ns, "NS"), err.replace(self.ns, "NS"))

    def manifests(self, objects, owner="app"):
        Path("app.yaml").write_text(yamlio.dump(objects))
        return "-f", "app.yaml", "--owner", owner

    def diff(self, objects, *flags, owner="app"):
        result = self.run("diff", *self.manifests(objects, owner), *flags)
        assert self.proxy.writes() == []
        return result

    def apply(self, objects, *flags, owner="app"):
        return self.run("apply", *self.manifests(objects, owner), *flags)

    def prune(self, objects, *flags, owner="app"):
        return self.apply(objects, "--prune", "--yes", *flags, owner=owner)

    def delete(self, objects, *flags, owner="app"):
        return self.run("delete", *self.manifests(objects, owner), "--yes", *flags)

    def get(self, obj):
        response = self.server.http.get(self.path(obj))
        return None if response.status_code == 404 else response.raise_for_status().json()

    def exists(self, obj):
        """No controller runs, so a deleted Namespace stays, marked as being deleted."""
        live = self.get(obj)
        return bool(live) and "deletionTimestamp" not in live["metadata"]

    def put(self, obj, manager="someone"):
        """Apply as someone else."""
        live = self._patch(self.path(obj), obj, "apply-patch+yaml", fieldManager=manager, force="true")
        if obj["kind"] == "CustomResourceDefinition":
            spec = obj["spec"]
            for version in spec["versions"]:
                until(lambda v=version: self._resource(f"{spec['group']}/{v['name']}", spec["names"]["kind"]))
        return live

    def edit(self, obj, patch, subresource=""):
        return self._patch(self.path(obj) + subresource, patch, "merge-patch+json", fieldManager="someone")

    def set_status(self, obj, status):
        return self.edit(obj, {"status": status}, "/status")

    def remove(self, obj):
        self.server.http.delete(self.path(obj)).raise_for_status()

    def names(self, plural="configmaps"):
        items = self.server.http.get(f"/api/v1/namespaces/{self.ns}/{plural}").json()["items"]
        return [item["metadata"]["name"] for item in items]

    def path(self, obj):
        resource = self._resource(obj["apiVersion"], obj["kind"])
        if not resource:
            return "/apis/none/v1/none/none"
        scope = f"/namespaces/{obj['metadata'].get('namespace', self.ns)}" if resource["namespaced"] else ""
        return f"{_prefix(obj['apiVersion'])}{scope}/{resource['name']}/{obj['metadata']['name']}"

    def _resource(self, api_version, kind):
        response = self.server.http.get(_prefix(api_version))
        resources = response.json()["resources"] if response.is_success else []
        return next((row for row in resources if row["kind"] == kind and "/" not in row["name"]), None)

    def _patch(self, path, body, patch_type, **query):
        headers = {"Content-Type": f"application/{patch_type}"}
        response = self.server.http.patch(path, content=json.dumps(body), headers=headers, params=query)
        assert response.is_success, response.text
        return response.json()


def _prefix(api_version):
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
