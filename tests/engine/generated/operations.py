"""Programs that do many things to values of every type, for what the read analysis believes of each operation."""

from tests.engine.generated import draft
from tests.engine.generated.draft import MARK, Draft

_KEYS = ("a", "b", "c")
_LOCALS = ("k", "v", "w")  # Few, so that scopes often reuse a name.
_QUANTIFIERS = ("all", "any", "filter", "map")
_ROOTS = ("oxr.spec", "oxr", "ocds", "ocds?.a?.Resource", "dcds", "dxr", "ctx", "mine", "requiredResources")


def value(rng, depth):
    if depth and rng.random() < 0.85:
        return mapping(rng, depth) if rng.random() < 0.8 else [value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return rng.choice([None, {}, [], "", "a", "b", 0, 1, 2.5, True])


def mapping(rng, depth=3):
    return {key: value(rng, depth - 1) for key in (*_KEYS, "_hidden", "other") if rng.random() < 0.6}


def state(rng):
    """Return a request's fields, for `request`."""

    def resources():
        return {key: {"resource": mapping(rng)} for key in _KEYS if rng.random() < 0.6}

    xr = draft.xr(mapping(rng, 4))
    return {
        "observed": {"composite": {"resource": xr}, "resources": resources()},
        "desired": {"composite": {"resource": {"status": mapping(rng, 1)}}, "resources": resources()},
        "context": mapping(rng),
        "requiredResources": {key: {"items": [each]} for key, each in resources().items()},
    }


def program(rng):
    if rng.random() < 0.4:
        return _one_operation(rng)
    library = _Writer(rng)
    library.statements(rng.randrange(3), public=True)
    main = _Writer(rng)
    imports = ["import json", "import manifests"]
    if rng.random() < 0.4:
        imports.append("import lib")
        main.values += [f"lib.{name}" for name in library.values]
        main.lambdas += [f"lib.{name}" for name in library.lambdas]
    main.statements(rng.randrange(6), public=rng.random() < 0.6)
    values = [main.result(2) for _ in range(rng.randint(1, 3))] + [MARK]
    return Draft(
        source="\n".join([*imports, *main.lines, draft.ending(rng, [draft.resource(values)]), ""]),
        state=lambda: state(rng),
        files={"lib/lib.k": "\n".join(["import json", *library.lines, "zero = 0", ""])},
        spec={"params": {"mine": mapping(rng)}, "config": draft.flags(rng)},
    )


def _one_operation(rng):
    """In a longer program, something else mostly reads whole what an operation is wrongly thought not to need."""
    last = draft.ending(rng, [draft.resource([_Writer(rng).result(rng.choice([0, 0, 1])), MARK])])
    spec = {"params": {"mine": mapping(rng)}}
    return Draft(f"import json\nimport manifests\n{last}\n", lambda: state(rng), spec=spec)


class _Writer:
    def __init__(self, rng):
        self.rng = rng
        self.lines, self.values, self.lambdas = [], [], []

    def statements(self, count, *, public):
        for _ in range(count):
            name = f"{'' if public and self.rng.random() < 0.7 else '_'}n{len(self.lines)}"
            self.rng.choice([self._assign, self._assign, self._lambda, self._lambda, self._change, self._schema])(name)

    def _assign(self, name):
        self.lines.append(f"{name} = {self.part(2)}")
        self.values.append(name)

    def _lambda(self, name):
        parameter, local = self.rng.choice(_LOCALS), self.rng.choice(["_t", "_u"])
        first = f"{local} = {self.part(1, [parameter] * 3)}"
        last = self.rng.choice([self.part, self.part, self.result])(1, [parameter, local] * 3)
        annotation = self.rng.choice(["", "", "", ": any", ": {str:}", ": []", ": {str:{str:}}", " = {}"])
        self.lines.append(f"{name} = lambda {parameter}{annotation} {{\n    {first}\n    {last}\n}}")
        self.lambdas.append(name)

    def _change(self, name):
        name = f"_{name}"
        self.lines.append(f"{name} = {self.part(1)}")
        self.values.append(name)
        self.lines.append(
            self.rng.choice(
                [
                    f"if {self.part(1)}:\n    {name} = {self.part(1)}",
                    f'if typeof({name}) == "dict":\n    {name}.a = {self.result(0)}',
                    f"{name} = {name}?.a if typeof({name}) == 'dict' else {self.part(0)}",
                    f'if typeof({name}) == "dict":\n    {name} |= {{b = {self.part(0)}}}',
                    f"print({self.result(1)})",
                    f'assert {self.part(1)} != 2.5, "unlucky"',
                ]
            )
        )

    def _schema(self, name):
        schema = f"S{len(self.lines)}"
        self.lines.append(f"schema {schema}:\n    v?: any = {self.part(1)}\n    w?: any = {self.part(1, ['v'] * 3)}\n")
        self.lines.append(f"{name} = {schema} {{}}.w")
        self.values.append(name)

    def part(self, depth, local=()):
        """Return an expression whose value is likely to be a part of the options."""
        rng = self.rng

        def inner():
            return self.part(depth - 1, local)

        if depth <= 0:
            names = [*self.values, *local]
            start = rng.choice(names) if names and rng.random() < 0.7 else f'option("params").{rng.choice(_ROOTS)}'
            return start + rng.choice(["", "", f"?.{rng.choice(_KEYS)}"])
        forms = [
            lambda: f"{inner()}?.{rng.choice(_KEYS)}",
            lambda: f"({inner()} or {{}}).{rng.choice(_KEYS)}",
            lambda: f'{inner()}?["{rng.choice(_KEYS)}"]',
            lambda: f'{inner()}?["a" if {inner()} else "b"]',
            lambda: f"({inner()} {rng.choice(['or', 'and'])} {inner()})",
            lambda: f"({inner()} if {self.result(depth - 1, local)} else {inner()})",
            lambda: (  # The last part keeps the type checker from knowing that it is a list.
                f"([{self.part(depth - 1, [*local, *'vvv'])} for {rng.choice(['v', 'k, v'])} in ({inner()} or [])]"
                ' or option("unset"))'
            ),
            inner,
        ]
        if self.lambdas:
            forms += [lambda: f"{rng.choice(self.lambdas)}({inner()})"] * 3
        return rng.choice(forms)()

    def result(self, depth, local=()):
        """Return an expression that does something with a part of the options."""
        rng = self.rng
        one, two = rng.sample(_LOCALS, 2)

        def part():
            return self.part(depth, local)

        def body(*names):
            return rng.choice([self.part, self.result])(depth - 1, [*local, *names * 3])

        forms = [
            part,
            lambda: f"(not {part()})",
            lambda: (
                f"({part()} {rng.choice(['==', '!='])} {rng.choice(['None', 'Undefined', '1', '{}', '[]', part()])})"
            ),
            lambda: f"({rng.choice([repr(rng.choice(_KEYS)), 'str(1)', '1'])} in ({part()} or []))",
            lambda: f"len({part()} or [])",
            lambda: f"json.encode({part()})",
            lambda: f"{rng.choice(['typeof', 'bool', 'isnullish'])}({part()})",
            lambda: f"({{a = 1}} | {{**({part()} or {{}})}})",
            lambda: f"(lambda {one} {{ {one} }})({part()})",
            lambda: f'"${{{part().replace(chr(34), chr(39))}}}"',
            lambda: f"[*({part()} or []), 1]",
            lambda: f"{{**({part()} or {{}}), {rng.choice(_KEYS)} {rng.choice('=:')} {{b = 1}}}}?.{rng.choice(_KEYS)}",
            lambda: f"({part()} or [1])[{rng.choice(['0', '-1', ':1', '::-1'])}]",
            lambda: f"({part()} is {rng.choice(['None', 'not None', 'Undefined', 'True'])})",
            lambda: f"str({part()})",
            lambda: f"{rng.choice(['sorted', 'all_true', 'any_true', 'isunique', 'dict', 'list'])}({part()} or [])",
            lambda: f"'<{{}}>'.format({part()})",
        ]
        if depth > 0:
            forms += [
                lambda: f"[{body(one)} for {one} in ({part()} or [])]",
                lambda: f"[{body(one, two)} for {one}, {two} in ({part()} or []) if {body(two)}]",
                lambda: f"{{str({one}): {body(two)} for {one}, {two} in ({part()} or [])}}",
                lambda: (
                    f"[{rng.choice(_QUANTIFIERS)} {one}, {two} in u {{ {body(two)} }}"
                    f' for _, u in ({part()} or []) if typeof(u) in ["dict", "list"]]'
                ),
                lambda: f"{{\n    if {part()}:\n        x = {body()}\n}}",
            ]
        return rng.choice(forms)()
