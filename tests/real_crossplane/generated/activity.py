"""What Crossplane's controllers are doing, from their log and their metrics. An XR's status does not always tell."""

import json
import re
from collections import Counter

import httpx

from tests.real_crossplane.harness.control_plane import METRICS_PORT

# The gauges of a controller go wrong when it is restarted, and these counters do not.
_COUNT = re.compile(r'(?m)^workqueue_(queue|work)_duration_seconds_count\{controller="([^"]+)".*\} (\d+)$')
_BEGUN, _COMPOSED = "Processing reconcile request", "Watching kinds this controller's composite resources depend on"
_PASSING = ("already exists", "the object has been modified")
_LINE = re.compile(rf"\t({_BEGUN}|{_COMPOSED}|cannot compose resources|Reconciler error)\t(\{{.*)")


class Activity:
    def __init__(self, plane):
        self._file = plane.folder / "crossplane.log"
        self._offset = self._file.stat().st_size
        self._http = httpx.Client(timeout=60, trust_env=False)
        self.tokens = {}
        """By an XR's name, the last request for a reconcile that the controller has begun."""
        self.reconciles = Counter()
        """By API group."""
        self.errors = {}
        """By an XR's or an XRD's name, why its last reconcile failed."""

    def read_log(self):
        with self._file.open("rb") as log:
            log.seek(self._offset)
            lines = b"".join(log.read().rpartition(b"\n")[:2])
        self._offset += len(lines)
        for message, text in _LINE.findall(lines.decode()):
            fields = json.loads(text)
            self.reconciles[fields.get("controller", "").partition(".")[2]] += message != _BEGUN
            if message == _BEGUN:
                self.tokens[fields["name"]] = fields["token"]
            elif message == _COMPOSED:
                self.errors.pop(fields.get("name"), None)
            elif "name" in fields and not any(text in fields["error"] for text in _PASSING):
                self.errors[fields["name"]] = fields["error"]

    def busy(self):
        """Return the controllers that have begun more reconciles than they have ended."""
        metrics = self._http.get(f"http://127.0.0.1:{METRICS_PORT}/metrics").text
        running = Counter()
        for step, controller, count in _COUNT.findall(metrics):
            running[controller] += int(count) if step == "queue" else -int(count)
        return set(+running)
