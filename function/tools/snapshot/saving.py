"""Connects, gathers, and writes the file whole or not at all."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import click

from function.common.errors import FunctionError
from function.fn import Function
from function.kube.client import Cluster
from function.objects.index import ObjectIndex
from function.objects.values import non_empty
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
    with _replacing(output) as file:
        cluster = _connected(kubeconfig, context)
        about = {"context": cluster.context, "takenAt": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        with Function(settings) as function:
            recording = gather(cluster, choice, function, wiring)
        objects = without_secrets(recording.objects, recording.redactor)
        count = write_snapshot(file, about | {"filters": non_empty(vars(choice))}, objects, recording.coverage)
    say(f"Wrote {count:,} objects to {'standard output' if output == '-' else output}")


def snapshot_of(
    xr: XrName, kubeconfig: str | None, context: str | None, function: Function, schemas: Sequence[Path]
) -> Snapshot:
    """Read one XR and all that it rests on, as for a file, and keep it in memory."""
    recording = gather(_connected(kubeconfig, context), Choice(xr=xr), function, local_wiring(None, schemas))
    objects = ObjectIndex().with_objects(without_secrets(recording.objects, recording.redactor))
    return Snapshot("the cluster", objects, recording.coverage)


def _connected(kubeconfig: str | None, context: str | None) -> Cluster:
    """Connect, and drop the server's warnings: they are of deprecated kinds that the user did not ask for."""
    cluster = Cluster(kubeconfig, context, on_warning=lambda _: None)
    say(f"Reading from {cluster.context}")
    return cluster


@contextmanager
def _replacing(output: str) -> Iterator[IO[bytes]]:
    """Open a draft that replaces the file in the end, so the last good snapshot outlives a run that fails."""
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
