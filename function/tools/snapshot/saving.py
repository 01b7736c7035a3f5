"""Connects, gathers, and writes the file whole or not at all."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import IO

import click

from function.common.errors import FunctionError
from function.fn import Function
from function.kube.client import Cluster
from function.kube.kubeconfig import connect
from function.kube.transport import Transport
from function.objects.index import ObjectIndex
from function.reports.terminal import say
from function.settings import Settings
from function.tools.snapshot.gathering import Choice, gather
from function.tools.snapshot.redaction import without_secrets
from function.tools.snapshot.requirements import local_wiring
from function.workspace.runners import Wiring
from function.workspace.snapshot_jobs import XrName
from function.workspace.snapshots import Snapshot, write_snapshot


def save_snapshot(
    output: str, kubeconfig: str | None, context: str | None, choice: Choice, settings: Settings, wiring: Wiring
) -> None:
    warn = cache(lambda text: say(f"Warning: {text}"))
    with _replacing(output) as file:
        transport = _transport(kubeconfig, context)
        about = {"context": transport.connection.context, "takenAt": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        filters = {name: value for name, value in vars(choice).items() if value}
        say(f"Reading from {about['context']}")
        with Function(settings) as function:
            recording = gather(Cluster(transport), choice, function, wiring, warn)
        objects = without_secrets(recording.objects, recording.redactor)
        count = write_snapshot(file, about | {"filters": filters}, objects, recording.coverage)
    say(f"Wrote {count:,} objects to {'standard output' if output == '-' else output}")


def snapshot_of(
    xr: XrName, kubeconfig: str | None, context: str | None, function: Function, schemas: Sequence[Path]
) -> Snapshot:
    """Read one XR and all that it rests on, as for a file, and keep it in memory."""
    warn = cache(lambda text: say(f"Warning: {text}"))
    cluster = Cluster(transport := _transport(kubeconfig, context))
    say(f"Reading from {transport.connection.context}")
    recording, objects = gather(cluster, Choice(xr=xr), function, local_wiring(None, schemas), warn), ObjectIndex()
    for each in without_secrets(recording.objects, recording.redactor):
        objects.add(each, b"")
    return Snapshot("the cluster", objects, recording.coverage)


def _transport(kubeconfig: str | None, context: str | None) -> Transport:
    """All that a read is warned of is a deprecated kind, such as the old Usage, which the user did not ask for."""
    return Transport(partial(connect, kubeconfig, context), lambda _: None)


@contextmanager
def _replacing(output: str) -> Iterator[IO[bytes]]:
    """The last good snapshot outlives a run that fails."""
    path = Path(output)
    try:
        if output == "-" or (path.exists() and not path.is_file()):
            with click.open_file(output, "wb") as stream:
                yield stream
            return
        path = path.resolve()
        with tempfile.TemporaryDirectory(prefix=".snapshot-", dir=path.parent) as folder:
            with (draft := Path(folder, path.name)).open("wb") as file:
                yield file
            draft.replace(path)
    except OSError as error:
        raise FunctionError(f"{output}: cannot write it: {error.strerror}") from None
