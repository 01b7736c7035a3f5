"""`plan --against`: the working tree against a git revision."""

import json
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from function.cli.plan import plan as command
from function.common.errors import FunctionError
from function.objects.kubernetes import with_metadata
from tests.files import write
from tests.tools.plan.planning import DB, WEB, ZONED
from tests.tools.plan.platforms import PRELUDE, composing, xr, xrd

PART = 'made("part", {size = size}, {}, "XPart")'


def git(*arguments):
    subprocess.run(
        ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments], check=True, capture_output=True
    )


def commit():
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "old")


def definition(kind="XApp", **properties):
    made = xrd(kind, default=1)
    made["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"] |= properties
    return made


@pytest.fixture
def repository(here):
    write("apis/app/deep/definition.yaml", definition())
    write("apis/app/deep/composition.yaml", composing(DB))
    write("kustomization.yaml", {"resources": ["apis"]})


def run(*flags, revision="HEAD", generate=0):
    return CliRunner().invoke(command, ["--against", revision, "--generate", generate, *flags], catch_exceptions=False)


def effects(*flags, **options):
    found = json.loads(run("--output", "json", *flags, **options).stdout)
    entries = (*found["documents"], *found["xrs"])
    return {(each["name"], one["action"], one["key"]) for each in entries for one in each["effects"]}


def state(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_a_claim_is_replaced_only_if_it_named_another_xr_before(repository):
    def claim(name=""):
        bound = {"resourceRef": {"apiVersion": "example.org/v1", "kind": "XApp", "name": name}} if name else {}
        write("teams/c.yaml", xr("c") | {"kind": "App", "spec": {"size": 1} | bound})

    legacy = {"scope": "LegacyCluster", "claimNames": {"kind": "App", "plural": "apps"}}
    write("apis/app/deep/definition.yaml", xrd("XApp", spec=legacy))
    claim()
    commit()
    claim("c-real")
    assert effects() == set()
    commit()
    claim("other")
    assert effects() == {("c", "replace", ""), ("other", "create", ""), ("other", "create", "db")}


def test_the_repository_s_own_xrs_are_planned_and_nothing_is_written(repository, here):
    write("teams/a.yaml", xr("a"))
    write("examples/b.yaml", xr("b"))
    commit()
    write("apis/app/deep/composition.yaml", composing(WEB))
    before = state(here)
    assert effects() == {(name, *what) for name in "ab" for what in (("delete", "db"), ("create", "web"))}
    assert state(here) == before


def test_an_edit_of_nothing_that_crossplane_has(repository):
    commit()
    Path("README.md").write_text("Hello")
    Path("apis/app/deep/composition.yaml").rename("apis/moved.yaml")
    done = run(generate=5)
    assert (done.exit_code, done.stdout) == (0, "No Composition, XRD, program or XR differs from HEAD.\n")


def test_a_refactoring_says_how_much_was_tried(repository):
    write("teams/a.yaml", xr("a"))
    commit()
    write("apis/app/deep/composition.yaml", composing(f"{DB} # The database.\n"))
    done = run(generate=2)
    assert (done.exit_code, done.stdout) == (0, "No change in 7 XRs: 1 of the repository's, and 6 generated.\n")


def test_a_generated_xr_is_shrunk(repository):
    fields = {name: {"type": "string"} for name in ("backup", "zone", "owner", "tier")}
    write("apis/app/deep/definition.yaml", definition(**fields))
    write("apis/app/deep/composition.yaml", composing('made("bucket") if p.oxr.spec?.backup else None'))
    commit()
    write(
        "apis/app/deep/composition.yaml",
        composing('made("bucket") if p.oxr.spec?.backup and p.oxr.spec?.zone else None'),
    )
    found = json.loads(run("--output", "json", generate=20).stdout)["xrs"]
    first = next(each for each in found if any(one["action"] == "delete" for one in each["effects"]))
    assert list(first["generatedSpec"]) == ["backup"]


@pytest.mark.parametrize("edited", ["functions/app/main.k", "shared/zones.k"])
def test_a_program_on_disk_and_its_dependency(repository, edited):
    local = composing("")
    local["spec"]["pipeline"][0]["input"]["spec"]["source"] = "./functions/app"
    write("apis/app/deep/composition.yaml", local)
    write("apis/other.yaml", definition("XPart"), composing("this does not compile", "XPart"))
    write("teams/all.yaml", xr("a"), xr("b") | {"kind": "XPart"})
    for name, text in {
        "functions/app/kcl.mod": '[package]\nname = "app"\n[dependencies]\nshared = { path = "../../shared" }\n',
        "functions/app/main.k": f'import shared\n{PRELUDE}items = [made("db", {{zone = shared.zone + "-a"}})]\n',
        "shared/kcl.mod": '[package]\nname = "shared"\n',
        "shared/zones.k": 'zone = "eu-a"\n',
    }.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    commit()
    Path(edited).write_text(Path(edited).read_text().replace('-a"', '-b"'))
    assert effects() == {("a", "update", "db")}


def test_new_edited_and_removed_xrs(repository):
    for name in ("same", "edited", "removed"):
        write(f"teams/{name}.yaml", xr(name))
    write("examples/removed.yaml", xr("sample"))
    commit()
    write("teams/edited.yaml", xr("edited", 2))
    write("teams/new.yaml", xr("new"))
    write("teams/wrong.yaml", xr("wrong", "big"))
    for file in ("teams/removed.yaml", "examples/removed.yaml"):
        Path(file).unlink()
    changes = {
        (name, action, key)
        for name, action in (("edited", "update"), ("new", "create"), ("removed", "delete"))
        for key in ("", "db")
    }
    assert effects() == changes | {("wrong", "create", "")}


def test_a_renamed_composition_leaves_its_xrs_without_one(repository):
    write("teams/a.yaml", xr("a"))
    commit()
    write("apis/app/deep/composition.yaml", with_metadata(composing(DB), name="renamed"))
    assert effects() == {("a", "fail", "")}


def test_a_removed_xrd_takes_its_xrs_along(repository):
    write("teams/a.yaml", xr("a"))
    commit()
    git("rm", "-rq", "apis")
    assert effects(generate=2) == {("xapps.example.org", "delete", ""), ("a", "delete", ""), ("a", "delete", "db")}


def test_a_child_s_xrd_is_tried_with_its_parents(repository):
    write("apis/app/deep/composition.yaml", composing(PART))
    write("apis/part.yaml", definition("XPart"), composing(DB, "XPart"))
    write("teams/a.yaml", xr("a"))
    commit()
    write("apis/part.yaml", definition("XPart", size={"type": "integer", "minimum": 2}), composing(DB, "XPart"))
    assert {name.partition("-")[0] for name, _, _ in effects()} == {"xparts.example.org", "a"}


def test_with_a_snapshot_the_live_xrs_are_planned(repository, platform):
    platform(DB, xrs=[xr("live"), xr("removed")])
    write("teams/removed.yaml", xr("removed"))
    write("examples/b.yaml", xr("b"))
    Path(".gitignore").write_text("snapshot.yaml")
    commit()
    write("apis/app/deep/composition.yaml", composing(ZONED))
    Path("teams/removed.yaml").unlink()
    want = {("live", "update", "db"), ("removed", "delete", ""), ("removed", "delete", "db")}
    assert effects("--snapshot", "snapshot.yaml") == want


def test_a_composition_that_no_xr_gets_through_is_unknown(repository):
    write("apis/app/deep/composition.yaml", composing("[][1]"))
    commit()
    write("apis/app/deep/composition.yaml", composing("[][2]"))
    assert effects(generate=1) == {("xapp", "unknown", "")}


def test_a_broken_file_is_an_error(repository):
    commit()
    file = Path("apis/app/deep/composition.yaml")
    file.write_text(f"{file.read_text()}\n  [")
    with pytest.raises(FunctionError, match=r"composition\.yaml"):
        run()


def test_a_shallow_clone_says_what_to_fetch(repository, here, monkeypatch):
    commit()
    git("clone", "-q", "--depth=1", f"file://{here}", "clone")
    monkeypatch.chdir("clone")
    with pytest.raises(FunctionError, match="git fetch --depth=1 origin other:refs/remotes/origin/other"):
        run(revision="origin/other")
    with pytest.raises(FunctionError, match="git fetch --unshallow"):
        run(revision="HEAD~1")


def test_a_composition_named_without_its_xrd_says_to_name_the_folder(repository):
    commit()
    edited = write("apis/app/deep/composition.yaml", composing(WEB))
    assert "name a folder that holds them too" in run(str(edited), generate=1).stdout
