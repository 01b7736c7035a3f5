"""A Composition's program as data, and random edits of it."""

import json
from dataclasses import dataclass, field, replace

TIERS = ("free", "team", "gold")


@dataclass(frozen=True)
class Item:
    kind: str = "Thing"
    spec: dict = field(default_factory=dict)
    """KCL expressions by field."""
    annotations: dict = field(default_factory=dict)
    name: str = ""
    """A fixed name, after the XR's."""
    tiers: tuple = TIERS
    """The XRs that have it."""

    def kcl(self, key):
        spec = ", ".join(f"{name} = {value}" for name, value in self.spec.items())
        metadata = f'{{name = oxr.metadata.name + "-{self.name}"}}' if self.name else "{}"
        item = f'thing("{key}", {{{spec}}}, {json.dumps(self.annotations)}, "{self.kind}", {metadata})'
        return f"    if oxr.spec.tier in {json.dumps(self.tiers)}: {item}"


class Program:
    def __init__(self, rng, parts):
        """`parts` names the Composition of nested XRs."""
        self.rng, self.parts, self.count = rng, parts, 0
        self.items, self.refused_tier, self.status = {}, "", 0
        for _ in range(4):
            self.add()

    def source(self):
        return "\n".join(
            [
                f'assert oxr.spec.tier != "{self.refused_tier}", "no such tier"',
                "items = [",
                *(item.kcl(key) for key, item in self.items.items()),
                f"    {{**params.dxr, status.out.number = {self.status}}}",
                "]",
            ]
        )

    def edit(self):
        """Make a few edits, and return their names."""
        self.refused_tier = ""
        edits = [self.add, self.drop, self.rename, self.move, self.set_field, self.set_field, self.unset_field]
        edits += [self.rezone, self.rezone, self.restrict, self.fail, self.report]
        chosen = self.rng.choices(edits, k=self.rng.randint(1, 3))
        for each in chosen:
            each()
        return [each.__name__ for each in chosen]

    def add(self):
        key, roll = self._new_key(), self.rng.random()
        item = Item(spec={"size": self._value(), "zone": '"a"'}, name=key if self.rng.random() < 0.3 else "")
        if roll < 0.2:
            item = Item("XPart", {"size": self._value(), "crossplane.compositionRef.name": f'"{self.parts}"'})
        elif roll < 0.6:
            item.annotations["replace-on"] = "spec.zone"
        everywhere = [key for key, each in self.items.items() if each.tiers == TIERS]
        if everywhere and self.rng.random() < 0.3:
            item.annotations["depends-on"] = self.rng.choice(everywhere)
        self.items[key] = item

    def drop(self):
        if len(self.items) > 2:
            del self.items[key := self._any()]
            self._repoint(key, None)

    def rename(self):
        key = self._rekey()[1]
        self.items[key].annotations.pop("moved-from", None)
        if self.items[key].name:
            self.items[key] = replace(self.items[key], name=key)

    def move(self):
        old, new = self._rekey()
        annotations = self.items[new].annotations
        annotations["moved-from"] = ",".join(filter(None, [annotations.get("moved-from"), old]))

    def set_field(self):
        self.items[self._any()].spec[self.rng.choice(["size", "tags.team", "tags.cost", "rules"])] = self._value()

    def unset_field(self):
        spec = self.items[self._any()].spec
        spec.pop(self.rng.choice([name for name in spec if name[0] in "rt"] or [""]), None)

    def rezone(self):
        spec = self.items[self._any()].spec
        if "zone" in spec:
            spec["zone"] = '"b"' if spec["zone"] == '"a"' else '"a"'

    def restrict(self):
        key = self._any()
        self.items[key] = replace(self.items[key], tiers=tuple(self.rng.sample(TIERS, 2)))
        self._repoint(key, None)

    def fail(self):
        self.refused_tier = self.rng.choice(TIERS)

    def report(self):
        self.status += 1

    def _any(self):
        return self.rng.choice(list(self.items))

    def _new_key(self):
        self.count += 1
        return f"r{self.count}"

    def _rekey(self):
        old, new = self._any(), self._new_key()
        self.items[new] = self.items.pop(old)
        self._repoint(old, new)
        return old, new

    def _repoint(self, old, new):
        for item in self.items.values():
            if item.annotations.get("depends-on") == old:
                item.annotations["depends-on"] = new

    def _value(self):
        number = self.rng.randrange(100)
        return self.rng.choice([f"{number}", f'"${{oxr.spec.tier}}-{number}"', f"[{number}, 0.5]"])
