"""Programs typed with dependencies that are large enough to be pruned, and that use a part of them in many ways."""

from dataclasses import dataclass, field

from function.engine.pruning.reach import LEAST_SIZE
from tests.engine.generated import draft
from tests.engine.generated.draft import MARK, Draft

# Each may import those before it. Two have the same last name, as in `k8s`.
_PACKAGES = ("core.meta.v1", "core.util", "models.common", "models.aws.v1", "models")
_KINDS = ("Net", "Disk", "Tag", "Rule0", "Pool", "Zone")  # Few, so that packages declare the same names.
_DOCSTRINGS = (
    '    r"""\n    It\'s a "thing" (see [1\n\nschema Fake:\n    x = 1\nprint("no")\n    """\n',
    "    '''One \\''' line # { '''\n",
    '    """\\\\"""\n',
    '    "short"\n',
    "# It's a comment ( at the margin\n",
    "",
    "",
)
_PADDING = f"# {'.' * LEAST_SIZE}\n"


@dataclass
class _Package:
    path: str
    files: dict[str, list[str]] = field(default_factory=dict)
    schemas: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    mixins: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    """Expressions, from the package's name on."""


def program(rng):
    packages = []
    for path in _PACKAGES:
        if path == "models.aws.v1" or rng.random() < 0.6:
            packages.append(_package(rng, path, packages))
    dependencies = {}
    for package in packages:
        name, *folders = package.path.split(".")
        for file, lines in package.files.items():
            text = "\n".join(lines) + rng.choice(["\n", "\n", ""])
            text = text.replace("\n", "\r\n") if rng.random() < 0.1 else text
            dependencies.setdefault(name, {})["/".join([*folders, file])] = text
    for files in dependencies.values():
        if rng.random() < 0.9:
            files[rng.choice(list(files))] += f"\n{_PADDING}"
    own, main = _File(rng, "", packages), _File(rng, "", packages)
    helper = f"make = lambda spec {{ {own.use('spec')} }}"
    values = [main.use('option("params").oxr.spec') for _ in range(rng.randint(1, 3))] + [MARK]
    if rng.random() < 0.3:
        main.imports.add("import own")
        values.append('own.make(option("params").oxr.spec)')
    if rng.random() < 0.2:
        main.name(rng.choice(packages), "")  # Imported, and not used.
    typed = [f"_typed: {main.pick('types') or 'any'} = {{name = 'typed'}}"] * (rng.random() < 0.2)
    last = draft.ending(rng, [draft.resource(values + ["_typed"] * len(typed))])
    source = "\n".join(["import manifests", *sorted(main.imports), *typed, last, ""])
    files = {"own.k": "\n".join([*sorted(own.imports), helper, ""])}
    spec = {"config": draft.flags(rng) | ({"debug": True} if rng.random() < 0.05 else {})}
    return Draft(source, lambda: _state(rng), files, dependencies, spec)


def _state(rng):
    def config(depth):
        fields = {"name": rng.choice(["a", "b", "c"]), "size": rng.choice([1, 2, 3, 4, 5, 6, 13])}
        fields = {key: value for key, value in fields.items() if rng.random() < 0.8}
        return fields | ({"part": config(depth - 1), "parts": [config(0)]} if depth and rng.random() < 0.7 else {})

    return {"observed": {"composite": {"resource": draft.xr(config(2))}}}


def _package(rng, path, before):
    package = _Package(path)
    kinds = rng.sample(_KINDS, rng.randint(2, 5))
    for index in range(rng.randint(1, 3)):
        file, blocks = _File(rng, path, [*before, package]), []
        for kind in kinds[index::3]:
            blocks += file.declarations(package, kind)
        if rng.random() < 0.15:
            blocks.append(file.statement(package, f"value{index}"))
        header = ['"""\nGenerated.\nimport nothing\n"""'] * rng.randrange(2)
        package.files[f"file{index}.k"] = [*header, *sorted(file.imports), *blocks]
    if rng.random() < 0.1:  # The engine leaves these out.
        package.files[rng.choice(["_hidden.k", "a_test.k"])] = [f"schema {kinds[0]}:\n    wrong: int", "print('never')"]
    return package


class _File:
    def __init__(self, rng, path, packages):
        self.rng, self.path, self.packages, self.imports = rng, path, packages, set()

    def name(self, package, member):
        """Return how this file says the member, and import what that needs."""
        if package.path == self.path:
            return member
        alias, path = package.path.replace(".", "_"), package.path
        (dependency, *steps), (own, *here) = path.split("."), self.path.split(".")
        if dependency == own and steps:
            path = self.rng.choice([path, ".".join(steps), "." * (len(here) + 1) + ".".join(steps)])
        if steps == ["util"] or not steps:
            alias = path.rpartition(".")[2]
        if not any(line.endswith((f" {alias}", f".{alias}")) for line in self.imports):
            self.imports.add(f"import {path}" if path.rpartition(".")[2] == alias else f"import {path} as {alias}")
        return f"{alias}.{member}"

    def pick(self, what):
        found = [(package, member) for package in self.packages for member in getattr(package, what)]
        return self.name(*self.rng.choice(found)) if found else ""

    def use(self, spec):
        rng, schema = self.rng, self.pick("schemas")
        forms = [
            lambda: f"{schema} {{**{spec}}}",
            lambda: f"{schema} {{name = {spec}?.name, part = {spec}?.part}}",
            lambda: f"{schema} {{size = {spec}?.size}}.made",
            lambda: f"({schema} {{}} | {{parts = {spec}?.parts}})",
            lambda: f"(lambda it: {self.pick('types')} {{ it }})({spec})",
            lambda: f'"${{{schema}()}}"',
            lambda: f"[kind {{}} for kind in [{schema}]]",
            lambda: f"typeof({schema}(), full_name=True)",
            lambda: self.pick("values") or "0",
        ]
        rare = [lambda: f"[{schema} {{}}, {schema}.instances()]", lambda: schema.rpartition(".")[0] or "0"]
        return rng.choice(forms * 3 + rare + [lambda: f"{schema}Missing {{}}"])()

    def declarations(self, package, kind):
        rng, blocks = self.rng, []
        part, base, mixin = (
            self.pick("types") or "any",
            self.pick("schemas"),
            rng.random() < 0.3 and self.pick("mixins"),
        )
        inherits = bool(base) and rng.random() < 0.25
        lines = [f"    mixin [{mixin}]"] if mixin else []
        if not inherits:
            lines += [f"    name?: str = {MARK}", "    size?: int", f"    part?: {part}", f"    parts?: [{part}]"]
        lines.append(f"    made?: any = {self._default()}")
        if rng.random() < 0.4:
            lines.append('\n    check:\n        size != 13, "unlucky in ${name}"')
        decorator = '@info(about="a schema")\n' * (rng.random() < 0.1)
        blocks.append(
            f"{decorator}schema {kind}{f'({base})' * inherits}:\n{'' if mixin else rng.choice(_DOCSTRINGS)}"
            + "\n".join(lines)
            + "\n"
        )
        package.schemas.append(kind)
        package.types.append(kind)
        if rng.random() < 0.3:
            blocks.append(f"type {kind}Type = {rng.choice([kind, f'{kind} | str', self.pick('schemas')])}")
            package.types.append(f"{kind}Type")
        if rng.random() < 0.25:
            blocks.append(f"protocol {kind}Protocol:\n    name?: str\n")
            blocks.append(f"mixin {kind}Mixin for {kind}Protocol:\n    mixed?: any = [name, {self._default()}]\n")
            package.mixins.append(f"{kind}Mixin")
        return blocks

    def _default(self):
        rng, schema = self.rng, self.pick("schemas") if self.rng.random() < 0.6 else ""
        made = f"{schema}().name" if schema else "1"
        forms = [
            lambda: made,
            lambda: f'"is ${{{made}}}"',
            lambda: f'"""\n${{{made}}}\nschema Fake:\n"""',
            lambda: f"{{\nat_the_margin = {made}\n    }}",
            lambda: f"0 or \\\n{made}",
            lambda: self.pick("values") or "2",
            lambda: 'option("params").oxr.spec?.name',
        ]
        return rng.choice(forms)()

    def statement(self, package, name):
        rng, schema = self.rng, self.pick("schemas") or "str"
        file = rng.random() < 0.15
        self.imports.add("import file" if file else "import regex")
        statement, use = rng.choice(
            [(f"{name} = file.current()", name), (f"{name} = file.exists(file.current() + '/../a_test.k')", name)]
            if file
            else [
                (f"{name} = regex.match", f"{name}('a', 'a')"),
                (f"{name} = lambda it {{\n    {schema} {{name = it}}\n}}", f"{name}('called')"),
                (f"{name} = {schema} {{}}", name),
                (f"print('loading {package.path}')\n{name} = 1", name),
                (f"if option('params').oxr.spec?.size == 2:\n    print({schema} {{}})\n{name} = 1", name),
                (f"schema {name.title()}: {name} = print('after a header')", name),
                (f"type {name.title()} = int {name} = print('on one line')", name),
            ]
        )
        package.values.append(use)
        return statement
