"""What the search for dropped resources costs a call that drops none, beside the whole of the cheapest call."""

import time

from function.fn import Function
from function.server.deletions import Deletions
from function.settings import Settings
from tests.server.running import request

RESOURCES = 20
SOURCE = f'items = [{{apiVersion = "v1", kind = "ConfigMap", metadata.name = "c${{n}}"}} for n in range({RESOURCES})]'


def microseconds(action, calls=300, runs=9):
    """Return the least CPU time of one call."""

    def run():
        started = time.thread_time()
        for _ in range(calls):
            action()
        return time.thread_time() - started

    return 1e6 * min(run() for _ in range(runs)) / calls


def main() -> None:
    live = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"annotations": {"a": "b"}}}
    req = request(SOURCE)
    for number in range(RESOURCES):
        req.observed.resources[f"c{number}"].resource.update(live)
    with Function(Settings()) as function:
        while (outcome := function.run(req)).execution.mode != "cached":
            assert not outcome.failure
        deletions = Deletions()
        assert not deletions.find(req, outcome.response)
        print(f"a cached call of {RESOURCES} resources: {microseconds(lambda: function.run(req)):.0f} µs")
        print(f"the search for deletions: {microseconds(lambda: deletions.find(req, outcome.response)):.0f} µs")


if __name__ == "__main__":
    main()
