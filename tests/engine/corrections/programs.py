"""Generates programs that build values step by step, each with the answer that the language defines.

The answer is worked out here, in Python. Variables have ranks, and a statement reads only the final values of lower
ranks and the present value of the variable that it assigns, or guards. So each variable can be evaluated alone.
"""

import copy
import json
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

PLACEMENTS = ("top", "files", "package", "schema")
_FLAGS = ("a", "b", "c", "d")
_START = {"list": [0], "map": {"k": 0}, "number": 1}


class Expression(NamedTuple):
    text: str
    value: Callable[[dict[str, Any]], Any]


class Write(NamedTuple):
    name: str
    text: str
    apply: Callable[[dict[str, Any]], Any]


class Print(NamedTuple):
    label: str


@dataclass
class If:
    body: list
    orelse: list
    condition: Expression = None
    is_taken: bool | None = None


@dataclass
class Program:
    files: dict[str, str]
    flags: dict[str, bool]
    value: dict[str, Any]
    printed: str


@dataclass
class _Generator:
    rng: random.Random
    in_schema: bool
    kinds: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    count: int = 0

    def fresh(self):
        self.count += 1
        return self.count

    def size(self, name):
        """An expression for a number that tells the variable's values apart."""
        if self.kinds[name] == "number":
            return Expression(name, lambda env: env[name])
        return Expression(f"len({name})", lambda env: len(env[name]))

    def number(self, readable):
        rng, constant = self.rng, self.fresh()
        if not readable or rng.random() < (0.85 if self.in_schema else 0.4):
            self.definitions["_same"] = "_same = lambda n {\n    m = n\n    if n < 0:\n        m = 0\n    m\n}"
            return Expression(rng.choice([f"{constant}", f"_same({constant})"]), lambda _: constant)
        text, value = self.size(name := rng.choice(readable))
        if self.in_schema:
            return Expression(text, value)
        self.definitions[f"_of{name}"] = f"_of{name} = lambda {{\n    found = {text}\n    found\n}}"
        self.definitions[f"Of{name}"] = f"schema Of{name}:\n    found: int = {text}\n"
        # The last three give a local variable the global's name, which must not matter to the callee.
        forms = [text, text, f'int("${{{text}}}")', f"_of{name}()", f"Of{name} {{}}.found"]
        forms += [f"{{{name} = 99, v = _of{name}()}}.v", f"[_of{name}() for {name} in [99]][0]"]
        forms += [f"(lambda {name} {{ Of{name} {{}}.found }})(99)"]
        return Expression(rng.choice(forms), value)

    def write(self, name, indent):
        rng, lower = self.rng, list(self.kinds)[: list(self.kinds).index(name)]
        text, number = self.number([*lower, name] if rng.random() < 0.3 else lower)
        key = f"k{rng.randrange(4)}"
        if self.kinds[name] == "list":
            long = f"[\n{indent}    {text}\n{indent}]"
            options = [
                *[(f"{name} += [{text}]", lambda env: [*env[name], number(env)])] * 4,
                (f"{name} += {long}", lambda env: [*env[name], number(env)]),
                (f"{name} = [{text}] + {name}", lambda env: [number(env), *env[name]]),
                (f"{name} = [{text}]", lambda env: [number(env)]),
                (f"{name}[0] = {text}", lambda env: [number(env), *env[name][1:]]),
            ]
        elif self.kinds[name] == "map":
            forms = [f"{name} |= {{{key} = {text}}}", f'{name}["{key}"] = {text}', f"{name}.{key} = {text}"]
            forms += [f"{name} = {name} | {{{key} = {text}}}", f"{name} = {{**{name}, {key} = {text}}}"]
            options = [(form, lambda env: env[name] | {key: number(env)}) for form in forms]
            options += [(f"{name}.k += {text}", lambda env: env[name] | {"k": env[name]["k"] + number(env)})]
        else:
            options = [
                (f"{name} += {text}", lambda env: env[name] + number(env)),
                (f"{name} = {name} * 2 + {text}", lambda env: env[name] * 2 + number(env)),
                (f"{name} = {text}", number),
            ]
        return Write(name, *rng.choice(options))

    def block(self, length, depth):
        rng, statements = self.rng, []
        for _ in range(length):
            if depth < 3 and rng.random() < 0.4:
                branch = If(self.block(rng.randint(1, 3), depth + 1), [])
                branch.orelse = self.block(rng.choice([0, 0, 1, 2]), depth + 1)
                branch.condition = self.condition(branch)
                statements.append(branch)
            elif depth and not self.in_schema and rng.random() < 0.1:
                statements.append(Print(f"at {self.fresh()}"))
            else:
                statements.append(self.write(rng.choice(list(self.kinds)), "{indent}"))
        return statements

    def condition(self, branch):
        names = list(self.kinds)
        ranks = [names.index(name) for name in _written([branch])]
        if not ranks or self.rng.random() < 0.6:
            flag = self.rng.choice(_FLAGS)
            return Expression(f"_spec.{flag}", lambda env: env[flag])
        text, number = self.number(names[: min(ranks) + 1])
        return Expression(f"{text} % 2 == 0", lambda env: number(env) % 2 == 0)


def _written(statements):
    for each in statements:
        if isinstance(each, If):
            yield from _written(each.body + each.orelse)
        elif isinstance(each, Write):
            yield each.name


def _run(statements, name, env, printed):
    """Run the statements that assign the variable, or with no name those that print."""
    for each in statements:
        if isinstance(each, If) and (not name or name in _written([each])):
            if each.is_taken is None:
                each.is_taken = each.condition.value(env)
            _run(each.body if each.is_taken else each.orelse, name, env, printed)
        elif isinstance(each, Write) and each.name == name:
            env[name] = copy.deepcopy(each.apply(env))
        elif isinstance(each, Print) and not name:
            printed.append(f"{each.label}\n")


def _lines(statement, rng, indent, keyword="if"):
    if isinstance(statement, Print):
        return [f'{indent}print("{statement.label}")', f'{indent}assert True, "never"']
    if isinstance(statement, Write):
        return [indent + statement.text.replace("{indent}", indent)]
    deeper, body, orelse = indent + rng.choice(["    ", "  "]), statement.body, statement.orelse
    header = f"{indent}{keyword} {statement.condition.text}:"
    if len(body) == 1 and isinstance(body[0], Write) and "\n" not in body[0].text and rng.random() < 0.3:
        lines = [f"{header} {body[0].text}"]
    else:
        lines = [header + rng.choice(["", "  # if"]), *(line for each in body for line in _lines(each, rng, deeper))]
    if len(orelse) == 1 and isinstance(orelse[0], If):
        return lines + _lines(orelse[0], rng, indent, "elif")
    return lines + [f"{indent}else:"] * bool(orelse) + [line for each in orelse for line in _lines(each, rng, deeper)]


def generate(seed, placement):
    rng = random.Random(f"{seed} {placement}")
    made = _Generator(rng, placement == "schema")
    made.kinds = {f"_v{rank}": rng.choice(list(_START)) for rank in range(rng.randint(1, 4))}
    types = {"list": ": [int]", "map": ": {str:int}", "number": ": int"}
    starts = [
        Write(
            name,
            f"{name}{rng.choice([types[kind], types[kind] * made.in_schema])} = {json.dumps(_START[kind])}",
            lambda _, k=kind: _START[k],
        )
        for name, kind in made.kinds.items()
    ]
    statements = [*rng.sample(starts, len(starts)), *made.block(rng.randint(2, 7), 0)]
    env, printed = {flag: rng.random() < 0.5 for flag in _FLAGS}, []
    for name in (*made.kinds, ""):
        _run(statements, name, env, printed)
    result = "value = {" + ", ".join(f"{name[1:]} = {name}" for name in made.kinds) + "}"
    texts = ["\n".join(_lines(each, rng, "    " * made.in_schema)) for each in statements]
    files = _placed(placement, rng, texts, [*made.definitions.values(), '_spec = option("params").oxr.spec'], result)
    newline = rng.choice(["\n", "\n", "\r\n"])
    return Program(
        {name: text.replace("\n", newline) for name, text in files.items()},
        {flag: env[flag] for flag in _FLAGS},
        {name[1:]: env[name] for name in made.kinds},
        "".join(printed),
    )


def _placed(placement, rng, statements, definitions, result):
    items = 'items = [{apiVersion = "x/v1", kind = "K", metadata.name = "out", value = %s}]\n'
    if placement == "schema":
        split = rng.choice([len(statements), rng.randint(min(4, len(statements)), len(statements))])
        base, rest = "\n".join(statements[:split]), "\n".join(statements[split:])
        result = result.replace(" =", ": any =", 1)
        schemas = f"schema Base:\n{base}\n\nschema Built(Base):\n{rest}\n    {result}\n"
        if rest and rng.random() < 0.5:
            schemas = f"schema Built:\n    mixin [RestMixin, ResultMixin]\n{base}\n\nschema RestMixin:\n{rest}\n"
            schemas += f"\nschema ResultMixin:\n    {result}\n"
        return {"main.k": "\n".join([schemas, *definitions, items % "dict(Built {}).value"])}
    for text in (*definitions, result):
        statements.insert(rng.randint(0, len(statements)), text)
    if placement == "package":
        return {"main.k": "import lib\n" + items % "lib.value", "lib/lib.k": "\n".join(statements) + "\n"}
    split = rng.randint(0, len(statements)) if placement == "files" else 0
    first, second = "\n".join(statements[:split]) + "\n", "\n".join([*statements[split:], items % "value"])
    return {"a.k": first, "main.k": second} if placement == "files" else {"main.k": second}
