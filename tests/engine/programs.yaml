# Programs chosen to trip the shortcuts, each as an input's spec. `way` is the way that a first call must take, if that
# is not `parked`. They run on the XRs in test_differential.py. `_out` wraps a value in a resource,
# and is left out for a program that is `alone`.
option with type, default and required:
  config: {arguments: [n=3, word=hello, n=4]}
  source: |
    items = [_out([option("n", type="str"), option("word", required=True), option("no", default=1), option("params", type="dict").oxr.spec])]
a required option is missing:
  source: items = [_out(option("no", required=True))]
option by a computed name:
  source: items = [_out(option("par" + "ams").oxr.spec)]
option by keyword:
  source: items = [_out(option(key="params").oxr.spec)]
option as a value:
  source: |
    _get = option
    items = [_out(_get("params").oxr.spec)]
the program's own option:
  source: |
    _f = lambda option { option("params") }
    items = [_out(_f(lambda name { name + "!" }))]
every option:
  manifests: "{apiVersion: v1, kind: Secret, metadata: {name: s}}"
  source: items = [_out([option("items"), option("resource_list"), option("env").NOT_SET])]
params keeps its key order:
  params: {zz: 1, aa: {z: 1, a: 2}, $x: 3, __kcl_PanicInfo__: boom}
  source: items = [_out([[k for k in option("params")], str(option("params"))])]
params is merged twice:
  params: {team: {b: 2}}
  source: |
    _merged = {team = {a = 1}} | option("params")
    items = [_out(({team = {c = 3}} | _merged).team)]
a keyword as a key:
  source: items = [_out([option("params").oxr.spec.$type, option("params").oxr.spec["$type"]])]
the options are changed in place:
  source: |
    _spec = option("params").oxr.spec
    _spec.added = 1
    items = [_out(option("params").oxr.spec)]
a lambda changes its argument:
  source: |
    _mark = lambda it {
        it.marked = True
    }
    _mark(option("params").oxr.spec)
    items = [_out(option("params").oxr.spec.marked)]
a free name sees the caller's loop variable:
  source: |
    v = {a = "global"}
    _peek = lambda { v }
    items = [_out([_peek() for k, v in option("params").oxr.spec.maps or {}])]
a lambda passed as a value:
  source: |
    _spec = lambda { option("params").oxr.spec }
    _table = {get = _spec}
    items = [_out(_table.get())]
a name that is two lambdas:
  source: |
    _f = lambda it { it.name }
    if option("params").oxr.spec.on:
        _f = lambda it { it.maps }
    items = [_out(_f(option("params").oxr.spec))]
a lambda's default and keyword:
  source: |
    _f = lambda first = option("params").oxr.spec, second = None { [first.maps, second?.list] }
    items = [_out(_f(second=option("params").oxr.spec))]
a lambda ends in an assignment:
  source: |
    _f = lambda it {
        result = it.maps
    }
    items = [_out(_f(option("params").oxr.spec))]
recursion down the options:
  source: |
    _depth = lambda it -> int { 1 + _depth(it.a) if typeof(it) == "dict" else 0 }
    items = [_out(_depth(option("params").oxr.spec.maps))]
an option as the base of a config:
  source: |
    _base = option("params").oxr.spec
    items = [_out(_base {extra = 1})]
a typed variable checks all of it:
  source: |
    _spec: {str:str} = option("params").oxr.spec
    items = [_out(_spec.name)]
slices and indexes of a list:
  source: |
    _list = option("params").oxr.spec.list or [1, 2]
    items = [_out([_list[-1], _list[1:], 2 in _list, {a = 1} in _list])]
a key that is only tested:
  source: |
    _maps = option("params").oxr.spec.maps
    items = [_out([bool(_maps), "set" if _maps else "unset", _maps?.missing, "a" in (_maps or {})])]
public variables beside items:
  source: |
    oxr = option("params").oxr
    items = [_out(oxr.spec.name)]
public variables are the resource:
  source: |
    apiVersion = "x/v1"
    kind = "K"
    metadata = option("params").oxr.metadata
    spec = option("params").oxr.spec
items only sometimes:
  way: any
  source: |
    kind = "K"
    spec = option("params").oxr.spec
    if spec.on:
        items = [_out(1)]
items is None:
  way: plain
  source: |
    kind = "K"
    spec = option("params").oxr.spec
    items = None
items is not a list:
  way: plain
  source: items = option("params").oxr.spec
items is read before it is set:
  source: |
    _n = 1
    count = len(items)
    _n = _n + 1
    if option("params").oxr.spec:
        items = [_out(_n)]
    _n = _n + 1
a List whose one entry has items:
  source: |
    kind = "List"
    items = [{items = [_out(1)]}]
hidden, None, Undefined and functions in the output: &odd
  source: |
    schema S:
        _secret: int = 1
        shown?: int
    items = [None, Undefined, _out({_h = 1, n = None, u = Undefined, f = lambda {1}, s = S {}, l = [[None, {_h = 1}, Undefined], S {}], q = 1Ki, e = {}})]
with showHidden: {<<: *odd, config: {showHidden: true}}
with disableNone: {<<: *odd, config: {disableNone: true}}
with sortKeys and debug: {<<: *odd, config: {sortKeys: true, debug: true}}
a path selector:
  config: {pathSelectors: [app.list]}
  source: |
    app = {list = [_out(option("params").oxr.spec)]}
    items = []
an override:
  way: plain
  config: {overrides: ['app.n=option("params").oxr.spec.name'], debug: true}
  source: |
    app = {n = "old"}
    items = [_out(app.n)]
a final expression with a comment:
  source: |
    _spec = option("params").oxr.spec
    {apiVersion = "x/v1", kind = "K", _h = 1} | {
        metadata.name = "out"
        value = _spec.maps
    }  # the end )
a final expression with showHidden and disableNone:
  config: {showHidden: true, disableNone: true}
  alone: true
  source: '{kind = "K", metadata.name = "out", _h = 1, n = None}'
a final list:
  source: '[_out(option("params").oxr.spec), _out(2) | {metadata.name = "two"}]'
a final list with other things in it:
  way: plain
  source: '[[_out(1)], None]'
a final empty list: {way: plain, source: "[]"}
a final string: {way: plain, source: '"text"'}
a final schema:
  source: |
    schema R:
        kind: str = "K"
        value?: any
    R {value = option("params").oxr.spec}
two expressions and a variable:
  source: |
    {kind = "K"}
    spec = option("params").oxr.spec
    {metadata.name = "out"}
an expression beside items:
  source: |
    items = [_out(1)]
    {items += [_out(2) | {metadata.name = "two"}]}
a stream:
  source: |
    import manifests as m
    spec = option("params").oxr.spec
    m.yaml_stream([
        _out({_h = 1, text = "a\n\n", word = "on", "<<" = {x = 1}, n = None, f = 1.0, maps = spec.maps})
        _out(2) | {metadata.name = "two", z = "kept\n\n"}
    ])
a stream of one List:
  source: |
    import manifests
    manifests.yaml_stream([{kind = "List", items = [_out(1)]}])
an empty stream: {way: plain, source: "import manifests\nmanifests.yaml_stream([])"}
a stream of a non-list: {way: plain, source: "import manifests\nmanifests.yaml_stream(option(\"params\").oxr)"}
a stream of the wrong type: {way: plain, source: "import manifests\nmanifests.yaml_stream({a = 1})"}
a stream with options:
  source: |
    import manifests
    manifests.yaml_stream([_out({_h = 1, n = None})], opts={ignore_none = True})
a stream only sometimes:
  way: any
  source: |
    import manifests
    if option("params").oxr.spec.on:
        manifests.yaml_stream([_out("stream"), {}])
    items = [_out("items")]
an error inside a final stream:
  source: |
    import manifests
    manifests.yaml_stream([
        _out(1)
        _out(option("params").oxr.spec.missing.field)
    ])
prints, then a failure:
  source: |
    print("spec is", option("params").oxr.spec, end="!")
    assert option("params").oxr.spec.on, "it is off"
    items = []
a caught failure:
  source: |
    import runtime
    items = [_out(runtime.catch(lambda { option("params").oxr.spec.missing.field }))]
a package reads options at its top level:
  files:
    lib/a.k: |
      import types
      spec = option("params").oxr.spec
      made = types.T {name = spec.name or "none"}
    types/t.k: |
      schema T:
          name: str
          maps?: any = option("params").oxr.spec.maps
  source: |
    import lib
    items = [_out([lib.spec.list, lib.made])]
a package passes on another's options:
  files: {inner.k: 'p = option("params")', outer.k: "import inner\nxr = inner.p.oxr"}
  source: |
    import outer as o
    items = [_out(o.xr.spec.maps)]
a package prints and fails at its top level:
  files: {lib.k: "print(\"loading\")\nassert option(\"params\").oxr.spec.on, \"off\"\nx = 1"}
  source: |
    import lib
    items = [_out(lib.x)]
an unused import that prints:
  files: {lib.k: 'x = print("loading")'}
  source: |
    import lib
    items = []
a package changes another that a third reads:
  files:
    base.k: 'table = {n = 0}'
    changer.k: |
      import base
      _set = lambda it {
          it.n = option("params").oxr.spec.name
      }
      done = _set(base.table)
    reader.k: "import base\nseen = base.table.n"
  source: |
    import changer
    import reader
    items = [_out([changer.done, reader.seen])]
instances across packages:
  files: {types.k: "schema T:\n    n?: any", lib.k: "import types\nfirst = types.T {n = option(\"params\").oxr.spec.name}"}
  source: |
    import lib
    import types
    _second = types.T {n = lib.first.n}
    items = [_out(types.T.instances(full_pkg=True))]
a check fails in a package:
  files: {types.k: "schema T:\n    name?: str\n    check:\n        name, \"it needs a name\""}
  source: |
    import types
    items = [_out(types.T {name = option("params").oxr.spec.name})]
a file is read:
  files: {data/text.txt: "hello"}
  source: |
    import file
    items = [_out([file.read("data/text.txt"), file.modpath() == file.workdir(), file.current().endswith("/prog.k")])]
a type error: {way: plain, source: 'items: int = []'}
a syntax error: {way: plain, source: 'items = [1, '}
a missing import: {way: plain, source: "import nowhere\nitems = [nowhere.x]"}
our own plugin: {way: plain, source: "import kcl_plugin.function_kcl as p\nitems = [_out(p.resume())]"}
our own package: {way: plain, source: "import function_kcl_parking as p\nitems = [_out(p.resumed)]"}
CRLF line ends:
  source: "_a = 1\r\n{\r\n    kind = \"K\"\r\n    metadata.name = \"out\"\r\n    text = \"\"\"a\r\nb\"\"\"\r\n}\r\n"
nothing at all: {source: "# only a comment"}
a literal type that panics the parser:
  way: plain
  source: |
    schema T:
        size: 1_000 | 2_000 = 1_000
    items = [_out(1)]
a strict range check in debug mode:
  way: plain
  params: {big: 10737418240}
  config: {debug: true, strictRangeCheck: true}
  source: items = [_out(1)]
a selector that finds nothing:
  alone: true
  config: {pathSelectors: [a.b]}
  files: {lib.k: "x = 1"}
  source: import lib
a config key shadows a lambda:
  source: |
    name = lambda it { it.name }
    _maps = lambda it { it.maps }
    items = [_out({name = _maps, got = name(option("params").oxr.spec)})]
a config key shadows a builtin:
  source: |
    _maps = lambda it { it.maps }
    items = [_out({
        if True:
            len = _maps
        got = len(option("params").oxr.spec)
    })]
an inherited attribute shadows a lambda:
  files: {lib.k: "schema B:\n    f: any = lambda it { it.maps }"}
  source: |
    import lib
    f = lambda it { it.name }
    schema T(lib.B):
        v?: any = f(option("params").oxr.spec)
    items = [_out(T {}.v)]
the calling schema's attribute shadows a package's lambda:
  files: {lib.k: "g = lambda it { it.name }\nf = lambda it { g(it) }"}
  source: |
    import lib
    schema T:
        g: any = lambda it { it.maps }
        v?: any = lib.f(option("params").oxr.spec)
    items = [_out(T {}.v)]
a config key is named like an import:
  files: {labels.k: "common = {a = 1}"}
  source: |
    import labels
    items = [_out({labels = {a = 1}, v = labels.common})]
a later loop variable shows in an earlier clause:
  source: |
    _maps = option("params").oxr.spec.maps or {}
    items = [_out([[w for a in [1, 2] for w in [v.a] for k, v in _maps] for v in [{a = 0}]])]
a list made of parts of the options:
  source: |
    _all = [v for k, v in option("params").oxr.spec.maps or {}]
    items = [_out([[each.a for each in _all], len(_all), {} in _all, _all == [], _all[:1], [each for each in _all if each]])]
a final list with Undefined: {source: "[_out(1), _out(2) if False else Undefined]"}
a caller's loop variable shadows the parameter of an outer lambda:
  source: |
    _s = option("params").oxr.spec
    _f = lambda x {
        g = lambda {
            h = lambda { x?.a }
            h()
        }
        [g() for k, x in _s.maps or {}]
    }
    items = [_out(_f({a = "lit"}))]
a caller's loop variable shows before a later clause binds the name:
  source: |
    v: any = {}
    _f = lambda { [w for a in [1] for w in [v?.a] for v in [{}]] }
    items = [_out([_f() for k, v in option("params").oxr.spec.maps or {}])]
a caller's parameter shadows a package's global:
  files: {lib.k: "x: any = {a = 0}\nf = lambda { x?.a }"}
  source: |
    import lib
    _g = lambda x { lib.f() }
    items = [_out(_g(option("params").oxr.spec.maps?.a))]
a caller's loop variable shadows a package's global:
  files: {lib.k: "x: any = {a = 0}\nf = lambda { x?.a }"}
  source: |
    import lib
    items = [_out([lib.f() for k, x in option("params").oxr.spec.maps or {}])]
a caller's variable shadows a global in a package of schemas:
  files: {lib.k: "x: any = {a = 0}\nschema S:\n    v?: any = x?.a"}
  source: |
    import lib
    _g = lambda x { lib.S {}.v }
    items = [_out([_g(option("params").oxr.spec.maps?.a), [lib.S {}.v for k, x in option("params").oxr.spec.maps or {}]])]
a caller's lambda shadows a package's:
  files: {lib.k: "g = lambda it { it.name }\nf = lambda it { g(it) }"}
  source: |
    import lib
    _h = lambda {
        g = lambda it { it.maps }
        lib.f(option("params").oxr.spec)
    }
    items = [_out(_h())]
a package's loop variable shadows the caller's global:
  files: {lib.k: "each = lambda f { [f() for k, x in option('params').oxr.spec.maps or {}] }"}
  source: |
    import lib
    x: any = {a = 0}
    items = [_out(lib.each(lambda { x?.a }))]
a closure's variable stands in for the package's global of its name:
  files: {lib.k: "x: any = {a = 0}"}
  source: |
    import lib
    _g = lambda x { (lambda { lib.x?.a })() }
    items = [_out(_g(option("params").oxr.spec.maps?.a))]
a closure's variable stands in for a global that a package's schema reads:
  files: {lib.k: "x: any = {a = 0}\nschema S:\n    v?: any = x?.a"}
  source: |
    import lib
    _g = lambda x { (lambda { lib.S {}.v })() }
    items = [_out(_g(option("params").oxr.spec.maps?.a))]
a closure's variable stands in for a global that one package reads from another:
  files: {base.k: "x: any = {a = 0}", lib.k: "import base\nschema S:\n    v?: any = base.x?.a"}
  source: |
    import lib
    _g = lambda x { (lambda { lib.S {}.v })() }
    items = [_out(_g(option("params").oxr.spec.maps?.a))]
a closure's lambda stands in for a function that a package's schema calls:
  files: {lib.k: "f: any = str\nschema S:\n    v?: any = f(1)"}
  source: |
    import lib
    _g = lambda {
        f = lambda it { option("params").oxr.spec.maps }
        (lambda { lib.S {}.v })()
    }
    items = [_out(_g())]
a package's loop variable stands in for its own global:
  files: {lib.k: "x: any = {a = 0}\neach = lambda f { [f() for k, x in option('params').oxr.spec.maps or {}] }"}
  source: |
    import lib
    _f = lambda { lib.x?.a }
    items = [_out(lib.each(_f))]
a closure's variable stands in for the lambda's own parameter:
  source: |
    _make = lambda x { lambda x { x?.a } }
    _f = _make(option("params").oxr.spec.maps?.a)
    items = [_out(_f({a = "lit"}))]
a closure's variable stands in for the lambda's own loop variable:
  source: |
    _all = [[[lambda { [x?.a for x in [{a = "lit"}]] }][0] for y in [1]][0] for k, x in option("params").oxr.spec.maps or {}]
    items = [_out([f() for f in _all])]
a lambda that is used before its definition keeps the variables of that place:
  source: |
    _early: any = [[_f for y in [1]] and 1 for k, x in option("params").oxr.spec.maps or {}]
    _f = lambda x { x?.a }
    items = [_out(_f({a = "lit"}))]
a schema takes a later global for its attribute:
  source: |
    schema S:
        x?: any
        y?: any = x?.b
    _s = S {}
    x = option("params").oxr.spec.maps
    items = [_out(_s)]
a builtin through a package:
  way: any
  files: {lib.k: "x = 1"}
  source: |
    import lib
    items = [_out(lib.option("params").oxr.spec)]
