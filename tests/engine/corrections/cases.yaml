# Programs that an engine gets wrong. Each assigns `v`. `engines` lists those that it holds for, if not all.
- name: an append after an untaken branch
  source: |
    _f = lambda n { n }
    _l = [1]
    if False:
        _l += [2]
    _l += [_f(3)]
    v = _l
  value: [1, 3]
- name: a read gives the final value
  source: |
    _l = [1]
    _n = len(_l)
    _l += [2]
    v = [_n, _l]
  value: [2, [1, 2]]
- name: a condition reads the value before its if
  source: |
    _zones = []
    if not _zones:
        _zones += ["a"]
        _zones += ["b"]
    else:
        _zones += ["never"]
    v = _zones
  value: [a, b]
- name: a lambda builds on the value so far
  source: |
    _add = lambda x {
        more = _l + [x]
        more
    }
    _l = []
    _l = _add(1)
    _l = _add(2)
    v = _l
  value: [1, 2]
- name: a variable that moves up stays untyped where it was
  source: |
    v = _m.b + "!"
    _m = {a = 1} | option("none", default={b = "x"})
  value: x!
- name: a later global is worked out in its own scope
  source: |
    name = "global"
    v = {name = "key", other = _other}.other
    _other = name
  value: global
- name: a schema reads a later global
  source: |
    schema Tags:
        owner = _team
    v = Tags {}
    _team = "data"
  value: {owner: data}
- name: an untaken if is not run again among a reader's keys
  source: |
    enabled = False
    if enabled:
        _x = 1
    v = {enabled = True, x = _x}
  value: {enabled: true}
- name: a caller's key, parameter or loop variable does not hide a global
  source: |
    name = "global"
    _f = lambda { "${name}" }
    v = [{name = "key", it = _f()}.it, (lambda name { _f() })("parameter"), [_f() for name in ["loop"]][0]]
  value: [global, global, global]
- name: a calling schema's attribute hides neither a global nor a parameter
  source: |
    region = "global"
    _f = lambda name { {n = name, r = region} }
    schema S:
        name: str = "attribute"
        region: str = "attribute"
        a: any = _f("parameter")
        b: any = _f(name="keyword")
    v = [S {}.a, S {}.b]
  value: [{"n": parameter, r: global}, {"n": keyword, r: global}]
- name: a closure keeps its own variables apart
  source: |
    n = "global"
    _outer = lambda x { lambda x { x } }
    _keep = lambda n { lambda { n } }
    v = [_outer(1)(2), _keep("captured")()]
  value: [2, captured]
- name: a lambda inside a closure captures when it is made
  source: |
    _f = lambda n {
        outer = lambda { (lambda { n })() }
        given = lambda n { outer() }
        [outer(), given("parameter"), *[outer() for n in ["loop"]]]
    }
    v = _f("own")
  value: [own, parameter, loop]
- name: a closure's variable does not stand in for a package's
  source: |
    import lib
    _f = lambda cfg { (lambda { [lib.cfg, cfg] })() }
    v = _f("closure")
  files: {lib/a.k: 'cfg = "lib"'}
  value: [lib, closure]
- name: an imported package is corrected, and still finds its files
  source: |
    import lib
    v = lib.out
  files:
    lib/a.k: |
      import file
      _l = ["a"]
      if False:
          _l += ["b"]
      _l += [_read()]
    lib/b.k: |
      import file
      import yaml as y
      out = _l
      _read = lambda { y.decode(file.read(file.modpath() + "/lib/d.yaml")).k }
    lib/d.yaml: "k: c"
  value: [a, c]
- name: an assignment copies
  source: |
    _base = {spec.size = 1}
    _named = lambda name {
        made: {str:} = _base
        made.name = name
        made
    }
    _big = _base
    _big.spec.size = 2
    v = [_named("a"), _named("b"), _big]
  value: [{spec: {size: 1}, name: a}, {spec: {size: 1}, name: b}, {spec: {size: 2}}]
- name: a map passed by keyword gets its schema's defaults
  source: |
    schema Config:
        size: int = 3
    _f = lambda config: Config {
        config.size
    }
    v = _f(config={})
  value: 3
- name: a schema's body appends once
  source: |
    schema S:
        _l = [0]
        if False:
            _l += [1]
        _l += [(lambda { 2 })()]
        l = _l
    v = S {}
  value: {l: [0, 2]}
- name: an early read of an attribute that the engine gets right
  source: |
    schema S:
        mixin [AMixin]
        size: int = _size
        tier: str = _tier
        if False:
            _size = 1
        else:
            _size = 2
    mixin AMixin:
        _tier: str = "low"
        if True:
            _tier = "high"
    v = S {}
  engines: ["0.12.3"]
  value: {size: 2, tier: high}
- name: a later engine skips a mixin whose attribute was read early
  source: |
    schema S:
        mixin [AMixin]
        a: int = b
    schema AMixin:
        b: int = 1
        c: int = 2
    v = S {}
  engines: ["0.13.2"]
  fatal: ["prog.k:3: `b` is read here before line 5 of AMixin"]
- name: an early read of an attribute that it gets wrong
  source: |
    schema S:
        size: int = _size or 0
        if True:
            _size = 1
        else:
            _size = 2
    v = S {}
  engines: ["0.12.3"]
  fatal: ["prog.k:2: `_size` is read here before line 6 assigns it", in one expression]
- name: a mixin appends to what its host has read
  source: |
    schema S:
        mixin [AMixin]
        l: [int] = [0]
        n: int = len(l)
    mixin AMixin:
        l += [1]
    v = S {}
  engines: ["0.12.3"]
  fatal: ["prog.k:4:", "`l` is read here before line 6 of AMixin"]
- name: an instance adds to what its schema adds to
  source: |
    schema S:
        l: [int] = [0]
        l += [1]
    v = S {l += [9]}
  fatal: ["prog.k:4: KCL would add this to `l` twice"]
- name: a type alias and a decorated schema stay whole
  source: |
    _l = [1]
    type Sizes = [int]
    v: Sizes = _l
    @info(a="b")
    schema S:
        a?: int
    _l += [2]
  value: [1, 2]
- name: a variable that is only a handle
  source: |
    _db = {spec.size = 1}
    _spec = _db.spec
    _spec.size = 2
    v = _db
  engines: ["0.12.3"]
  fatal: ["prog.k:2: `_spec` is changed but never used as a whole", "Assign to `_db` itself"]
- name: a value that depends on itself
  source: |
    _l = [0]
    _l += [_n]
    _n = len(_l)
    v = _l
  fatal: ["prog.k:2: `_n` is read here", line 3]
- name: a template's raw helper
  source: |
    import template
    v = template.execute("{{raw a}}", {a = "x"})
  engines: ["0.12.3"]
  fatal: ["prog.k:2:", "{{{x}}}"]
- name: a schema's argument lacks a required attribute
  source: |
    schema Arg:
        env: str
    schema User[arg: Arg]:
        name: str = "${arg.env}"
    v = User({})
  fatal: [env]
- name: an error keeps the user's line and names
  source: |
    _f = lambda x { lambda x { x + _later } }
    _l = [1]
    v = _l
    if True:
        _l += [_f(1)("text")]
    _later = 1
  fatal: ["prog.k:1: unsupported operand"]
- name: a type error keeps them too
  source: |
    v = _l
    _l: [int] = [1]
    if True:
        _l += [2]
        _l = "text"
  fatal: ["prog.k:5: expected [int]"]
- name: a child does not run its parent's statements again
  source: |
    schema Base:
        _l: [int] = [0]
        if False:
            n = len(_l)
            _l += [1]
        _l += [(lambda { 2 })()]
    schema Child(Base):
        l: [int] = _l
    v = Child {}
  value: {l: [0, 2]}
