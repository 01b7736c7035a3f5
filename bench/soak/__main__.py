"""Run the real server long and roughly, check every answer, and fail if anything leaks. With no part named, run all."""

import statistics
import sys
import tempfile
import time

import click

from bench.soak import limits, load
from bench.soak.watching import check
from tests.server.calls import ECHO, echoed
from tests.server.running import request, running

READY_SECONDS = 1.5


def start_up():
    click.echo("Start-up, until the first call is answered")
    seconds = []
    for _ in range(5):
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as cache, running(f"--cache-dir={cache}") as server:
            assert echoed(server.run(request(ECHO, {"a": 1}))) == {"a": 1}
            seconds.append(time.monotonic() - started)
    median = statistics.median(seconds)
    return check(median <= READY_SECONDS, f"{median:.2f} s (median of 5; at most {READY_SECONDS} s)")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["start-up", "limits", "load", "container"]))
@click.option("--minutes", type=click.FloatRange(1), default=60, show_default=True, help="How long each load lasts.")
def main(parts, minutes):
    runs = {
        "start-up": start_up,
        "limits": limits.run,
        "load": lambda: load.run(60 * minutes, contained=False),
        "container": lambda: load.run(60 * minutes, contained=True),
    }
    passed = [runs[part]() for part in parts or runs]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
