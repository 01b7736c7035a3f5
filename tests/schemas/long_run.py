"""Compares the model of the API server with a real one, over the CRDs, examples and XRDs in a folder, and made-up ones.

Usage: python -m tests.schemas.long_run FOLDER [SEED [PART ...]]

The part `definitions` needs Crossplane's binaries, as docs/architecture.md says.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.objects.kubernetes import meta, type_of
from function.schemas.catalogue import Catalogue
from function.workspace.schemas import add_text
from tests.apiserver import running
from tests.programs import need
from tests.schemas.definitions import DefinitionComparison
from tests.schemas.differential import CRDS, CrdComparison, NativeComparison, crd_of, live_a_life, made_up
from tests.schemas.generate import Generator
from tests.schemas.mutate import mutated

KINDS = 60  # Public ones, and as many made up.
LIVES, WRITES = 6, 12  # Objects of each kind, and writes to each object.
FILES = 300  # Read from each subfolder, so that a large provider does not crowd the others out.
BATCH = 20  # CRDs that are installed at a time.


def documents_in(folder, generator):
    """Return the CRDs, and the other objects by type, taking from each subfolder in turn."""
    catalogue, samples = Catalogue(), []
    for subfolder in sorted(each for each in folder.iterdir() if each.is_dir()):
        others = []
        for file in sorted(subfolder.rglob("*.yaml")):
            with suppress(FunctionError):
                text = yamlio.read_text(file, 2**26)
                if "\nkind: CustomResourceDefinition" not in text:
                    others.append(file)
                else:
                    add_text(catalogue, text, str(file))
        samples.append(generator.sample(others, min(len(others), FILES)))
    by_type = {}
    for file in (file for row in zip_longest(*samples) for file in row if file):
        with suppress(FunctionError):
            for document in yamlio.read(file):
                if meta(document.value, "name"):
                    by_type.setdefault(type_of(document.value), []).append(document.value)
    return catalogue, by_type


def public_crds(catalogue, by_type):
    """Yield the CRD of each example with only that version, since no conversion webhook runs here."""
    for (api_version, name), examples in by_type.items():
        if (kind := catalogue.find(api_version, name)) and "/" in api_version:
            group, _, version = api_version.partition("/")
            crd = crd_of(f"{name.lower()[:50]}{version}", kind.schema)
            crd["metadata"] = {
                "name": f"{crd['spec']['names']['plural']}.{group}",
                "annotations": {"api-approved.kubernetes.io": "unapproved"},
            }
            crd["spec"] |= {"group": group, "scope": "Namespaced" if kind.namespaced else "Cluster"}
            crd["spec"]["versions"][0] |= {"name": version} | ({} if kind.has_status else {"subresources": {}})
            yield crd, [example | {"kind": crd["spec"]["names"]["kind"]} for example in examples]


def generated_crds(generator, count):
    for number in range(count):
        parts = {part: generator.schema(kind="object") for part in ("spec", "status")}
        for schema in parts.values():
            schema.pop("nullable", None)
        yield crd_of(f"random{number}", {"type": "object", "properties": parts})


def crd_lives(http, crds, generator):
    """Examples have no status, so they get one that is made up."""
    tally, disagreements = Counter(), []
    for start in range(0, len(crds), BATCH):
        batch = [(CrdComparison(http, crd, tally), examples) for crd, examples in crds[start : start + BATCH]]
        time.sleep(5)
        for comparison, examples in batch:
            if comparison.refusal:
                continue
            comparison.wait()
            for number in range(LIVES):
                documents = made_up(comparison, generator, 4)
                if examples:
                    statuses = ({key: each[key] for key in each.keys() & {"status"}} for each in documents)
                    documents = [status | generator.choice(examples) for status in statuses]
                live_a_life(comparison, generator, documents, f"n{number}", WRITES)
            http.delete(comparison.crd_url)
            tally["CRDs"] += 1
            disagreements += comparison.disagreements
    return tally, disagreements


def native_documents():
    by_type = {}
    for document in yamlio.read(Path(__file__).with_name("native.yaml")):
        by_type.setdefault(type_of(document.value), []).append(document.value)
    return by_type


def native_lives(http, by_type, generator, lives):
    tally, disagreements = Counter(), []
    for type_, documents in by_type.items():
        comparison = NativeComparison(http, *type_, tally)
        for number in range(lives):
            live_a_life(
                comparison, generator, generator.sample(documents, min(len(documents), 4)), f"life{number}", WRITES
            )
            http.delete(f"{comparison.url}/life{number}", params={"propagationPolicy": "Background"})
        disagreements += comparison.disagreements
    return tally, disagreements


def schema_edits(http, catalogue, by_type, generator):
    """The fields of public CRDs stand in for those of XRDs, of which few have rules."""
    comparison = DefinitionComparison(http)
    schemas = [crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] for crd, _ in public_crds(catalogue, by_type)]
    found = [{"a": schema["properties"]["spec"]} for schema in schemas[:KINDS] if "spec" in schema["properties"]]
    written = yamlio.read(Path(__file__).with_name("xrd_fields.yaml"))[0].value
    for properties in (*found, *[written] * KINDS, *({"a": generator.schema()} for _ in range(KINDS))):
        comparison.fields(properties)
        for _ in range(5):
            comparison.fields(mutated(generator, properties, [written], keep=()))
    return comparison.tally, comparison.disagreements


def definition_edits(http, by_type, generator):
    core, cli = (Path(os.environ[f"CROSSPLANE_{name}"]).absolute() for name in ("CORE", "CLI"))
    for name in ("compositeresourcedefinitions", "compositions"):
        file = next(core.parent.rglob(f"apiextensions.crossplane.io_{name}.yaml"))
        http.post(CRDS, json=yamlio.read(file)[0].value)
    time.sleep(5)
    comparison = DefinitionComparison(http)
    for (_, kind), documents in by_type.items():
        for document in documents[:15] if kind in ("CompositeResourceDefinition", "Composition") else ():
            comparison.documents(generator, document, documents, 12, cli)
    return comparison.tally, comparison.disagreements


def parts(http, folder, generator):
    catalogue, by_type = documents_in(folder, generator)
    natives = {type_: [*documents, *by_type.get(type_, ())] for type_, documents in native_documents().items()}
    return {
        "public": lambda: crd_lives(http, list(public_crds(catalogue, by_type))[:KINDS], generator),
        "generated": lambda: crd_lives(http, [(crd, []) for crd in generated_crds(generator, KINDS)], generator),
        "native": lambda: native_lives(http, natives, generator, 3 * LIVES),
        "schemas": lambda: schema_edits(http, catalogue, by_type, generator),
        "definitions": lambda: definition_edits(http, by_type, generator),
    }


def main(folder, seed="0", *wanted):
    """Exit with 1 if the model refuses or stores anything otherwise, or misses the refusal of a custom resource."""
    if not folder or not Path(folder).is_dir():
        sys.exit("Name a folder whose subfolders hold CRDs and their examples: make validate-long CRDS=FOLDER")
    failures, generator = 0, Generator(int(seed))
    with (
        tempfile.TemporaryDirectory() as temporary,
        running(Path(temporary), etcd=need("etcd"), kube_apiserver=need("kube-apiserver")) as server,
    ):
        for name, run in parts(server.http, Path(folder), generator).items():
            if name not in wanted and (wanted or (name == "definitions" and "CROSSPLANE_CLI" not in os.environ)):
                continue
            generator.seed(int(seed))
            tally, disagreements = run()
            writes = sum(count for what, count in tally.items() if what.endswith((" accepted", " refused")))
            print(*disagreements, f"{name}: {writes} writes, {len(disagreements)} disagreements", sep="\n")
            print(*(f"  {what}: {count}" for what, count in sorted(tally.items())), sep="\n", flush=True)
            may_miss = name not in ("public", "generated")
            failures += len(disagreements) - tally["the paths differ"] - may_miss * tally["only the server refuses it"]
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
