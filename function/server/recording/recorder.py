"""Writes the calls that fail or drop a resource to a folder, on a thread of its own, so that no call waits for it."""

import json
import queue
import re
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import structlog
from cachetools import TTLCache

from function.common.errors import FunctionError
from function.common.units import format_size
from function.objects.structs import text_at
from function.outcome import Outcome
from function.server.recording.document import record
from function.server.telemetry import logs
from function.settings import Settings
from function.settings.server import RecordSettings

log = structlog.get_logger()

_SUFFIX = ".recording.json"
_LARGEST_REQUEST = 4 * 2**20
_MOST_WAITING = 16
_AGAIN_AFTER = 600  # Seconds. Crossplane retries a failed call for ever.
_PATIENCE = 2  # Seconds to wait for an idle moment: converting a request takes the interpreter from the calls.
_REST = 10  # Without one, rest this many times as long as the writing took.


class Recorder:
    def __init__(self, limits: RecordSettings, settings: Settings) -> None:
        self._limits, self._settings = limits, settings
        self._waiting = queue.Queue[tuple[str, Outcome, Sequence[str]]](_MOST_WAITING)
        self._lock = threading.Lock()
        self._recent = TTLCache[str, bool](4096, _AGAIN_AFTER)
        self._written = self._dropped = 0
        try:
            limits.folder.mkdir(0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=limits.folder).close()
        except OSError as error:
            raise FunctionError(f"--record {limits.folder}: cannot write there: {error.strerror}") from None

    def offer(self, outcome: Outcome, dropped: Sequence[str] = ()) -> None:
        """Queue a call, unless it was lately recorded. `dropped` are the live keys that the step stopped desiring."""
        name = _name(outcome, dropped)
        with self._lock:
            if name in self._recent:
                return
            if self._waiting.full():  # A failure's retry has another chance.
                self._dropped += 1
                return
            self._recent[name] = True
            self._waiting.put_nowait((name, outcome, dropped))

    def keep_writing(self, stopped: threading.Event, is_idle: Callable[[], bool]) -> None:
        """Write the queued calls in idle moments. Once `stopped` is set, write what is waiting and return."""
        while not (stopped.is_set() and self._waiting.empty()):
            try:
                waiting = self._waiting.get(timeout=0.2)
            except queue.Empty:
                continue
            started = time.monotonic()
            while not is_idle() and time.monotonic() - started < _PATIENCE and not stopped.wait(0.05):
                pass
            started = time.monotonic()
            self._keep(*waiting)
            stopped.wait(0 if is_idle() else _REST * (time.monotonic() - started))

    def stats(self) -> dict[str, float]:
        return {"recordings_total": self._written, "recordings_dropped_total": self._dropped}

    def _keep(self, name: str, outcome: Outcome, dropped: Sequence[str]) -> None:
        logs.current_request.set(outcome.request)
        try:
            log.info("call recorded", file=str(self._write(name, outcome, dropped)))
            self._written += 1
        except Exception as error:  # The text of an unforeseen one could hold a secret.
            reason = str(error) if isinstance(error, FunctionError | OSError) else type(error).__name__
            log.warning("call not recorded", error=reason)
            with self._lock:
                self._dropped += 1
        logs.current_request.set(None)

    def _write(self, name: str, outcome: Outcome, dropped: Sequence[str]) -> Path:
        if outcome.request.ByteSize() > _LARGEST_REQUEST:
            raise FunctionError(f"the request is larger than {format_size(_LARGEST_REQUEST)}")
        document = record(outcome, self._settings) | ({"failure": "", "dropped": dropped} if dropped else {})
        data = json.dumps(document, ensure_ascii=False).encode(errors="backslashreplace")
        if len(data) > self._limits.size:
            raise FunctionError(f"it is larger than {format_size(self._limits.size)} (--record-size)")
        file = self._limits.folder / f"{name}{_SUFFIX}"
        self._make_room(file, len(data))
        with tempfile.TemporaryDirectory(prefix=".", dir=file.parent) as unfinished:
            whole = Path(unfinished, "file")
            whole.touch(0o600)
            whole.write_bytes(data)
            return whole.replace(file)

    def _make_room(self, new: Path, size: int) -> None:
        """Delete the oldest recordings, also those of earlier runs, and nothing else."""
        others = [(file.stat(), file) for file in new.parent.glob(f"*{_SUFFIX}") if file != new]
        others.sort(key=lambda other: other[0].st_mtime_ns, reverse=True)
        for count, (status, file) in enumerate(others, start=2):
            size += status.st_size
            if count > self._limits.count or size > self._limits.size:
                file.unlink(missing_ok=True)


def _name(outcome: Outcome, dropped: Sequence[str]) -> str:
    """Return the file's name, which is the same for each retry of one failure."""
    xr = outcome.request.observed.composite.resource
    parts = text_at(xr, "kind"), text_at(xr, "metadata", "namespace"), text_at(xr, "metadata", "name")
    # A message may quote a secret, which a plain digest would let one guess. Python's own has a random key.
    digest = hash((parts, str(outcome.failure), *dropped)) % 16**8
    return re.sub("[^a-z0-9]+", "-", f"{'-'.join(parts).lower()[:150]}-{digest:08x}").strip("-")
