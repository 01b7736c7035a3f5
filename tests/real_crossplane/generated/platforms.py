"""The documents of a small platform, as a team would keep them in git. A seed chooses its shape.

A step's `source` is the list of its program's items, so that an edit can reach any field of them. In an item, text that
starts with `=` is a KCL expression, and the key `if` holds a condition. `as_applied` writes the program.
"""

import copy
import json

from tests.real_crossplane.generated import providers
from tests.real_crossplane.generated.providers import EXTERNAL_NAME, FLAG, NUMBER, TEXT, fields, list_of
from tests.real_crossplane.harness import kinds

KEY = "krm.kcl.dev/composition-resource-name"
XRD = "CompositeResourceDefinition"
_PRELUDE = 'oxr = option("params").oxr\nocds = option("params").ocds\n'


def documents(rng, name, function):
    """`name` is the platform's namespace, and is in its API group and in the name of all that has no namespace."""
    scope = rng.choice(["Namespaced", "Namespaced", "Cluster", "LegacyCluster", "LegacyCluster"])
    shape = _Shape(rng, name, function, scope)
    is_nested, has_claims = rng.random() < 0.6, scope == "LegacyCluster" and rng.random() < 0.6
    spec = fields(
        "region",
        region=TEXT,
        size=NUMBER | {"default": 10, "minimum": 1},
        tier=TEXT | {"enum": ["small", "large"], "default": "small"},
        network=fields(enabled=FLAG | {"default": True}, zones=list_of(TEXT)) | {"default": {}},
        tags={"type": "object", "additionalProperties": TEXT},
    )
    items = [shape.database("db"), shape.network("net"), shape.settings(), shape.status()]
    found = [
        shape.xrd("XApp", spec, claim="App" if has_claims else None),
        shape.composition("XApp", "main", [*items, *([shape.part()] if is_nested else [])], channel="stable"),
        shape.composition("XApp", "lean", [shape.database("db"), shape.status()], channel="lean"),
    ]
    if is_nested:
        found += [
            shape.xrd("XPart", fields(region=TEXT, size=NUMBER | {"default": 2}, tier=TEXT)),
            shape.composition("XPart", "part", [shape.database("store"), shape.status()], channel="stable"),
        ]
    large = {"region": "eu", "size": 20, "tier": "large", "network": {"zones": ["a", "b"]}, "tags": {"cost": "low"}}
    kind = "App" if has_claims else "XApp"
    return copy.deepcopy([*found, shape.xr(kind, "one", large), shape.xr(kind, "two", {"region": "us"})])


class _Shape:
    def __init__(self, rng, name, function, scope):
        self.rng, self.name, self.function, self.scope = rng, name, function, scope
        self.api = f"{name}.example.org/v1"

    def xrd(self, kind, spec, claim=None):
        status = fields(id=TEXT, size=NUMBER)
        xrd = kinds.xrd(kind, self.scope, group=self.api.partition("/")[0], spec=spec, status=status, claim=claim)
        if self.rng.random() < 0.3:
            versions = xrd["spec"]["versions"]
            versions.append(json.loads(json.dumps(versions[0])) | {"name": "v1beta1", "referenceable": False})
        if kind == "XApp":  # Without it, Crossplane would choose at random for an XR that names none.
            xrd["spec"]["defaultCompositionRef"] = {"name": f"{self.name}-main"}
        return xrd

    def composition(self, kind, name, items, **labels):
        def step(step_name, source, **spec):
            kcl = {
                "apiVersion": "krm.kcl.dev/v1alpha1",
                "kind": "KCLInput",
                "spec": {"source": source, "ttl": "1h", **spec},
            }
            return {"step": step_name, "functionRef": {"name": self.function}, "input": kcl}

        cut = self.rng.choice([0, 0, 1])
        steps = [*([step("first", items[:cut])] if cut else []), step("compose", items[cut:], autoReady=True)]
        return {
            "apiVersion": "apiextensions.crossplane.io/v1",
            "kind": "Composition",
            "metadata": {"name": f"{self.name}-{name}", "labels": labels},
            "spec": {"compositeTypeRef": {"apiVersion": self.api, "kind": kind}, "mode": "Pipeline", "pipeline": steps},
        }

    def xr(self, kind, name, spec):
        main = {"compositionRef": {"name": f"{self.name}-main"}}
        stable = {"matchLabels": {"channel": "stable"}}
        choices = [{}, main, {"compositionSelector": stable}, main | {"compositionRevisionSelector": stable}]
        chosen = self.rng.choice([*choices, *([main | {"compositionUpdatePolicy": "Manual"}] if name == "two" else [])])
        namespace = {"namespace": self.name} if self.scope == "Namespaced" or kind == "App" else {}
        metadata = {"name": f"{self.name}-{name}", "labels": {"team": name}, **namespace}
        machinery = chosen if self.scope == "LegacyCluster" or not chosen else {"crossplane": chosen}
        return {"apiVersion": self.api, "kind": kind, "metadata": metadata, "spec": spec | copy.deepcopy(machinery)}

    def database(self, key):
        parameters = {"region": "=oxr.spec.region", "size": "=oxr.spec.size", "tags": {"tier": "=oxr.spec.tier"}}
        parameters |= self._some(engine="postgres", backup={"days": 7}, version="15", note="none")
        annotations = self._some(
            **{EXTERNAL_NAME: "=oxr.spec.region", "krm.kcl.dev/replace-on": "spec.forProvider.region"}
        )
        return self._managed("Database", key, parameters, annotations)

    def network(self, key):
        parameters = {"region": "eu", "rules": [{"name": "web", "port": 80}, {"name": "admin", "port": 22}]}
        parameters |= self._some(
            zones="=oxr.spec.network?.zones or []",
            databaseId='=ocds?.db?.Resource?.status?.atProvider?.id or "pending"',
            selector={"team": "=oxr.metadata.labels?.team"},
            tags="=oxr.spec.tags or Undefined",
        )
        network = self._managed("Network", key, parameters, self._some(**{"krm.kcl.dev/depends-on": "db"}))
        return network | {"if": self.rng.choice(["=oxr.spec.network?.enabled", '=oxr.spec.tier == "large"'])}

    def settings(self):
        metadata = {"namespace": self.name, "annotations": {KEY: "settings", "krm.kcl.dev/ready": "True"}}
        item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"size": "=str(oxr.spec.size)"}}
        return item | self._some(**{"if": '=oxr.metadata.labels?.team == "one"'})

    def part(self):
        spec = {"region": "=oxr.spec.region", **self._some(size=5, tier="=oxr.spec.tier")}
        return {"apiVersion": self.api, "kind": "XPart", "metadata": {"annotations": {KEY: "part"}}, "spec": spec}

    def status(self):
        found = '=ocds?.db?.Resource?.status?.atProvider?.id or "pending"'
        return {"apiVersion": "=oxr.apiVersion", "kind": "=oxr.kind", "status": {"id": found, "size": "=oxr.spec.size"}}

    def _managed(self, kind, key, parameters, annotations):
        named = {"name": f'=oxr.metadata.name + "-{key}"'}
        metadata = {"annotations": {KEY: key, **annotations}, **self._some(labels={"part": key}, **named)}
        return {
            "apiVersion": providers.API,
            "kind": kind if self.scope == "Namespaced" else f"Cluster{kind}",
            "metadata": metadata,
            "spec": {"forProvider": parameters, **self._some(deletionPolicy="Orphan")},
        }

    def _some(self, **entries):
        return {key: value for key, value in entries.items() if self.rng.random() < 0.4}


def as_applied(value, platform):
    """Return a document with KCL in place of each list of items."""
    if isinstance(value, list):
        return [as_applied(each, platform) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _program(each, platform) if key == "source" and isinstance(each, list) else as_applied(each, platform)
        for key, each in value.items()
    }


def _program(items, platform):
    lines = []
    for item in copy.deepcopy(items):
        condition = f"if {_kcl(item.pop('if'))}: " if isinstance(item, dict) and "if" in item else ""
        metadata = item.get("metadata") if isinstance(item, dict) else None
        name = metadata.get("name") if isinstance(metadata, dict) else None
        if isinstance(name, str) and name and not name.startswith(("=oxr.metadata.name", platform)):
            # Platforms share the control plane, and must not meet in one object.
            metadata["name"] = f'="{platform}-" + str({_kcl(name)})'
        lines.append(f"    {condition}{_kcl(item)}\n")
    return f"{_PRELUDE}items = [\n{''.join(lines)}]\n"


def _kcl(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {_kcl(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_kcl, value))}]"
    if isinstance(value, str):
        return f"({value[1:]})" if value.startswith("=") else json.dumps(value)
    return str(value)
