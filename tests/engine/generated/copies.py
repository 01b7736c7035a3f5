"""Programs that copy the XR about, as `{**oxr}` does, and now and then look at its bookkeeping by a side door."""

from tests.engine.generated import draft
from tests.engine.generated.draft import MARK, Draft

_SCHEMAS = (
    "schema Meta:\n    [...str]: any\n    resourceVersion?: str",
    "schema Meta:\n    [...str]: any\n    resourceVersion?: str\n    odd: any = resourceVersion in ['1', '3']",
    "schema Meta:\n    [...str]: any\n    resourceVersion?: str\n    check:\n        resourceVersion != '3'",
    "schema Meta:\n    [...str]: any\n    resourceVersion?: '1' | '2' | '4'",
    "schema Meta:\n    [...str]: any\n    resourceVersion: '2' | str = '2'",
    "schema Meta:\n    [...str]: any\n    resourceVersion: str = '2'\n    managedFields?: [{str:}]",
    "schema A:\n    [...str]: any\n    resourceVersion: '2'\n    a=1\nschema B:\n    [...str]: any\ntype Meta = A | B",
    "schema Meta:\n    [key: ...str]: any\n    check:\n        key != 'uid'",
    "schema Meta:\n    [...str]: any\n    resourceVersion?: str\n    seen: any = '${resourceVersion}'[0]",
    "schema Meta:\n    [...str]: any\n    resourceVersion: '2'\n    resourceVersion = resourceVersion or '2'",
)
_COPIES = (
    "{{**{0}}}",
    "{{**{0}, status.ready = True}}",
    "{{\n**{0}\nif _p.oxr.spec.on:\n    status.on = 1\n}}",
    "{{status: {{a = 1}}, **{0}}}",
    "({0} | {{status.b = 2}})",
    "({{kind = 'K'}} | {0})",
    "({0} | {1})",
    "{{**{0}, **{1}}}",
    "Xr {{**{0}}}",
    "_same({0})",
    "({0} if _p.oxr.spec.on else {1})",
    "({0} or {1})",
    "[{0}, {1}][-1]",
    "([{0}] + [{1}])[0]",
    "[*[{0}], {1}][0]",
    "[each for each in [{0}]][0]",
    "[if _p.oxr.spec.on: {0} else: {1}][0]",
    "{{**{0}, metadata: {{resourceVersion: '2'}}}}",
    "({0} | {{metadata.resourceVersion: '2'}})",
    "({{metadata: {{resourceVersion: '2'}}}} | {0})",
    "({0} | {{metadata = {{**{1}.metadata}}}})",
    "{{**{0}, metadata.resourceVersion = Undefined}}",
)
_HARMLESS = ("{0}", "{0}", "{0}.spec", "{0}.metadata.name", "len({0})", "[key for key in {0}]", "typeof({0})")
_LOOKS = (
    "{0}.metadata.resourceVersion == '2'",
    "str({0})",
    "len('${{{0}}}')",
    "{0} == _p.oxr | {{metadata.resourceVersion = '2'}}",
    "[value == '2' for key, value in {0}.metadata]",
    "[[inner == '2' for _, inner in outer] for _, outer in {0} if typeof(outer) == 'dict']",
    "{0}.metadata.managedFields?[0]?.time?[-2:]",
    "{0}['meta' + 'data']['resource' + 'Version']?[0]",
    "json.encode({0}).count('2')",
    "{0} in [{{**_p.oxr, metadata.resourceVersion = '2'}}]",
    "isunique([{0}, _p.oxr | {{metadata.resourceVersion = '2'}}])",
    "[{0}].index(_p.oxr)",
    "{{**{0}, metadata.a = 1, b = str(metadata)}}.b",
    "(lambda metadata = 1 {{ {{**{0}, b = str(metadata)}}.b }})()",
    "(filter key, value in {0}.metadata {{ value == '2' }})",
    "(any key, value in {0}.metadata {{ value == '2' }})",
    "runtime.catch(lambda {{ {0} | {{metadata: {{resourceVersion: '2'}}}} }})",
    "{0}.metadata?.odd",
    "[Xr {{**{0}}}, [each.metadata.resourceVersion == '2' for each in Xr.instances()]][1]",
    "print({0})",
    "{{metadata: {{}}, **{0}, b = str(metadata).count('2')}}.b",
    "(lambda it {{ [{{metadata: it, **{0}}}, str(it).count('2')][1] }})({{a: 1}})",
)


def program(rng):
    names, lines = ["_p.oxr"], []
    for index in range(rng.randint(1, 4)):
        value = rng.choice(_COPIES[: rng.choice([17, 17, None])]).format(rng.choice(names), rng.choice(names))
        names.append(f"{rng.choice(['_', '_', ''])}v{index}")
        lines.append(f"{names[-1]}{rng.choice(['', '', '', ': any', ': {str:}'])} = {value}")
    looks = [rng.choice(_LOOKS).format(rng.choice(names))] * (rng.random() < 0.35)
    items = [draft.resource([*looks, rng.choice(_HARMLESS[2:]).format(names[-1]), MARK])]
    for name in rng.sample(names, rng.randint(0, 1)):
        items.append(rng.choice(["{0}", "{0}", "{{**{0}, kind = 'Copy'}}", "{{**{0}, status = {0}}}"]).format(name))
    if rng.random() < 0.3:
        lines += ["_all = []", f"_all += [{items.pop()}]"]
        items.append("*_all")
    is_typed = "Xr" in "".join([*lines, *items])
    schemas = [rng.choice(_SCHEMAS), "schema Xr:\n    [...str]: any\n    metadata?: Meta"] * is_typed
    imports = [f"import {name}" for name in ("json", "runtime") if name in items[0] + "".join(lines)]
    head = ["import manifests", *imports, *schemas, '_p = option("params")', "_same = lambda it { it }"]
    last = rng.choice(["items = [{}]"] * 3 + ["manifests.yaml_stream([{}])"]).format(", ".join(items))
    spec = {"config": draft.flags(rng), "target": rng.choice(["Default", "Default", "Default", "Resources"])}
    return Draft("\n".join([*head, *lines, last, ""]), lambda: _state(rng), spec=spec)


def _state(rng):
    xr = draft.xr({"on": rng.random() < 0.5})
    xr["metadata"]["resourceVersion"] = rng.choice(["1", "2", "2", "3", "02", ""])
    times = rng.choices(["2026-01-01T00:00:00Z", "2026-01-01T00:00:02Z", "soon"], [5, 5, 1], k=rng.choice([0, 2, 2]))
    xr["metadata"] |= {"managedFields": [{"manager": "m", "time": time} for time in times]} if times else {}
    if rng.random() < 0.1:
        xr["metadata"]["annotations"] = {"krm.kcl.dev/composed": "true"}
    return {"observed": {"composite": {"resource": xr}}}
