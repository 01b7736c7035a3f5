"""Snapshot, plan, apply, and hold the plan to what happened."""

import json
import subprocess

from function.common import yamlio
from function.compose.aliases import program_key
from function.objects.diff import ABSENT, diff
from function.objects.fieldpath import format_path
from tests.programs import FUNCTION_KCL
from tests.real_crossplane.harness.api import PATIENCE, at_once, condition, holds, wait
from tests.real_crossplane.harness.kinds import API
from tests.real_crossplane.harness.tenant import KEY, deleting


def function_kcl(*arguments):
    command = [FUNCTION_KCL, *map(str, arguments), f"--timeout={PATIENCE}s"]
    return subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE)


def snapshot(xp, folder):
    path = folder / "snapshot.yaml"
    run = function_kcl("snapshot", "-o", path, "--kubeconfig", xp.plane.kubeconfig, "--namespace", xp.ns)
    assert run.returncode == 0, run.stderr
    return path


def plan(snapshot_file, composition, *flags):
    path = snapshot_file.with_name("composition.yaml")
    path.write_text(yamlio.dump([composition]))
    run = function_kcl("plan", path, "--snapshot", snapshot_file, "--output=json", *flags)
    assert run.returncode in (0, 1), run.stderr
    planned = json.loads(run.stdout)
    assert run.returncode == any(xr["effects"] for xr in planned["xrs"])
    return planned


def objects(xp):
    listed = (each for kind in ("XApp", "XPart", "Thing") for each in xp.list(API, kind, xp.ns))
    return {each["metadata"]["uid"]: each for each in listed}


def converge(xp):
    """Play the provider until Crossplane has nothing left to do, and return the namespace's objects by uid."""

    def state(found):
        return [(uid, _view(each), holds(each, "Ready"), deleting(each)) for uid, each in found.items()]

    def at_rest():
        before = objects(xp)
        if any(deleting(each) or _owner(each) not in (None, *before) for each in before.values()):
            return None
        at_once(xp.provide, [each for each in before.values() if each["kind"] == "Thing" and not holds(each, "Ready")])
        for kind in ("XPart", "XApp"):  # In turn: settling edits a part, which makes its parent unready for a moment.
            at_once(xp.settle, [each for each in before.values() if each["kind"] == kind])
        after = objects(xp)
        return state(before) == state(after) and after

    at_once(xp.settle, xp.list(API, "XApp", xp.ns))  # So that whatever an edit deletes is on its way.
    return wait(at_rest)


def rehearse(xp, composition, folder, take_snapshot=snapshot, flags=()):
    """Return the plan of an edit of a converged platform, once it has come true."""
    before = objects(xp)
    planned = plan(take_snapshot(xp, folder), composition, *flags)
    xp.publish(composition)
    assert _happened(before, converge(xp)) == _foretold(planned), json.dumps(planned)
    return planned


def _foretold(planned):
    """Return the effects by XR and key. A refusal has none, and the key "" is the XR itself."""
    effects = {}
    for xr in planned["xrs"]:
        for effect in xr["effects"]:
            changes = {change.pop("path"): change for change in map(dict, effect["changes"])}
            if effect["key"] == "" and effect["action"] == "update":
                changes = {path: change for path, change in changes.items() if path.startswith("status.out")}
            if effect["action"] != "update":
                changes = {}
            if not effect.get("refused") and (changes or effect["action"] != "update"):
                effects[xr["name"], effect["key"]] = (effect["action"], changes)
    return effects


def _happened(before, after):
    def place(obj):
        return obj["metadata"]["ownerReferences"][0]["name"], obj["metadata"]["annotations"][KEY]

    def known_as(obj):
        return place(obj)[0], program_key(place(obj)[1], obj)

    effects = {}
    created = {known_as(each): each for uid, each in after.items() if uid not in before}
    for uid, old in before.items():
        if not (new := after.get(uid)):
            effects[place(old)] = ("replace" if created.pop(known_as(old), None) else "delete", {})
            continue
        if _owner(old) and (changes := _changes(old, new, "metadata", "spec")):
            effects[place(old)] = ("update", changes)
        if _is_fatal(new) and not _is_fatal(old):
            effects[old["metadata"]["name"], ""] = ("fail", {})
        elif changes := _changes(old, new, "status"):
            effects[old["metadata"]["name"], ""] = ("update", changes)
    return effects | {place(each): ("create", {}) for each in created.values()}


def _changes(old, new, *parts):
    found = diff(*({part: _view(each)[part] for part in parts} for each in (old, new)))
    return {
        format_path(path): {side: value for side, value in (("old", a), ("new", b)) if value is not ABSENT}
        for path, a, b in found
    }


def _view(obj):
    """Return what a Composition decides of an object."""
    return {
        "metadata": {name: obj["metadata"].get(name) for name in ("labels", "annotations")},
        "spec": {name: value for name, value in obj["spec"].items() if name not in ("tick", "crossplane")},
        "status": {name: value for name, value in obj.get("status", {}).items() if name == "out"},
    }


def _owner(obj):
    return next((each["uid"] for each in obj["metadata"].get("ownerReferences", ())), None)


def _is_fatal(xr):
    return "fatal result" in condition(xr, "Synced").get("message", "")
