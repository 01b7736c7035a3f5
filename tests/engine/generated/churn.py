"""Compositions that copy the XR and compose in earnest, under the churn of a real cluster.

They go for what may be left out of a cached result's key, and for the reuse of a whole response.
"""

from tests.engine.generated import draft
from tests.engine.generated.draft import MARK, Draft

_KEYS = ("a", "b", "c")
_HEAD = """\
import base64
import json
import manifests
import yaml
_p = option("params")
schema Meta:
    name?: str
    resourceVersion?: str
    managedFields?: [any]
    [str]: any
schema Loose:
    metadata?: Meta
    [str]: any
schema Picky:
    metadata?: any
    [str]: any
    check:
        metadata?.resourceVersion != "3", "the third"
schema Derived:
    metadata?: any
    status?: any
    seen?: any = metadata?.resourceVersion
    [str]: any
_same = lambda it { it }
"""
_COPIES = (
    "{**@}",
    "{**@}",
    "@",
    "(@ | {status.made = 1})",
    "{**@, status.made = _p.oxr.spec?.size}",
    "{**@, metadata.labels: {made = 'yes'}}",
    "{**@, metadata = {name = 'fixed'}}",
    "{**@, metadata: {resourceVersion: '2'}}",
    "{metadata.resourceVersion = '2', **@}",
    "({metadata: {resourceVersion: '2'}} | @)",
    "{k: v for k, v in @ if k != 'status'}",
    "{k: v for k, v in @ if v}",
    "Loose {**@}",
    "Picky {**@}",
    "Derived {**@}",
    "_same(@)",
    "[@][0]",
    "{it = @}.it",
    "(@ if _p.oxr.spec?.size else _p.dxr)",
    "json.decode(json.encode(@))",
)
_LOOKS = (
    "@.metadata?.name",
    "@.metadata?.name",
    "@.spec",
    "@.spec?.size",
    "@.status?.conditions",
    "@.metadata?.generation",
    "@.metadata?.resourceVersion",
    "@.metadata?['resource' + 'Version']",
    "[f?.time for f in @.metadata?.managedFields or []]",
    "@.metadata",
    "@",
    "[v for _, v in @.metadata or {}]",
    "len(str(@))",
    "base64.encode(yaml.encode(@))",
    '"${@.metadata}"',
    "@ == _p.dxr",
    "@.metadata?.resourceVersion == '2'",
    "{_kept = @.spec?.size, seen = 1}",
    "{'_' + 'made': 1}",
    *["{'_helpers.tpl': 1}"] * 2,
)
_NOTES = (
    '"krm.kcl.dev/depends-on" = "OTHER"',
    '"krm.kcl.dev/keep" = "spec.size"',
    '"krm.kcl.dev/replace-on" = "spec.size"',
    '"krm.kcl.dev/moved-from" = "c"',
    '"krm.kcl.dev/ready" = "True"',
    '"krm.kcl.dev/ready-when" = "status.id"',
)


def program(rng):
    lines, names = [], [rng.choice(["_p.oxr", "_p.oxr", 'option("params").oxr', "_p.dxr"])]

    def copy():
        value = rng.choice([*names, names[-1]] * 3 + ["(_p.ocds?.a?.Resource or _p.oxr)"])
        return rng.choice(_COPIES).replace("@", value)

    def look():
        return rng.choice(_LOOKS[: rng.choice([6, 6, None])]).replace("@", f"({rng.choice(names)})")

    for index in range(rng.randrange(3)):
        lines.append(f"_x{index} = {copy()}")
        names.append(f"_x{index}")
        if rng.random() < 0.2:
            lines.append(rng.choice([f"_x{index}.status = {{made = {look()}}}", f"print({look()})"]))
    items = [draft.resource([look(), MARK])]
    for key, other in (("a", "out"), ("b", "a"))[: rng.randrange(3)]:
        notes = ", ".join(rng.sample(_NOTES, rng.randrange(3))).replace("OTHER", other)
        metadata = f'metadata = {{name = "{key}", annotations = {{{notes}}}}}'
        items.append(f'{{apiVersion = "x/v1", kind = "K", {metadata}, spec.size = _p.oxr.spec?.size}}')
    items += [copy()] * (rng.random() < 0.8)
    spec = {"config": draft.flags(rng), "autoReady": rng.random() < 0.4, "protect": ["b"] * (rng.random() < 0.1)}
    spec["target"] = rng.choice(["Default"] * 6 + ["Resources", "XR"])
    return Draft("\n".join([_HEAD, *lines, draft.ending(rng, items), ""]), lambda: _state(rng), spec=spec)


def _state(rng):
    def lived(name):
        moment = f"2030-01-0{rng.randint(1, 3)}T00:00:00Z"
        fields = [{"manager": "crossplane", "time": moment, "fieldsV1": {"f:spec": {}}}] * rng.randrange(3)
        metadata = {"name": name, "generation": rng.randint(1, 2), "resourceVersion": "1", "managedFields": fields}
        ready = {"type": "Ready", "status": rng.choice(["True", "False"]), "lastTransitionTime": moment}
        status = rng.choice([{}, {"conditions": [ready]}, {"conditions": [ready], "id": rng.choice("xy")}])
        spec = {"size": rng.randrange(3)} | ({"_private": 1} if rng.random() < 0.1 else {})
        return {"apiVersion": "x/v1", "kind": "K", "metadata": metadata, "spec": spec, "status": status}

    def resources(share):
        return {key: {"resource": lived(key)} for key in (*_KEYS, "out") if rng.random() < share}

    xr = lived("demo") | {"apiVersion": "example.org/v1", "kind": "XApp"}
    return {
        "observed": {"composite": {"resource": xr}, "resources": resources(0.6)},
        "desired": {"composite": {"resource": {"status": {"earlier": rng.randrange(2)}}}, "resources": resources(0.1)},
        "context": {"zone": rng.choice("ab")},
    }
