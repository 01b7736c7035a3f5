"""What a release accepted, and what it stored, works in every later one.

Each release has a folder here, which that release's own code wrote or was run on. Never edit one: add the next.

    flags.yaml           every command's flags, read from its parser
    input-crd.yaml       its package's CRD
    suite/               test files that passed, with the golden files that its `test --update` wrote
    cache.tar.gz         its cache, after it had rendered each of cached-sources.yaml from a server on localhost:4
    cluster/live.yaml    a namespace's objects, after its `cluster apply` of the files beside it

test_records.py has the annotations that an adoption or a handover leaves on live objects, at each stage.
"""

from pathlib import Path

import pytest

each_release = pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)
