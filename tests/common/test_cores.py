import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path

import pytest

from function.common.cores import spread
from function.common.errors import FunctionError
from tests.sources.servers import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")

ITEMS = range(200)
LARGER_THAN_A_PIPE = 1 << 20


def on_two_cores(work, items=ITEMS):
    return spread(partial(nullcontext, work), items, 2)


def within_a_minute(action):
    """Return what the action returns or raises, and fail where it would hang."""
    outcomes = []

    def run():
        try:
            outcomes.append(action())
        except Exception as error:
            outcomes.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(60)
    assert outcomes, "it hangs"
    assert not multiprocessing.active_children()
    return outcomes[0]


def test_results_come_in_order_from_other_processes():
    numbers, pids = zip(*on_two_cores(lambda number: (number, os.getpid())), strict=True)
    assert list(numbers) == list(ITEMS)
    assert os.getpid() not in pids
    assert not multiprocessing.active_children()


def test_an_error_comes_after_the_results_before_it():
    def work(number):
        if number >= 64:
            raise FunctionError(f"no {number}", kind="crash")
        return number

    seen = []
    with pytest.raises(FunctionError, match="no 64") as raised:
        seen.extend(on_two_cores(work))
    assert (seen, raised.value.kind) == (list(range(64)), "crash")


def test_a_worker_that_cannot_prepare_says_why():
    @contextmanager
    def prepare():
        raise FunctionError("no engine")
        yield

    with pytest.raises(FunctionError, match="no engine"):
        list(spread(prepare, ITEMS, 2))


def test_it_can_be_stopped_while_workers_send_results():
    def stop_early():
        for _ in range(10):
            with closing(on_two_cores(lambda _: os.urandom(LARGER_THAN_A_PIPE))) as results:
                first = next(results)
        return len(first)

    assert within_a_minute(stop_early) == LARGER_THAN_A_PIPE


def test_a_worker_that_dies_in_the_middle_of_a_result_is_an_error():
    def send_half(connection, data):
        os.write(connection.fileno(), len(data).to_bytes(4) + bytes(data[:10]))
        os.kill(os.getpid(), signal.SIGKILL)

    def work(number):
        if number == 100:
            multiprocessing.connection.Connection._send_bytes = send_half
        return number

    error = within_a_minute(lambda: list(on_two_cores(work)))
    assert isinstance(error, FunctionError)
    assert "--workers" in str(error)


def test_workers_end_when_the_command_is_killed():
    program = (
        "import contextlib, multiprocessing, os\n"
        "from function.common.cores import spread\n"
        "for _ in spread(lambda: contextlib.nullcontext(str), range(200), 2):\n"
        "    print(*(each.pid for each in multiprocessing.active_children()), flush=True)\n"
        "    os.kill(os.getpid(), 9)\n"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as command:
        pids = command.stdout.readline().split()
    assert len(pids) == 2
    eventually(lambda: not any(map(runs, pids)))


def runs(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
