"""Random schemas, and random values for any schema: mostly what it wants, and now and then something near that."""

import random

from function.schemas.checks import patterns

FORMATS = {  # The first of each is valid.
    "date-time": [
        "2024-02-29T10:00:00Z",
        "2024-02-29t10:00:00.5+01:00",
        "2023-02-29T10:00:00Z",
        "2024-01-01T24:00:00Z",
        "2024-01-01 10:00:00Z",
        "2024-01-01T10:00:00",
    ],
    "date": ["2024-02-29", "2024-2-9", "2023-02-29", "20240101"],
    "duration": ["1h30m", "1.5s", "3 days", "-2m", "0", "5", "1y", "P1D", "1 fortnight"],
    "byte": ["aGk=", "aGk", "a-k=", "aGkh", "a===", "aG\nk="],
    "uri": [
        "https://a.example/b?c#d",
        "/path",
        "path",
        "mailto:a@b",
        "http://a b/",
        "http://a:b/",
        "http://[::1]:80",
        "http://a/%zz",
        "//a",
        "*",
        "a://u:p@h",
        "http://a#b",
        "http://a/b c",
        "http://é/",
    ],
    "email": ["a@b.example", "a@b", "A B <a@b.c>", "a.@b", "a b@c", '"a b"@c', "a@b (c)", "@b", "a@b,c@d"],
    "hostname": ["a.example", "a", "a-b", "ab-c", "a.b", "a.1b", "-a.com", "é.com", "a..com", "a_b.com", "a.com."],
    "ipv4": ["10.0.0.1", "010.0.0.1", "10.0.0.256", "::1", "::ffff:1.2.3.4", "1.2.3"],
    "ipv6": ["fd00::1", "::ffff:1.2.3.4", "1.2.3.4", "fe80::1%eth0", "1::2::3", "00001::"],
    "cidr": ["10.0.0.0/8", "10.0.0.1/08", "10.0.0.0/33", "fd00::/64", "10.0.0.0", "010.0.0.0/8"],
    "mac": ["00:11:22:33:44:55", "00-11-22-33-44-55", "0011.2233.4455", "00:11-22:33:44:55", "00:11:22:33:44"],
    "uuid": ["123e4567-e89b-12d3-a456-426614174000", "123E4567E89B12D3A456426614174000", "123e4567"],
    "uuid4": ["123e4567-e89b-42d3-a456-426614174000", "123e4567-e89b-42d3-c456-426614174000"],
    "isbn": ["0321751043", "978-0321751041", "0321751044", "080442957X"],
    "creditcard": ["4111 1111 1111 1111", "4111111111111112", "1234"],
    "ssn": ["123-45-6789", "123456789", "123 45 6789"],
    "hexcolor": ["#fff", "ffffff", "#ffff"],
    "rgbcolor": ["rgb(1, 2,255)", "rgb(1,2,256)", "rgb(01,2,3)"],
    "bsonobjectid": ["507f1f77bcf86cd799439011", "507f"],
    "unheard-of": ["a"],
}
PATTERNS = ["^[a-z]+$", "b", r"^\d+$", r"^(a|ab)*\z", r"(?i)^A", r"^\p{L}+$"]
TEXTS = [
    "a",
    "ab",
    "abc",
    "b",
    "",
    "A",
    "é",
    "12",
    "a\n",
    "a-b",
    "a.example",
    "/a",
    "10s",
    "50%",
    "10.0.0.1",
    "x" * 300,
]
NUMBERS = [0, 1, 2, 3, 10, 80, -1, 2**31, 2**53 + 1]
ANY = [None, True, 1, 1.5, "a", [], ["a"], [1], {}, {"a": "b"}, {"a": {"b": None}}, 1e30]
FIELDS = ["a", "b", "c", "namespace", "x-y", "d.e"]
RULES = {
    "string": [
        "self.size() < 3",
        "self.startsWith('a')",
        "self == oldSelf",
        "self.matches('^[a-c]*$')",
        "int(self) > 5",
    ],
    "integer": ["self >= 1", "self % 2 == 0", "self >= oldSelf", "10 / self > 2", "self < 2.5"],
    "number": ["self < 2.0", "self * 2.0 != 3.0", "type(self) == double", "self == oldSelf"],
    "boolean": ["self", "self || !oldSelf"],
    "array": ["size(self) != 2", "self == oldSelf", "size(self) >= size(oldSelf)", "self.all(x, x == self[0])"],
    "map": ["'a' in self", "self.all(k, k.size() == 1)", "self == oldSelf", "oldSelf.all(k, k in self)"],
    "object": [
        "has(self.{0})",
        "has(self.{0}) == has(oldSelf.{0})",
        "self == oldSelf",
        "self.{0} == self.{0}",
        "!has(self.{0}) || has(self.{1})",
        "self.?{0}.hasValue()",
    ],
    "either": ["type(self) == int || self.endsWith('%')", "self > 1", "self == oldSelf"],
    "date-time": ["self.getFullYear() == 2024", "self >= oldSelf"],
    "duration": ["self > duration('1m')"],
    "date": ["self.getDayOfWeek() == 4"],
    "byte": ["size(self) == 2"],
}
ESCAPED = {"x-y": "x__dash__y", "d.e": "d__dot__e"}
METADATA = [
    {"labels": {"a.example/b": "c", "d": ""}},
    {"labels": {"a": None}},
    {"labels": {}},
    {"annotations": {"A.b/C": "x y"}},
    {"labels": {"a b": "c"}},
    {"labels": {"a": "-"}},
    {"labels": {"a": "x" * 64}},
    {"labels": {"A/b": "c"}},
    {"labels": {"a": 1}},
    {"annotations": {"a/b/c": ""}},
    {"annotations": {"a": True}},
    {"annotations": {"a": "é" * 2**17}},
    {"lables": {}},
    {"finalizers": ["a b"]},
    {"finalizers": ["a.example/b"]},
    {"generateName": "a-"},
    {"generateName": "A_"},
    {"ownerReferences": [{"apiVersion": "v1", "kind": "A", "name": "a"}]},
]


class Generator(random.Random):
    slip = 0.05
    """The chance, for each value, that it is not made to fit."""

    def chance(self, probability):
        return self.random() < probability

    def some(self, probability, **keywords):
        return {key.replace("_", "-"): value for key, value in keywords.items() if self.chance(probability)}

    def schema(self, depth=0, kind=None):
        kinds = ["string", "string", "integer", "number", "boolean", "either", "open", "embedded"]
        kind = kind or self.choice(kinds + ["object", "object", "array", "array", "map"] * 2 * (depth < 2))
        schema = getattr(self, f"_{kind}")(depth) | self.some(0.15, nullable=True)
        rules = RULES.get(schema.get("format"), RULES.get(kind))
        if rules and _is_typed(schema) and self.chance(0.35):
            schema["x-kubernetes-validations"] = [self._rule(self.choice(rules), schema)]
        elif kind in ("string", "integer", "boolean", "object") and self.chance(0.3):
            schema["default"] = (
                {}
                if kind == "object"
                else self.choice([False] if kind == "boolean" else ["a"] if kind == "string" else [2])
            )
            for keyword in (
                "format",
                "pattern",
                "enum",
                "not",
                "multipleOf",
                "required",
                "oneOf",
                "anyOf",
                "minProperties",
            ):
                schema.pop(keyword, None)  # A default must be valid.
        return schema

    def _rule(self, text, schema):
        named = [key for key, child in schema.get("properties", {}).items() if "type" in child]
        if "{0}" in text and not named:
            return {"rule": "true"}
        keys = self.choices(named or [""], k=2)
        rule = {"rule": text.format(*(ESCAPED.get(key, key) for key in keys))}
        if text == "self == oldSelf" and self.chance(0.3):
            rule = {"rule": "oldSelf.hasValue() && self == oldSelf.value()", "optionalOldSelf": True}
        return rule | self.some(
            0.3, message="no", messageExpression="'not ' + 'so'", **{"fieldPath": f"['{keys[0]}']"} if named else {}
        )

    def _string(self, _):
        if self.chance(0.4):
            return {"type": "string", "format": self.choice(list(FORMATS)), "maxLength": 100}
        limits = self.some(
            0.2, minLength=1, pattern=self.choice(PATTERNS), enum=["a", "ab", "12"], **{"not": {"enum": ["b"]}}
        )
        return {"type": "string", "maxLength": self.choice([2, 100]), **limits}

    def _integer(self, _):
        limits = self.some(
            0.25, minimum=1, maximum=10, multipleOf=2, enum=[1, 2], format=self.choice(["int32", "int64"])
        )
        return {"type": "integer", **limits, **self.some(0.2, exclusiveMinimum=True, exclusiveMaximum=True)}

    def _number(self, _):
        limits = self.some(0.3, minimum=self.choice([0.5, -1]), maximum=2.5, multipleOf=self.choice([0.1, 1.5, 2]))
        return {"type": "number", **limits, **self.some(0.2, exclusiveMinimum=True, exclusiveMaximum=True)}

    def _boolean(self, _):
        return {"type": "boolean"}

    def _either(self, _):
        either = [{"type": "integer"}, {"type": "string"}]
        return {"x-kubernetes-int-or-string": True, "maxLength": 100, **self.some(0.4, anyOf=either, pattern="%$")}

    def _open(self, _):
        known = {"type": "object", **self.some(0.5, properties={"a": {"type": "object"}})} if self.chance(0.6) else {}
        return {"x-kubernetes-preserve-unknown-fields": True, **known}

    def _embedded(self, _):
        return {"type": "object", "x-kubernetes-embedded-resource": True, "x-kubernetes-preserve-unknown-fields": True}

    def _object(self, depth):
        keys = self.sample(FIELDS, self.randint(2, 4))
        either = [{"required": [key]} for key in keys[:2]]
        limits = self.some(0.08, oneOf=either, anyOf=either, minProperties=2, maxProperties=3) | self.some(
            0.3, required=keys[:1]
        )
        return {"type": "object", "properties": {key: self.schema(depth + 1) for key in keys}, **limits}

    def _map(self, depth):
        return {"type": "object", "additionalProperties": self.schema(depth + 1), "maxProperties": 2}

    def _array(self, depth):
        schema = {"type": "array", "maxItems": 3, **self.some(0.2, minItems=1)}
        list_type = self.choice(["atomic", "set", "map"])
        if list_type == "set":
            return schema | {"x-kubernetes-list-type": "set", "items": self.choice([self._string, self._integer])(0)}
        if list_type == "atomic":
            return schema | {"items": _without_old_self(self.schema(depth + 1))}
        keys = {"a": {"type": "string", "maxLength": 9}, "b": {"type": "integer", "default": 1}}
        items = {"type": "object", "required": ["a"], "properties": keys | {"c": self.schema(depth + 1)}}
        keyed = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": self.choice([["a"], ["a", "b"]])}
        return schema | keyed | {"items": items}

    def value(self, schema, depth=0):
        if self.chance(self.slip):
            return self.choice(ANY)
        if schema.get("enum") and not self.chance(self.slip):
            return self.choice(schema["enum"])
        if schema.get("x-kubernetes-embedded-resource"):
            kind = self.choice(["A", "a b", ""]) if self.chance(self.slip) else "A"
            return {"apiVersion": "v1", "kind": kind, "metadata": self.metadata(), "more": 1}
        kind = self.choice(["integer", "string"]) if schema.get("x-kubernetes-int-or-string") else schema.get("type")
        if kind == "object":
            return self._fields(schema, depth)
        if kind == "array":
            count = self.choice([0, 1, 1, 2, 2, 4 if self.chance(self.slip * 4) else 1])
            return [
                self.value(schema["items"], depth + 1)
                for _ in range(max(count, schema.get("minItems", 0) - self.chance(self.slip)))
            ]
        options = {
            "string": FORMATS.get(schema.get("format"), TEXTS),
            "integer": NUMBERS,
            "number": [*NUMBERS, 0.3, 1.5, 2.5],
            "boolean": [True, False],
        }.get(kind, ANY)
        fitting = [option for option in options if _fits(schema, option)]
        return self.choice(options if self.chance(self.slip * 4) or not fitting else fitting)

    def _fields(self, schema, depth):
        properties, required = schema.get("properties", {}), schema.get("required", ())
        wanted = min(0.7, 4 / (len(properties) or 1)) / (1 + depth // 4)
        asked = str(schema.get("x-kubernetes-validations", ""))
        keys = [
            key
            for key in properties
            if self.chance(1 - self.slip if key in required else max(wanted, 0.6 * (key in asked)))
        ]
        fields = {key: self.value(properties[key], depth + 1) for key in keys}
        if isinstance(others := schema.get("additionalProperties"), dict):
            fields |= {
                key: self.value(others, depth + 1)
                for key in self.sample(FIELDS, self.choice([0, 1, 2, 2 + self.chance(self.slip)]))
            }
        elif self.chance(self.slip) or schema.get("x-kubernetes-preserve-unknown-fields"):
            fields["unheardOf"] = self.choice(ANY)
        return fields

    def metadata(self):
        return self.choice(METADATA) if self.chance(self.slip * 3) else {}


def _fits(schema, value):
    """Only a guess, to keep most objects valid enough for their CEL rules to run."""
    if isinstance(value, str):
        is_sized = schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", 999)
        is_formatted = schema.get("format") not in FORMATS or value in FORMATS[schema["format"]][:2]
        return is_sized and is_formatted and patterns.matches(schema.get("pattern", ""), value)
    return not isinstance(value, int | float) or schema.get("minimum", -9) <= value <= schema.get("maximum", 99)


def _is_typed(schema):
    """CEL has no type for a list or a map of values that have none."""
    inner = schema.get("items") or schema.get("additionalProperties")
    return _is_typed(inner) if inner else "type" in schema or "x-kubernetes-int-or-string" in schema


def _without_old_self(schema):
    """An item of a list with no keys has no former self."""
    if isinstance(schema, list):
        return [_without_old_self(entry) for entry in schema if "oldSelf" not in str(entry)]
    return {key: _without_old_self(entry) for key, entry in schema.items()} if isinstance(schema, dict) else schema
