"""Programs in which few names are used for everything, for what the read analysis believes of KCL's scoping.

Every value is a map of maps or nothing, so most programs run to their end. Each use of `option` starts at a root of its
own, so that one value's being read whole does not hide that another is read too little.
"""

from tests.engine.generated import draft
from tests.engine.generated.draft import MARK, Draft

_NAMES = ("x", "y", "z")
_FUNCTIONS = ("f", "g", "h")  # One calls only those before it, in any package, so nothing recurses.
_KEYS = ("a", "b")
ROOTS = 8
LITERAL = '(option("unset") or {a = {lit = {}}})'  # The type checker must not know what it is.


def program(rng):
    roots = [f"r{index}" for index in rng.sample(range(ROOTS), ROOTS)]
    closures = rng.random() < 0.5  # The analysis trusts more in a program with none.
    packages, files = [], {}
    for name in ("base", "lib")[rng.choice([0, 0, 1, 2]) :]:
        package = _Package(rng, roots, packages, closures)
        files[f"{name}.k"] = package.text([])
        packages = [*packages, (name, package)]
    main = _Package(rng, roots, packages, closures)
    last = draft.ending(
        rng, [draft.resource([main.shown(main.top) for _ in range(rng.randint(1, 3))] + [MARK])], has_public=True
    )
    spec = {"config": draft.flags(rng)}
    return Draft(main.text([last], "import manifests"), lambda: state(rng), files, spec=spec)


def state(rng):
    def tree(depth):
        below = {key: tree(depth - 1) for key in _KEYS if depth and rng.random() < 0.9}
        return below | {f"t{rng.randrange(100)}": {}} if rng.random() < 0.7 else below

    return {"observed": {"composite": {"resource": draft.xr({f"r{index}": tree(3) for index in range(ROOTS)})}}}


class _Package:
    """A `place` is how many of the functions and schemas may be used there, and the local names that are known."""

    def __init__(self, rng, roots, imports, closures):
        self.rng, self.roots, self.imports, self.closures = rng, roots, imports, closures
        self.functions = {name: rng.sample(_NAMES, rng.randrange(3)) for name in _FUNCTIONS if rng.random() < 0.7}
        self.schemas = {}
        self.top = (len(_FUNCTIONS), ())
        self.statements = [self._global(name) for name in _NAMES]
        for rank, name in enumerate(_FUNCTIONS):
            if name in self.functions:
                self.statements.append(f"{name} = {self._lambda(self.functions[name], (rank, ()), 2)}")
            if rng.random() < 0.35:
                self.statements.append(self._schema(rank))
        for index in range(rng.randrange(3)):
            self.statements.append(self._statement(f"_v{index}"))
        if rng.random() < 0.4:  # Then some names are read before they are set.
            self.statements.insert(rng.randrange(len(self.statements)), self.statements.pop())
        if rng.random() < 0.15:
            rng.shuffle(self.statements)

    def text(self, last, *first):
        return "\n".join([*first, *(f"import {name}" for name, _ in self.imports), *self.statements, *last, ""])

    def _global(self, name):
        return f"{name}: any = {self._option() if self.rng.random() < 0.25 else LITERAL}"

    def _statement(self, name):
        first, other = f"{name}: any = {self.value(self.top, 2)}", self.value(self.top, 1)
        self.top = (self.top[0], (*self.top[1], name))
        return self.rng.choice([first, first, f"{first}\nif {self.value(self.top, 0)}:\n    {name} = {other}"])

    def _schema(self, rank):
        rng, name, place = self.rng, f"S{rank}", (rank, ())
        attributes = [
            f"    {rng.choice(_NAMES)}?: any{rng.choice(['', ' = ' + self.value(place, 1)])}"
        ] * rng.randrange(2)
        body = "\n".join([*attributes, f"    v?: any = {self.value(place, 2)}", ""])
        bases = self._usable("schemas", rank)
        self.schemas[name] = rank
        if rng.random() < 0.2:
            return f"mixin {name}Mixin:\n{body}\nschema {name}:\n    mixin [{name}Mixin]\n    v?: any\n"
        return f"schema {name}{f'({rng.choice(bases)[0]})' if bases and rng.random() < 0.4 else ''}:\n{body}"

    def _usable(self, what, rank):
        def is_before(name):
            return (_FUNCTIONS.index(name) if what == "functions" else int(name[1:])) < rank

        packages = [("", self), *((f"{name}.", package) for name, package in self.imports)]
        return [(at + name, it) for at, each in packages for name, it in getattr(each, what).items() if is_before(name)]

    def _option(self):
        self.roots.append(self.roots.pop(0))
        return f'option("params").oxr.spec?.{self.roots[-1]}'

    def _lambda(self, parameters, place, depth):
        rng, lines = self.rng, []
        place = (place[0], (*place[1], *parameters))
        if rng.random() < 0.3:
            lines.append(f"{rng.choice(_NAMES)} = {self.value(place, depth - 1)}")
        if self.closures and place[0] and rng.random() < 0.3:
            name = rng.choice(_FUNCTIONS[: place[0]])
            own = (_FUNCTIONS.index(name), place[1])
            lines.append(f"{name} = {self._lambda(self.functions.get(name, []), own, depth - 1)}")
        body = "\n".join([*lines, self.value(place, depth)]).replace("\n", "\n    ")
        return f"lambda {', '.join(parameters)} {{\n    {body}\n}}"

    def shown(self, place):
        """Return an expression for the output."""
        value = self.value(place, 3)
        forms = ["{}", "{}", "{}", "len({} or [])", "[k for k in {} or []]", '"a" in ({} or [])', "str({})", "not {}"]
        return self.rng.choice(forms).replace("{}", value)

    def value(self, place, depth):
        rng = self.rng
        one, two = rng.sample(_NAMES, 2)

        def inner(*names):
            return self.value((place[0], (*place[1], *names)), depth - 1)

        def function(*parameters):
            return f"(lambda {', '.join(parameters)} {{ {inner(*parameters)} }})"

        if depth <= 0:
            names = [*_NAMES, *place[1] * 3, *(f"{name}.{rng.choice(_NAMES)}" for name, _ in self.imports)]
            start = rng.choice(names) if rng.random() < 0.7 else rng.choice([self._option] * 3 + [lambda: LITERAL])()
            return start + rng.choice(["", f"?.{rng.choice(_KEYS)}"])
        forms = [
            inner,
            lambda: f"{inner()}?.{rng.choice(_KEYS)}",
            lambda: f'{inner()}?["a" if {inner()} else "b"]',
            lambda: f"({inner()} {rng.choice(['or', 'and'])} {inner()})",
            lambda: f"[{inner(one)} for _, {one} in {inner()} or {{}}]?[0]",
            lambda: f"[{inner(one)} for {one} in [{inner()}]]?[0]",
            lambda: f"[{inner(one, two)} for _, {one} in {inner()} or {{}} for _, {two} in {inner(one)} or {{}}]?[-1]",
            lambda: f"[{inner(one)} for _, {one} in {inner()} or {{}} if {inner(one)}]?[0]",
            lambda: f"[map _, {one} in u {{ {inner(one)} }} for u in [{inner()} or {{}}]][0]?[0]",
            lambda: f"{{k: {inner(one)} for k, {one} in {inner()} or {{}}}}?.a",
            lambda: f"{{{one} = {inner()}, v = {inner(one)}}}.v",
            lambda: f"({{**({inner()} or {{}}), b = {inner()}}} or {LITERAL})",
        ]
        if self.closures:
            forms += [
                lambda: f"{function()}()",
                lambda: f"{function(one)}({inner()})",
                lambda: f"(lambda {one} {{ {function(rng.choice([one, two]))} }})({inner()})({inner()})",
                lambda: f"[{function(rng.choice([one, two]))} for _, {one} in {inner()} or {{a = {{}}}}][0]({inner()})",
            ]
        if functions := self._usable("functions", place[0]):
            forms += [lambda: self._call(*rng.choice(functions), inner)] * 8
        if schemas := self._usable("schemas", place[0]):
            forms += [lambda: f"({{**{rng.choice(schemas)[0]} {{}}}} or {LITERAL})?.{rng.choice(['v', 'v', one])}"] * 3
        return rng.choice(forms)()

    def _call(self, name, parameters, argument):
        rng = self.rng
        arguments = ", ".join(
            f"{each}={argument()}" if rng.random() < 0.1 and each == parameters[-1] else argument()
            for each in parameters
        )
        if rng.random() < 0.1:  # By another name.
            return f'(option("unset") or {name})({arguments})'
        return f"{name}({arguments})"
