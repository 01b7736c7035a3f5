"""Runs a pod template in a container, as a kubelet would. A field that it does not know is an error, not ignored."""

import base64
import json
import re
import secrets

import httpx

from function.common.units import parse_size
from tests.containers.podman import inspect, out_of_memory_kills, podman

NETWORK = "pods"
_NOT_FOR_THE_NODE = {"dnsPolicy", "restartPolicy", "schedulerName", "topologySpreadConstraints"}
_NOT_FOR_THE_RUNTIME = {"name", "imagePullPolicy", "terminationMessagePath", "terminationMessagePolicy"}
_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount"


class Pod:
    """`secret` returns a Secret's data by its name."""

    def __init__(self, template, folder, secret):
        self.name = f"pod-{secrets.token_hex(4)}"
        self.labels = template["metadata"]["labels"]
        self._folder, self._secret = folder / self.name, secret
        self._folder.mkdir()
        spec = _without(template["spec"], {*_NOT_FOR_THE_NODE, "serviceAccount", "serviceAccountName"})
        (container,) = (_without(each, _NOT_FOR_THE_RUNTIME) for each in spec.pop("containers"))
        self._grace = spec.pop("terminationGracePeriodSeconds", 30)
        self._ports = {port["name"]: port["containerPort"] for port in container.pop("ports")}
        self._probes = {kind: container.pop(f"{kind}Probe", None) for kind in ("startup", "readiness", "liveness")}
        self.image = container.pop("image")
        command = [
            *_security(spec.pop("securityContext") | container.pop("securityContext")),
            *_limits(container.pop("resources", {}).get("limits", {})),
            *self._variables(container.pop("env", [])),
            *self._mounts(spec, container.pop("volumeMounts")),
            self.image,
            *container.pop("args", []),
        ]
        assert not spec | container, f"the kubelet of the tests does not know {spec | container}"
        # podman adds these by itself, and a kubelet does not.
        bare = ["--http-proxy=false", "--read-only-tmpfs=false", "--passwd=false", "--pids-limit=-1"]
        podman("run", "--detach", f"--name={self.name}", f"--network={NETWORK}", *bare, *command)
        self.address = inspect(self.name)["NetworkSettings"]["Networks"][NETWORK]["IPAddress"]
        assert self.address, f"the container exited at once:\n{self.log}"

    def passes(self, kind):
        """Run the startup, readiness or liveness probe once. One that the template lacks passes."""
        if not (probe := self._probes[kind]):
            return True
        try:
            return self.get(
                probe["httpGet"]["path"], probe["httpGet"]["port"], probe.get("timeoutSeconds", 1)
            ).is_success
        except httpx.TransportError:
            return False

    def get(self, path, port="metrics", timeout=60):
        url = f"http://{self.address}:{self._ports[port]}{path}"
        return httpx.get(url, timeout=timeout, trust_env=False, verify=False)

    def read(self, file):
        """Return a file of the container."""
        return podman("exec", self.name, "cat", file)

    def out_of_memory_kills(self):
        return out_of_memory_kills(self.name)

    @property
    def log(self):
        return podman("logs", self.name, merged=True)

    def events(self):
        return [json.loads(line) for line in self.log.splitlines()]

    def stop(self):
        """Send SIGTERM, and SIGKILL after the grace period. Return the exit code."""
        podman("stop", f"--time={self._grace}", self.name)
        code = inspect(self.name)["State"]["ExitCode"]
        podman("rm", self.name)
        return code

    def _variables(self, env):
        yield from ("--env=KUBERNETES_SERVICE_HOST=127.0.0.1", "--env=KUBERNETES_SERVICE_PORT=1")
        for each in env:
            if "valueFrom" in each:
                label = re.fullmatch(r"metadata\.labels\['(.*)'\]", each["valueFrom"]["fieldRef"]["fieldPath"])[1]
                each = each | {"value": self.labels[label]}
            yield f"--env={each['name']}={each['value']}"

    def _mounts(self, spec, mounts):
        volumes = {each["name"]: each for each in spec.pop("volumes")}
        if spec.pop("automountServiceAccountToken", True):
            yield f"--volume={self._project('token', {'token': b'the-account-token'})}:{_TOKEN}:ro"
        for mount in mounts:
            volume = volumes[mount["name"]]
            if "emptyDir" in volume:
                (folder := self._folder / mount["name"]).mkdir()
                folder.chmod(0o777)
            else:
                data, items = self._secret(volume["secret"]["secretName"]), volume["secret"]["items"]
                folder = self._project(mount["name"], {it["path"]: base64.b64decode(data[it["key"]]) for it in items})
            yield f"--volume={folder}:{mount['mountPath']}:{'ro' if mount.get('readOnly') else 'rw'}"

    def _project(self, name, files):
        """Lay files out as a kubelet does, behind links that it can swap."""
        folder = self._folder / name
        (folder / "..first").mkdir(parents=True)
        (folder / "..data").symlink_to("..first")
        for file, content in files.items():
            (folder / "..first" / file).write_bytes(content)
            (folder / file).symlink_to(f"..data/{file}")
        return folder


def _without(fields, names):
    return {name: value for name, value in fields.items() if name not in names}


def _security(context):
    assert context.pop("runAsNonRoot") and not context.pop("privileged", False)
    yield f"--user={context.pop('runAsUser')}:{context.pop('runAsGroup')}"
    if context.pop("seccompProfile", None) != {"type": "RuntimeDefault"}:
        yield "--security-opt=seccomp=unconfined"
    if not context.pop("allowPrivilegeEscalation", True):
        yield "--security-opt=no-new-privileges"
    if context.pop("readOnlyRootFilesystem", False):
        yield "--read-only"
    yield from (f"--cap-drop={name}" for name in context.pop("capabilities", {}).get("drop", []))
    assert not context, f"the kubelet of the tests does not know {context}"


def _limits(limits):
    if memory := limits.get("memory"):
        yield from (f"--memory={parse_size(memory)}", f"--memory-swap={parse_size(memory)}")
    if cpu := limits.get("cpu"):
        yield f"--cpus={int(cpu[:-1]) / 1000 if cpu.endswith('m') else cpu}"
