"""Random edits of any field of a document. Nothing here knows what a field means, or what `plan` models.

New fields and values come from the schemas that the API server has for the document's kind, and from the same place in
other documents.
"""

import copy
from collections import defaultdict

# Another name would be another document.
_IDENTITY = {("apiVersion",), ("kind",), ("metadata",), ("metadata", "name"), ("metadata", "namespace")}
_NEVER_ADDED = ("apiVersion", "kind", "metadata", "status", "conversion")  # The last would call a webhook.
_ODD_VALUES = (None, {}, [], "", 0, True, "text")


def nodes(value, path=()):
    """Yield every value with its path."""
    yield path, value
    entries = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in entries:
        yield from nodes(inner, (*path, key))


def _role(path, value=None):
    """Return what places have in common whose values can stand for each other."""
    words = [key for key in path if isinstance(key, str)]
    if "openAPIV3Schema" in words and isinstance(value, dict) and isinstance(value.get("type"), str):
        return "schema", value["type"]
    last = words[-2:] if words[-1:] in (["name"], ["kind"]) and "source" not in words[-2:] else words[-1:]
    return "source" in words, bool(path) and isinstance(path[-1], int), *last


class Editor:
    def __init__(self, rng, examples, schema_of):
        """`schema_of` gives the OpenAPI schema of an object's kind, or None."""
        self.rng, self.schema_of = rng, schema_of
        self.values = defaultdict(list)
        for example in examples:
            self.learn(example)

    def learn(self, example):
        for path, value in nodes(example):
            if path not in _IDENTITY and value not in (known := self.values[_role(path, value)]):
                known.append(value)

    def edit(self, document, within=lambda path: True):
        """Return a copy with one mutation, and a line that says which."""
        weights = {self._remove: 4, self._swap: 5, self._nudge: 4, self._add: 4, self._borrow: 6}
        weights |= {self._rename: 1, self._repeat: 1, self._spoil: 2}
        while True:
            edited = copy.deepcopy(document)
            (mutation,) = self.rng.choices(list(weights), list(weights.values()))
            places = [each for each in nodes(edited) if each[0] and within(each[0])]
            for path, value in self.rng.sample(places, min(len(places), 20)):
                if path in _IDENTITY and mutation != self._borrow:
                    continue
                mutation(edited, path, value)
                if edited != document:
                    return copy.deepcopy(edited), f"{mutation.__name__[1:]} {'.'.join(map(str, path))}"

    def _remove(self, document, path, _):
        del _parent(document, path)[path[-1]]

    def _spoil(self, document, path, _):
        _parent(document, path)[path[-1]] = self.rng.choice(_ODD_VALUES)

    def _swap(self, document, path, value):
        schema = self._schema(document, path)
        others = [*self._like(path, value), *schema.get("enum", ())]
        _parent(document, path)[path[-1]] = self.rng.choice(others or [value])

    def _nudge(self, document, path, value):
        if isinstance(value, bool):
            value = not value
        elif isinstance(value, int):
            value = self.rng.choice([value + 1, value * 20, -value])
        elif isinstance(value, str) and not value.startswith("="):
            value = self.rng.choice([f"{value}2", f"{value}2", value.capitalize()])
        elif isinstance(value, list):
            value = value[::-1]
        _parent(document, path)[path[-1]] = value

    def _rename(self, document, path, _):
        if isinstance(path[-1], str):
            parent = _parent(document, path)
            parent[f"{path[-1]}2"] = parent.pop(path[-1])

    def _repeat(self, document, path, value):
        """Add a list's entry again, with one difference."""
        if isinstance(path[-1], int):
            _parent(document, path).append(self.edit({"entry": value})[0].get("entry", value))

    def _borrow(self, _, path, value):
        others = [each for each in self._like(path, value) if type(each) is type(value) and each]
        if others and isinstance(value, dict):
            key, inner = self.rng.choice(list(self.rng.choice(others).items()))
            value.setdefault(key, inner)
        elif others and isinstance(value, list):
            value.append(self.rng.choice(self.rng.choice(others)))

    def _add(self, document, path, value):
        properties = self._schema(document, path).get("properties", {})
        if isinstance(value, dict) and (absent := sorted(properties.keys() - value.keys() - {*_NEVER_ADDED})):
            key = self.rng.choice(absent)
            value[key] = self._made(properties[key], (*path, key))

    def _like(self, path, value):
        """Every kind has a spec, and those of one kind share a field."""
        others = self.values[_role(path, value)]
        if path[-1] != "spec" or not isinstance(value, dict):
            return others
        return [each for each in others if isinstance(each, dict) and each.keys() & value.keys()]

    def _made(self, schema, path):
        """Return a value that has a schema's shape."""
        known = self.values[_role(path)]
        if "enum" in schema or (known and self.rng.random() < 0.7):
            return self.rng.choice(schema.get("enum") or known)
        if properties := schema.get("properties"):
            keys = dict.fromkeys([*schema.get("required", ()), self.rng.choice(sorted(properties))])
            return {key: self._made(properties[key], (*path, key)) for key in keys}
        if schema.get("type") == "array":
            return [self._made(schema.get("items", {}), (*path, 0))]
        plain = {"object": {"added": "text"}, "integer": self.rng.randint(0, 30), "boolean": self.rng.random() < 0.5}
        return plain.get(schema.get("type"), "text")

    def _schema(self, value, path):
        """An item of a program has the schema of its own kind."""
        schema = self.schema_of(value) or {}
        for key in path:
            value = value[key]
            schema = schema.get("items", {}) if isinstance(key, int) else schema.get("properties", {}).get(key, {})
            if isinstance(key, int) and isinstance(value, dict):
                schema = self.schema_of(value) or schema
        return schema


def _parent(value, path):
    for key in path[:-1]:
        value = value[key]
    return value
