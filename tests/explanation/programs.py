"""Generates programs in which values take the roads that Compositions give them, one entry a line."""

_TEXTS = ("name", "region", "tier")


def spec(rng):
    words = ("a", "b", "c", "")
    return {
        **{name: rng.choice(words) for name in _TEXTS},
        "on": rng.random() < 0.5,
        "count": rng.randrange(3),
        "tags": {key: rng.choice(words) for key in rng.sample(["k0", "k1", "team"], rng.randrange(4))},
        "zones": [{"id": f"z{index}", "public": rng.random() < 0.5} for index in range(rng.randrange(4))],
    }


class Program:
    def __init__(self, rng):
        self.rng, self.texts, self.maps, self.made = rng, [], ["_s.tags"], 0
        body = [self.statement() for _ in range(rng.randrange(3, 8))]
        self.source = "\n".join([_PRELUDE, *body, "_items = []", *(self.item() for _ in range(3)), "items = _items\n"])
        self.files = {"lib/lib.k": _LIBRARY}

    def pick(self, *makers):
        return self.rng.choice(makers)()

    def fresh(self, prefix):
        self.made += 1
        return f"{prefix}{self.made}"

    def text(self, depth=2):
        plain = (lambda: f'"{self.fresh("t")}"', lambda: f"(_s?.{self.rng.choice(_TEXTS)} or 'none')")
        if not depth:
            return self.pick(*plain, *([lambda: self.rng.choice(self.texts)] * 2 if self.texts else []))
        inner = lambda: self.text(depth - 1)  # noqa: E731
        return self.pick(
            lambda: self.text(0),
            lambda: f"({inner()} + {inner()})",
            lambda: f"({inner()} if {self.condition()} else {inner()})",
            lambda: f"lib.prefixed({inner()})",
            lambda: f"'{{}}-{{}}'.format({inner()}, _s.count).upper()",
            lambda: f"({self.rng.choice(self.maps)}?.{self.key()} or {inner()})",
            lambda: f"[{inner()}, {inner()}, 'z', 'y'][_s.count or 0]",
            lambda: f"','.join([z.id or '' for z in _s.zones if z.public] + [{inner()}])",
            lambda: f"json.encode({self.rng.choice(self.maps)})",
            lambda: f"str(len({self.rng.choice(self.maps)}))",
            lambda: f"_chosen({inner()}, {self.condition()})",
        )

    def condition(self):
        return self.pick(
            lambda: "_s.on",
            lambda: f"_s.{self.rng.choice(_TEXTS)} == 'a'",
            lambda: f"'{self.key()}' in {self.rng.choice(self.maps)}",
            lambda: "(any z in _s.zones { z.public })",
            lambda: f"not _s.count or {self.text(0)} != 'b'",
        )

    def key(self):
        return f"k{self.rng.randrange(3)}"

    def entries(self, indent):
        def entry(pad):
            return self.pick(
                lambda: f"{pad}{self.key()} = {self.text()}",
                lambda: f"{pad}{self.key()} = {self.text()}",
                lambda: f"{pad}deep.{self.key()} = {self.text(1)}",
                lambda: f"{pad}**lib.overriding({self.rng.choice(self.maps)})",
                lambda: f"{pad}if {self.condition()}:\n{entry(pad + '    ')}",
                lambda: f"{pad}if {self.condition()}:\n{entry(pad + '    ')}\n{pad}else:\n{entry(pad + '    ')}",
            )

        return "\n".join(entry(indent + "    ") for _ in range(self.rng.randrange(1, 4)))

    def map(self, indent=""):
        literal = lambda: f"{{\n{self.entries(indent)}\n{indent}}}"  # noqa: E731
        return self.pick(
            literal,
            lambda: f"{self.rng.choice(self.maps)} | {literal()}",
            lambda: f"{literal()} | lib.overriding({self.rng.choice(self.maps)})",
            lambda: f"{{k = v for k, v in {self.rng.choice(self.maps)} if k != 'k1' or _s.on}}",
        )

    def statement(self):
        if self.rng.random() < 0.5:
            name, condition = self.fresh("_t"), self.condition()
            lines = [
                f"{name} = {self.text()}",
                f"if {condition}:\n    {name} {self.rng.choice(['=', '+='])} {self.text()}",
            ]
            self.texts.append(name)
        else:
            name, condition = self.fresh("_m"), self.condition()
            change = self.pick(
                lambda: f".{self.key()} = {self.text()}", lambda: f" |= {{\n{self.entries('    ')}\n    }}"
            )
            lines = [f"{name}: {{str:}} = {self.map()}", f"if {condition}:\n    {name}{change}"]
            self.maps.append(name)
        return "\n".join(lines[: self.rng.choice([1, 2, 2])])

    def item(self):
        is_loop, key = self.rng.random() < 0.3, self.fresh("r")
        optional = f"\n        size = {self.text(1)}" * (self.rng.random() < 0.5)
        body = (
            f"{{\n    apiVersion = 'x/v1'\n    kind = 'K'\n    metadata.name = '{key}'{' + str(z.id)' * is_loop}\n"
            f"    data = {self.map('    ')}\n"
            f"    spec = lib.Spec {{\n        name = {self.text(1)}{optional}\n"
            f"        disk.kind = {self.text(0)}\n    }}\n"
            f"    list = [\n        if {self.condition()}: {self.text(0)}\n        {self.text(1)}\n    ]\n}}"
        )
        statement = f"_items += [{body}{' for z in _s.zones' * is_loop}]"
        guarded = f"if {self.condition()}:\n    " + statement.replace("\n", "\n    ")
        return self.rng.choice([statement, statement, guarded])


_PRELUDE = """import json
import lib
_s = option("params").oxr.spec
_chosen = lambda given, wanted {
    result = "default"
    if wanted:
        result = given
    result
}"""
_LIBRARY = """prefixed = lambda text: str -> str {
    "p-" + text
}
overriding = lambda given: {str:} -> {str:} {
    {k = v for k, v in given}
}
schema Disk:
    kind: str
    gb: int = 10
schema Spec:
    name: str
    size: str = "small"
    title: str = name + "/" + size
    disk: Disk
    if size == "none":
        title = "unsized"
"""
