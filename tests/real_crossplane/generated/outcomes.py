"""What an edit did and what its plan said, in the same terms, and how the two differ."""

import re
from collections import Counter
from dataclasses import dataclass, field

from function.compose.aliases import program_key
from function.objects.diff import diff
from function.objects.fieldpath import format_path
from tests.real_crossplane.generated import providers
from tests.real_crossplane.generated.settling import DOCUMENT, view, xr_name
from tests.real_crossplane.harness.tenant import KEY, machinery

NEW = "<new>"
# Crossplane's own bookkeeping, and what a provider reports.
_UNPLANNED = re.compile(
    r"apiVersion|status\.(conditions|atProvider|crossplane|claimConditionTypes|connectionDetails)"
    r"|spec\.(crossplane|composition|resourceRef|claimRef|writeConnectionSecretToRef)"
)


@dataclass
class Outcome:
    lost: set = field(default_factory=set)
    """Resources that are deleted, replaced or left behind, as "Kind name"."""
    troubled: dict = field(default_factory=dict)
    """Why an XR fails or is refused, by its name; or why the edited document is."""
    created: Counter = field(default_factory=Counter)
    """By kind."""
    changed: dict = field(default_factory=dict)
    """The paths of the changed fields of each composed resource."""

    def as_json(self):
        changed = {name: sorted(paths) for name, paths in self.changed.items()}
        return {"lost": sorted(self.lost), "troubled": self.troubled, "created": self.created, "changed": changed}


def happened(before, after, troubles):
    """`before` and `after` hold a platform's objects by uid."""
    names = {xr_name(obj) for obj in before.values()} | {DOCUMENT}
    outcome = Outcome(troubled={name if name in names else NEW: why for name, why in troubles.items()})
    was_held, is_held = _held(before), _held(after)
    for uid, old in before.items():
        new = after.get(uid)
        if _label(old) not in was_held:
            continue
        if not new or _label(new) not in is_held or _is_other_resource(old, new):
            outcome.lost.add(_label(old))
        elif paths := _planned(
            format_path(path) for path, _, _ in diff(*(view(each) | {"status": {}} for each in (old, new)))
        ):
            outcome.changed[_label(old)] = paths
    outcome.created.update(obj["kind"] for uid, obj in after.items() if uid not in before and _label(obj) in is_held)
    return outcome


def foretold(entries, before):
    """`entries` are a plan's for the platform's XRs and for its edited document."""
    outcome, names = Outcome(), {xr_name(obj) for obj in before.values()}
    for entry in entries:
        subject = DOCUMENT if "composition" not in entry else entry["name"] if entry["name"] in names else NEW
        for effect in entry["effects"]:
            if effect.get("refused") or effect["action"] == "fail":
                outcome.troubled[subject] = "; ".join(effect["notes"])
            elif not effect["key"]:
                continue
            elif effect["action"] in ("delete", "replace"):
                outcome.lost.add(_meant(entry, effect, before))
            elif effect["action"] == "create":
                outcome.created[effect["kind"]] += 1
            elif paths := _planned(change["path"] for change in effect["changes"]):
                outcome.changed[_meant(entry, effect, before)] = paths
    return outcome


def news(real, troubled_before):
    """Name what an edit did."""
    newly = _newly_troubled(real, troubled_before)
    found = {"document refused": DOCUMENT in newly, "XR refused or jammed": newly - {DOCUMENT}}
    found |= {"deleted or replaced": real.lost, "created": real.created, "changed": real.changed}
    return [name for name, did in found.items() if did]


def judge(real, planned, troubled_before):
    """Return the worst way in which a plan is wrong, and how, or `agreed`."""
    newly = _newly_troubled(real, troubled_before)
    # Whether a document is at fault or the XRs that it reaches is a matter of wording.
    is_covered = DOCUMENT in planned.troubled or (DOCUMENT in newly and planned.troubled)
    if missed := sorted(real.lost - planned.lost) + sorted(() if is_covered else newly - planned.troubled.keys()):
        return "missed", missed
    is_borne_out = DOCUMENT in real.troubled or (DOCUMENT in planned.troubled and real.troubled)
    alarms = sorted(planned.lost - real.lost) + sorted(() if is_borne_out else planned.troubled.keys() - real.troubled)
    if alarms:
        return "false alarm", alarms
    if any("Unsynced" not in why for name, why in real.troubled.items() if name != DOCUMENT):
        return "agreed", []  # Crossplane applies resources in a random order, and stops at such an error.
    # A plan counts a replacement's new resource with the old one, and may not know the kind of one that is held back.
    wrong = [f"created {kind}" for kind in planned.created - real.created if kind]
    if not 0 <= real.created.total() - planned.created.total() <= len(real.lost):
        wrong.append("the number created")
    for name in sorted(real.changed.keys() | planned.changed.keys()):
        ours, theirs = real.changed.get(name, set()), planned.changed.get(name, set())
        wrong += [f"{name}: {path}" for path in sorted(_uncovered(ours, theirs) | _uncovered(theirs, ours))]
    return ("other difference", wrong) if wrong else ("agreed", [])


def _newly_troubled(real, before):
    return {name for name, why in real.troubled.items() if _is_worse(why, before.get(name))}


def _is_worse(why, before):
    """Of an XR that failed before, only a further refused resource is news."""
    now, then = (set(re.findall(r"[\w-]+", text or "")) for text in (why, before))
    return before is None or ("Unsynced" in now & then and not now <= then | {"and"})


def _uncovered(paths, others):
    return {path for path in paths if not any(path.startswith(other) or other.startswith(path) for other in others)}


def _planned(paths):
    return {path for path in paths if not _UNPLANNED.match(path)}


def _label(obj):
    return f"{obj['kind']} {obj['metadata']['name']}"


def _held(objects):
    """Return the resources that some XR refers to."""
    refs = (ref for obj in objects.values() if obj.get("spec") for ref in machinery(obj).get("resourceRefs") or ())
    return {f"{ref['kind']} {ref.get('name')}" for ref in refs}


def _is_other_resource(old, new):
    return providers.is_managed(old) and providers.identity(old) != providers.identity(new)


def _meant(entry, effect, before):
    """A replacement may carry the new resource's kind and name, so then its key tells."""
    named = f"{effect['kind']} {effect['name']}"
    if named in map(_label, before.values()):
        return named
    for obj in before.values():
        owners = [owner["name"] for owner in obj["metadata"].get("ownerReferences", ())]
        key = obj["metadata"].get("annotations", {}).get(KEY, "")
        if entry["name"] in owners and effect["key"] in (key, program_key(key, obj)):
            return _label(obj)
    return named
