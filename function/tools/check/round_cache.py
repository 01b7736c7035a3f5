"""Plays a round only once for all the cases that begin alike, as many do where an XRD has few fields."""

import hashlib
import json

from cachetools import LRUCache

from function.checking.findings import Finding
from function.checking.history import History, Stage
from function.environment.scenario import Events
from function.objects.values import Object

_MOST_REMEMBERED = 256


class _Known(LRUCache[bytes, tuple[History, list[Finding]]]):
    """By a digest of the XR and of all that has happened to it. These histories are never played on."""

    def __init__(self) -> None:
        super().__init__(_MOST_REMEMBERED)


class RoundCache:
    """Plays one history, and takes the rounds that another has played already."""

    def __init__(self, stage: Stage, xr: Object, admitted: Object, *, patient: bool) -> None:
        self.history = History(stage, xr, admitted, patient=patient)
        """After the last round. It is only to be read."""
        self._known, self._past = stage.memory(_Known), hashlib.sha256(json.dumps(xr).encode())

    def play(self, events: Events) -> list[Finding]:
        self._past.update(json.dumps(vars(events)).encode())
        if known := self._known.get(self._past.digest()):
            self.history, findings = known
            return findings
        history = self.history.fork()
        findings = history.play(events)
        if not history.stage.providers.any_uses_clock:
            self._known[self._past.digest()] = history, findings
        self.history = history
        return findings
