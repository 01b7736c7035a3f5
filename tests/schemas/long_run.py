"""Compares the validator with a real API server over the CRDs in a folder, and over many generated ones.

Usage: python -m tests.schemas.long_run FOLDER [SEED]
"""

import sys
import tempfile
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from function.common import yamlio
from tests.apiserver import running
from tests.programs import need
from tests.schemas.differential import CrdComparison, crd_of, live_a_life, made_up
from tests.schemas.generate import Generator

MOST_CRDS = 160
GENERATED_CRDS = 160
CREATIONS = 40  # For each CRD. Updates come on top.
BATCH = 20  # CRDs that are installed at a time.


def public_crds(folder, generator):
    """Take from each subfolder in turn, so that a large provider does not crowd the others out."""
    by_folder = {}
    for file in sorted(folder.rglob("*.yaml")):
        by_folder.setdefault(file.parent, []).append(file)
    shuffled = [generator.sample(files, len(files)) for files in by_folder.values()]
    files = [file for row in zip_longest(*shuffled) for file in row if file][:MOST_CRDS]
    documents = (document.value for file in files for document in yamlio.read(file))
    return [_alone(each) for each in documents if each.get("kind") == "CustomResourceDefinition"]


def _alone(crd):
    """No conversion webhook runs here, and none may be called."""
    return crd | {"spec": crd["spec"] | {"conversion": {"strategy": "None"}}}


def generated_crds(generator, count):
    for number in range(count):
        parts = {part: generator.schema(kind="object") for part in ("spec", "status")}
        for schema in parts.values():
            schema.pop("nullable", None)
        yield crd_of(f"random{number}", {"type": "object", "properties": parts})


def run(http, title, crds, generator):
    tally, disagreements = Counter(), []
    for start in range(0, len(crds), BATCH):
        batch = [CrdComparison(http, crd, tally) for crd in crds[start : start + BATCH]]
        for comparison in batch:
            if comparison.refusal:
                print(f"The server refuses the CRD: {comparison.refusal[:300]}")
                continue
            comparison.wait()
            live_a_life(comparison, generator, made_up(comparison, generator, 4), "a", CREATIONS)
            http.delete(comparison.crd_url)
            tally["CRDs"] += 1
            disagreements += comparison.disagreements
    objects = sum(count for what, count in tally.items() if what.endswith(("accepted", "refused")))
    print(*disagreements, f"{title}: {objects} objects, {len(disagreements)} disagreements", sep="\n")
    print(*(f"  {what}: {count}" for what, count in sorted(tally.items())), sep="\n", flush=True)
    return len(disagreements)


def main(folder, seed="0"):
    generator = Generator(int(seed))
    if not folder or not (crds := public_crds(Path(folder), generator)):
        sys.exit("Name a folder that holds CRDs in .yaml files: make validate-long CRDS=FOLDER")
    with (
        tempfile.TemporaryDirectory() as temporary,
        running(Path(temporary), etcd=need("etcd"), kube_apiserver=need("kube-apiserver")) as server,
    ):
        found = run(server.http, f"CRDs in {folder}", crds, generator)
        found += run(server.http, "Generated CRDs", list(generated_crds(generator, GENERATED_CRDS)), generator)
    sys.exit(1 if found else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
