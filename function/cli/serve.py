"""`function-kcl serve`, which is also what `function-kcl` does with no subcommand."""

import functools
import gc
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from function.cli.flags.engine import runtime_options
from function.cli.flags.types import DURATION, SIZE
from function.common.errors import FunctionError
from function.server.reaper import leave_pid_1
from function.settings import Settings
from function.settings.server import RecordSettings, ServerSettings

_option = functools.partial(click.option, show_default=True)
# function-kcl also takes `--debug=true` and `--debug=false`.
_switch = functools.partial(click.option, type=bool, is_flag=False, flag_value=True, default=False, metavar="")


@click.command()
@_option("--address", default=":9443", envvar="ADDRESS", help="Where to listen for gRPC.")
@_option(
    "--network",
    type=click.Choice(["tcp", "tcp4", "tcp6", "unix"]),
    default="tcp",
    help="With unix, --address is a socket's path.",
)
@_option(
    "--tls-certs-dir",
    "--tls-server-certs-dir",
    metavar="DIRECTORY",
    envvar="TLS_SERVER_CERTS_DIR",
    help="The folder with tls.crt, tls.key, and the ca.crt that callers are checked against.",
)
@_switch("--insecure", envvar="INSECURE", help="Serve plaintext, even with --tls-certs-dir.")
@_switch("--debug", "-d", envvar="DEBUG", help="Log every call.")
@_option("--metrics-address", default=":8080", help="Where to serve /metrics, /healthz and /readyz; '' is off.")
@_option(
    "--max-recv-message-size",
    "--max-grpc-message-size",
    type=click.IntRange(1),
    metavar="MIB",
    default=16,
    envvar=["MAX_RECV_MESSAGE_SIZE", "MAX_GRPC_MESSAGE_SIZE"],
    help="The largest request.",
)
@_option(
    "--max-send-message-size",
    type=click.IntRange(1),
    metavar="MIB",
    envvar="MAX_SEND_MESSAGE_SIZE",
    help="Lowers --max-response-size.",
)
@_option(
    "--max-queue",
    type=click.IntRange(1),
    metavar="CALLS",
    default=1000,
    help="How many calls may be waiting or running. One program gets half of them at most.",
)
@_option(
    "--max-connection-age",
    type=DURATION,
    default="2m",
    help="When callers are asked to reconnect, so that they find new replicas; 0 is never.",
)
@_option("--shutdown-grace", type=DURATION, default="25s", help="How long calls may go on after SIGTERM.")
@_option(
    "--self-check",
    type=DURATION,
    default="1m",
    help="How often, when idle, to run a call again on the plain path and compare; 0 is never.",
)
@_option(
    "--record",
    type=click.Path(path_type=Path),
    metavar="DIRECTORY",
    help="Keep calls that fail or drop a resource here, for `replay`.",
)
@_option("--record-count", type=click.IntRange(1), metavar="FILES", default=100, help="How many to keep.")
@_option("--record-size", type=SIZE, default="64Mi", help="How large they may be together.")
@runtime_options
def serve(
    *,
    settings: Settings,
    address: str,
    network: str,
    tls_certs_dir: str | None,
    insecure: bool,
    debug: bool,
    max_recv_message_size: int,
    max_send_message_size: int | None,
    self_check: float,
    record: Path | None,
    record_count: int,
    record_size: int,
    **server_fields: Any,
) -> None:
    """Serve RunFunction to Crossplane over gRPC."""
    tls_dir = Path(tls_certs_dir).absolute() if tls_certs_dir else None
    if not insecure and not tls_dir:
        raise FunctionError("no TLS certificates: give --tls-certs-dir (or TLS_SERVER_CERTS_DIR), or --insecure")
    record = record and record.absolute()
    # The key is there also with --insecure, and recordings hold other Compositions' requests.
    secret_paths = (*settings.engine.secret_paths, *filter(None, (tls_dir, record)))
    settings = replace(settings, engine=replace(settings.engine, secret_paths=secret_paths))
    if max_send_message_size:
        settings = replace(settings, max_response_size=min(settings.max_response_size, max_send_message_size * 2**20))
    server_settings = ServerSettings(
        address=f"unix:{address}" if network == "unix" else address,
        tls_dir=None if insecure else tls_dir,
        max_request_size=max_recv_message_size * 2**20,
        self_check=0 if settings.engine.plain else self_check,
        record=RecordSettings(record, record_count, record_size) if record else None,
        **server_fields,
    )
    leave_pid_1()

    from function.server import lifecycle  # Slow to import, and `--help` needs neither.
    from function.server.telemetry import logs

    gc.freeze()  # Or each full collection would go through these modules, and hold a call up.
    logs.configure(debug=debug)
    lifecycle.serve(settings, server_settings)
