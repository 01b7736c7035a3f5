import json
from pathlib import Path

import pytest

from function.common import yamlio
from tests.tools.cluster.objects import config_map, resource, secret
from tests.tools.cluster.sandbox import INVENTORY


def write(name, *objects):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(objects[0]) if name.endswith(".json") else yamlio.dump(objects))


@pytest.mark.parametrize(
    ("arguments", "applied"),
    [
        (["-f", "all/a.yaml"], "ab"),
        (["-f", "all/a.yaml", "-f", "all/c.json"], "abc"),
        (["-f", "all"], "abcd"),
        (["-f", "all", "-R"], "abcde"),
        (["-f", "-", "-f", "all/c.json"], "cs"),
    ],
)
def test_files_folders_and_standard_input(box, arguments, applied):
    write("all/a.yaml", config_map("a"), None, config_map("b"))
    write("all/c.json", config_map("c"))
    write("all/d.YML", {"apiVersion": "v1", "kind": "List", "items": [config_map("d")]})
    write("all/deeper/e.yaml", config_map("e"))
    for ignored in ("all/notes.txt", "all/.#a.yaml", "all/.git/x.yaml"):
        write(ignored, config_map("ignored"))
    Path("all/deeper/loop").symlink_to("..")
    box.run("apply", *arguments, "--owner", "app", stdin=yamlio.dump([config_map("s")]).encode("utf-16")).ok()
    assert set(box.names()) == {INVENTORY, *applied}


@pytest.mark.parametrize(
    ("path", "error"),
    [
        ("empty.yaml", "empty.yaml: holds no objects"),
        ("-", "standard input: holds no objects"),
        ("nested", "nested: holds no objects; pass -R to read its subfolders"),
        ("missing.yaml", "missing.yaml: cannot read it: No such file or directory"),
    ],
)
def test_no_input_never_reads_as_wanting_nothing(box, path, error):
    box.apply([config_map("a"), config_map("b")]).ok()
    write("nested/deeper/a.yaml", config_map("a"))
    Path("empty.yaml").write_text("# nothing\n---\n")
    result = box.run("apply", "-f", "nested/deeper", "-f", path, "--owner", "app", "--prune", "--yes", stdin="")
    assert (tuple(result), box.proxy.writes()) == ((2, [], [f"Error: {error}"]), [])


@pytest.mark.parametrize("command", ["diff", "apply", "delete"])
@pytest.mark.parametrize(
    ("bad", "error"),
    [
        ({"apiVersion": "v1", "kind": "Secret"}, "the Secret has no metadata.name"),
        (secret("", {"generateName": "s-"}), "the Secret has no metadata.name"),
        ({"apiVersion": "v1", "metadata": {"name": "s"}}, "not a Kubernetes object: it has no kind"),
        (secret(".."), '".." is not a valid name'),
        (secret("s", {"namespace": "a/b"}), '"a/b" is not a valid name'),
        (resource("apps/v1/", "Deployment", "d"), '"v1/" is not a valid name'),
        (config_map("fine"), "ConfigMap NS/fine is given twice, also at app.yaml: line 2"),
    ],
)
def test_an_object_that_cannot_be_named_stops_everything(box, command, bad, error):
    result = getattr(box, command)([config_map("fine"), bad])
    assert (tuple(result), box.proxy.writes()) == ((2, [], [f"Error: app.yaml: line 9: {error}"]), [])


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ([], "give either XR COMPOSITION"),
        (["xr.yaml"], "give either XR COMPOSITION"),
        (["xr.yaml", "composition.yaml", "-f", "a.yaml"], "give either XR COMPOSITION"),
        (["xr.yaml", "composition.yaml", "--owner", "app"], "--owner goes with -f"),
        (["-f", "a.yaml"], "-f needs --owner NAME"),
        (["-f", "a.yaml", "--owner", " "], "-f needs --owner NAME"),
        (["-f", "a.yaml", "--owner", "app", "--wait"], "--wait needs XR COMPOSITION"),
        (["-f", "a.yaml", "--owner", "app", "--select", "kind =="], '--select: "kind ==" is not valid JMESPath'),
        (["-f", "a.yaml", "--owner", "app", "--select", "abs(kind)"], '--select: "abs(kind)" failed'),
        (["-f", "a.yaml", "--owner", "app", "-n", ""], "-n is empty"),
        (["-f", "a.yaml", "--owner", "app", "--context", ""], "--context is empty"),
        (["-f", "", "--owner", "app"], "-f is empty"),
    ],
)
def test_a_wrong_command_line(box, arguments, error):
    write("a.yaml", config_map("a"))
    code, lines, (line,) = box.run("apply", *arguments)
    assert (code, lines, box.proxy.writes()) == (2, [], [])
    assert line.startswith(f"Error: {error}")


@pytest.mark.parametrize("owner", ["Team A/shop", "магазин", "x" * 253])
def test_an_owner_may_have_any_name(box, owner):
    box.apply([config_map("a"), config_map("b")], owner=owner).ok()
    assert box.prune([config_map("a")], owner=owner).ok().lines[-1] == "1 unchanged, 1 deleted"
