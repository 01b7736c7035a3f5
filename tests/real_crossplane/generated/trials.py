"""Takes platforms through their edits side by side, so that one snapshot and one plan serve them all."""

import json
import shutil
from dataclasses import dataclass, field

from function.common import yamlio
from tests.real_crossplane.generated import outcomes, platforms, providers
from tests.real_crossplane.generated.live import Platform
from tests.real_crossplane.generated.platforms import XRD
from tests.real_crossplane.generated.settling import DOCUMENT, Settler, xr_name
from tests.real_crossplane.harness.api import at_once
from tests.real_crossplane.harness.rehearsal import function_kcl

_MOST_FAILING_EDITS = 3


@dataclass
class Trial:
    """One edit."""

    seed: int
    number: int
    description: str
    verdict: str = ""
    details: list = field(default_factory=list)
    happened: dict = field(default_factory=dict)


def run(plane, function, seeds, edits, folder):
    """Yield the trials of these seeds' platforms. Each that is not `agreed` leaves its files in `folder`."""
    plane.define(*providers.DEFINITIONS)
    settler = Settler(plane)
    active = [Platform(plane.api, seed, function) for seed in seeds]
    failing = dict.fromkeys(active, 0)
    try:
        _create(active, settler)
        for number in range(edits):
            yield from _edit_each(active, number, plane, settler, folder)
            for platform in list(active):
                failing[platform] = failing[platform] + 1 if platform.troubles else 0
                if platform.is_stuck or failing[platform] >= _MOST_FAILING_EDITS:  # Its edits would show nothing.
                    active.remove(platform)
                    settler.forget(platform)
                    platform.remove()
            if not active or number == edits - 1:
                break
            _let_others_write(active, settler)
    finally:
        at_once(Platform.remove, active)


def _create(active, settler):
    def apply(platform, documents):
        for document in documents:
            assert not (refusal := platform.apply(document)), refusal

    for platform in active:
        platform.api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": platform.name}})
        apply(platform, [*platform.of_kind(XRD), *platform.of_kind("Composition")])
    settler.settle(active, providers.make_ready)
    for platform in active:
        apply(platform, [each for each in platform.documents.values() if each["apiVersion"].startswith(platform.group)])
    settler.settle(active, providers.late_initialise)
    assert not (troubles := [each.troubles for each in active if each.troubles]), troubles


def _let_others_write(active, settler):
    written = [each for each in active if each.kubectl_edit() or any(map(providers.is_new, each.objects.values()))]
    settler.settle(written, providers.late_initialise)
    for platform in active:
        if not platform.troubles:
            platform.healthy = dict(platform.documents)


def _edit_each(active, number, plane, settler, folder):
    scratch = folder / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    edits = {each: each.next_edit() for each in active}
    files = {each: scratch / f"{each.name}.yaml" for each in active}
    for platform, edit in edits.items():
        files[platform].write_text(yamlio.dump([platforms.as_applied(edit.document, platform.name)]))
    snapshot = scratch / "snapshot.yaml"
    kinds = (f"--kind={xrd['metadata']['name']}" for each in active for xrd in each.of_kind(XRD) if xrd.get("spec"))
    taken = function_kcl("snapshot", "-o", snapshot, "--kubeconfig", plane.kubeconfig, *kinds)
    assert taken.returncode == 0, taken.stderr
    plans = _plans(files, snapshot)

    before = {each: (each.objects, each.troubles) for each in active}
    edited_xrds = [each for each in active if edits[each].document["kind"] == XRD]
    invalid = {each: _invalid(each) for each in edited_xrds}
    for platform in edited_xrds:
        settler.activity.read_log()
        settler.activity.errors.pop(edits[platform].document["metadata"]["name"], None)
    refusals = dict(zip(active, at_once(lambda each: each.apply(edits[each].document), active), strict=True))
    settler.settle([each for each in active if not refusals[each]], providers.make_ready)

    trials = []
    for platform in active:
        (objects, troubles), plan = before[platform], plans[platform]
        troubles, now = (_of_edit(each, edits[platform], platform) for each in (troubles, platform.troubles))
        if refusals[platform]:
            troubles.pop(DOCUMENT, None)
            now[DOCUMENT] = refusals[platform]
        elif platform in invalid:
            now, troubles = _invalid(platform) | now, invalid[platform] | troubles
        real = outcomes.happened(objects, platform.objects, now)
        trial = Trial(platform.seed, number, edits[platform].description, *_verdict(real, plan, objects, troubles))
        trial.happened = real.as_json() | {"news": outcomes.news(real, troubles)}
        if trial.verdict != "agreed":
            kept = folder / f"{trial.verdict.replace(' ', '-')}-{platform.seed}-{number}"
            kept.mkdir(exist_ok=True)
            shutil.copy(snapshot, kept)
            shutil.copy(files[platform], kept / "edit.yaml")
            report = vars(trial) | {"troubledBefore": troubles, "plan": plan}
            (kept / "report.json").write_text(json.dumps(report, indent=1))
            (kept / "after.json").write_text(json.dumps(list(platform.objects.values()), indent=1))
        trials.append(trial)
    return trials


def _of_edit(troubles, edit, platform):
    """An XRD whose CRD is refused counts as a refused document, and only where it is the edited one."""
    found = {name: why for name, why in troubles.items() if not name.endswith(platform.group)}
    name = edit.document["metadata"]["name"]
    return found | ({DOCUMENT: troubles[name]} if edit.document["kind"] == XRD and name in troubles else {})


def _verdict(real, plan, objects, troubles):
    if isinstance(plan, str):
        return ("agreed", []) if DOCUMENT in real.troubled and DOCUMENT not in troubles else ("error", [plan])
    if unknown := [effect["notes"] for entry in plan for effect in entry["effects"] if effect["action"] == "unknown"]:
        return "unknown", unknown[0]
    return outcomes.judge(real, outcomes.foretold(plan, objects), troubles)


def _plans(files, snapshot):
    """Return each platform's entries of the plan, or the error that its edit causes."""
    if not files:
        return {}
    done = function_kcl("plan", *files.values(), "--snapshot", snapshot, "--output=json")
    assert "Traceback" not in done.stderr, done.stderr
    if done.returncode in (0, 1):
        plan = json.loads(done.stdout)
        entries = [*plan["xrs"], *plan.get("documents", ())]
        return {each: [it for it in entries if each.name in it["apiVersion"] + it["name"]] for each in files}
    if len(files) == 1:
        return dict.fromkeys(files, done.stderr.strip())
    if len(named := [each for each in files if each.name in done.stderr]) == 1:
        return {named[0]: done.stderr.strip()} | _plans(
            {each: files[each] for each in files if each != named[0]}, snapshot
        )
    halves = (dict(list(files.items())[side::2]) for side in (0, 1))
    return {each: plan for half in halves for each, plan in _plans(half, snapshot).items()}


def _invalid(platform):
    """Return why the API server would not take a live XR as a new one. It lets an unchanged field break a new rule."""
    found = {}
    for obj in filter(platform.is_xr, platform.objects.values()):
        metadata = {key: obj["metadata"][key] for key in ("namespace", "labels") if key in obj["metadata"]}
        copy = {key: obj[key] for key in ("apiVersion", "kind", "spec") if key in obj}
        copy["metadata"] = metadata | {"name": "copy"}
        reply = platform.api.http.post(platform.path(copy).removesuffix("/copy"), json=copy, params={"dryRun": "All"})
        if not reply.is_success:
            found[xr_name(obj)] = reply.json().get("message") if reply.status_code != 404 else "not served"
    return found
