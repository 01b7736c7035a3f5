"""One use of a name, inside a few calls and binders of that name, any of which KCL may take its value from.

`scopes` has the same parts, but in its larger programs a value that is read too little is mostly read elsewhere too.
"""

from tests.engine.generated import draft, scopes
from tests.engine.generated.draft import MARK, Draft

_GLOBALS = [f"{name}: any = {scopes.LITERAL}" for name in "xy"]
# A definition, if any, and then the expression. IT is what is wrapped, NEW a fresh name, and each VALUE is different.
_WRAPPERS = [
    *[("NEW = lambda { IT }", "NEW()")] * 2,
    ("NEW = lambda NAME { IT }", "NEW(VALUE)"),
    ("NEW = lambda {\n    NAME = VALUE\n    IT\n}", "NEW()"),
    ("NEW = lambda NAME { lambda { IT } }", "NEW(VALUE)()"),
    ("NEW = lambda NAME { lambda NAME { IT } }", "NEW(VALUE)(VALUE)"),
    ("NEW = lambda NAME {\n    g = lambda { IT }\n    [g() for _, NAME in VALUE or {}]?[0]\n}", "NEW(VALUE)"),
    ("schema NEW:\n    v?: any = IT\n", "NEW {}.v"),
    ("schema NEW:\n    NAME?: any = VALUE\n    v?: any = IT\n", "NEW {}.v"),
    ("", "(lambda { IT })()"),
    ("", "[IT for _, NAME in VALUE or {}]?[0]"),
    ("", "[w for _ in [1] for w in [IT] for NAME in [VALUE]]?[0]"),
    ("", "[map _, NAME in u { IT } for u in [VALUE or {}]][0]?[0]"),
    ("", "{NAME = VALUE, v = IT}.v"),
]


def program(rng):
    roots = list(range(scopes.ROOTS))

    def filled(text, it, new):
        first, *rest = text.replace("NEW", new).replace("NAME", rng.choice("xxxxy")).split("VALUE")
        values = (f'option("params").oxr.spec?.r{roots.pop()}' if rng.random() < 0.7 else scopes.LITERAL for _ in rest)
        return "".join([first, *(value + after for value, after in zip(values, rest, strict=True))]).replace("IT", it)

    it, files, lines = rng.choice(["x?.a", "x?.a?.b", "len(x or [])"]), {}, [*_GLOBALS]
    for step in range(rng.randint(2, 4)):
        definition, use = rng.choice(_WRAPPERS)
        lines.append(filled(definition, it, f"N{step}"))
        it = filled(use, it, f"N{step}")
        if definition and rng.random() < 0.25:
            files[f"lib{step}.k"] = "\n".join([*lines, ""])
            it, lines = f"lib{step}.{it}", [f"import lib{step}", *_GLOBALS]
    return Draft("\n".join([*lines, f"items = [{draft.resource([it, MARK])}]\n"]), lambda: scopes.state(rng), files)
