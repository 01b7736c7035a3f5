import io
import json

import pytest
import yaml

from function.common import yamlio
from function.common.errors import FunctionError
from function.crossplane.world import Selector, read_secret
from function.objects.kubernetes import Ref
from function.workspace.snapshots import SnapshotCoverage, read_snapshot, write_snapshot
from tests.files import existing, secret, thing

ODD = "\N{ROCKET} \x7f \x85 \u2028 \ufeff\n---\n"
PART = existing("part", "p", namespace="team", fields={"spec": {"writeConnectionSecretToRef": {"name": "c"}, "a": ODD}})
OTHERS = existing("stolen", "o", namespace="team", ownerReferences=[{"uid": "other", "controller": True}])
NET = thing("net", kind="Net", namespace="team", labels={"tier": "gold"})


def xr(name, *names):
    refs = [{"apiVersion": "example.org/v1", "kind": "Thing", "name": each} for each in names]
    return thing(name, kind="XApp", namespace="team", uid=name, fields={"spec": {"crossplane": {"resourceRefs": refs}}})


XRD = thing(
    "xapps.example.org",
    kind="CompositeResourceDefinition",
    api_version="apiextensions.crossplane.io/v2",
    fields={"spec": {"group": "example.org", "names": {"kind": "XApp"}, "versions": [{"name": "v1"}]}},
)
OBJECTS = [XRD, xr("app", "p", "o", "gone"), xr("peer", "elsewhere"), PART, OTHERS, NET]


def text():
    coverage = SnapshotCoverage(
        absent={Ref.to("example.org/v1", "Thing", "team", "gone"), Ref.to("v1", "Secret", "team", "c")},
        listed=[Selector("example.org/v1", "Net", labels={"tier": "gold"}), Selector("v1", "ConfigMap", "team")],
        only_required={Ref.of(OBJECTS[2])},
        schemas={("v1", "Pod"): {"type": "object"}, ("v1", "None"): None},
    )
    write_snapshot(file := io.BytesIO(), {"context": "dev"}, OBJECTS, coverage)
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "s.yaml").write_bytes(data)
        return read_snapshot(tmp_path / "s.yaml")

    return read


def kubectl(*objects):
    return yaml.safe_dump({"apiVersion": "v1", "items": list(objects), "kind": "List", "metadata": {}}).encode()


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.replace(b"\n---\n", b"\n---\n# A note.\n---\n", 3).rstrip(),
        lambda data: yamlio.dump(yaml.safe_load_all(data)).encode(),
    ],
    ids=["as written", "BOM and CRLF", "UTF-16", "edited", "in block style"],
)
def test_an_xr_comes_back_with_the_resources_that_crossplane_would_observe(read, saved):
    snapshot = read(saved(text()))
    (app,) = snapshot.xrs()
    state = snapshot.state(app)
    assert (state.xr, state.composed, state.legacy) == (OBJECTS[1], {"part": PART}, False)
    assert (read_secret(snapshot, "team", "c"), snapshot.lacks_connection_secret(PART)) == (None, False)


def test_it_answers_what_was_asked_of_the_cluster_and_no_more(read):
    snapshot = read(text())
    assert snapshot.select(Selector("example.org/v1", "Net", "team", labels={"tier": "gold"})) == [NET]
    assert snapshot.select(Selector("example.org/v1", "Net", "team", "net")) == [NET]
    assert snapshot.select(Selector("example.org/v1", "Net", labels={"tier": "gold", "a": "b"})) == []
    assert snapshot.select(Selector("v1", "ConfigMap", "team", "any")) == []
    assert (snapshot.schema("v1", "Pod"), snapshot.schema("v1", "None")) == ({"type": "object"}, None)
    for selector in (
        Selector("example.org/v1", "Net", "team"),
        Selector("example.org/v1", "Net", labels={"tier": "silver"}),
        Selector("example.org/v1", "Net", "team", "other"),
        Selector("v1", "ConfigMap"),
    ):
        with pytest.raises(FunctionError, match=f"does not say .* again with --include {selector.kind}"):
            snapshot.select(selector)
    with pytest.raises(FunctionError, match="lacks the schema of v1 Service"):
        snapshot.schema("v1", "Service")


@pytest.mark.parametrize("data", [text(), kubectl(xr("app", "p"), NET)], ids=["ours", "kubectl's"])
def test_a_file_that_is_cut_anywhere_is_refused(read, data):
    for length in range(0, data.rindex(b"List" if b"items" in data else b"}") + 1, 7):
        with pytest.raises(FunctionError, match=r"s\.yaml: "):
            read(data[:length])


def test_a_file_with_a_hole_or_of_a_later_format_is_refused(read):
    lines = text().splitlines(keepends=True)
    with pytest.raises(FunctionError, match="parts are missing: it had 6 objects, and has 5"):
        read(b"".join(lines[:4] + lines[6:]))
    with pytest.raises(FunctionError, match="format 2 needs a newer function-kcl"):
        read(text().replace(b'"format": 1', b'"format": 2'))
    with pytest.raises(FunctionError, match="a second snapshot starts here"):
        read(text() * 2)


def test_kubectls_output_is_trusted_for_the_kinds_that_it_has(read):
    newer = PART | {"apiVersion": "example.org/v2"}
    snapshot = read(kubectl(xr("app", "p"), xr("bare", "q"), newer) + b"---\n" + kubectl(NET))
    app, bare = snapshot.xrs()
    assert snapshot.state(app).composed == {"part": newer}
    assert snapshot.lacks_connection_secret(newer)
    assert snapshot.select(Selector("example.org/v1", "Net", labels={"tier": "silver"})) == []
    with pytest.raises(
        FunctionError, match=r"lacks Thing.example.org team/q, a resource of XApp.example.org team/bare"
    ):
        snapshot.state(bare)
    with pytest.raises(FunctionError, match="add ConfigMap to what kubectl gets"):
        snapshot.select(Selector("v1", "ConfigMap", "team", "any"))
    as_json = json.dumps({"apiVersion": "v1", "kind": "List", "items": [secret("c", "team", data={"a": "Yg=="})]})
    assert read_secret(read(as_json.encode()), "team", "c") == {"a": b"b"}
