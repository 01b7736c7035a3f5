"""Writes a test file, for the tools that save what they found as one."""

from function.common import yamlio
from function.objects.values import Object, non_empty

VERSION = 1
SUFFIXES = (".test.yaml", ".test.yml")


def as_test_file(setup: Object, test: Object) -> str:
    """Return the text of a file with one test. Its keys keep their order, and empty ones are left out."""
    document = {"version": VERSION} | non_empty(setup) | {"tests": [test]}
    return "".join(yamlio.dump_one({key: value}) for key, value in document.items())
