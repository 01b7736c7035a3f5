# What a program reads. Programs report it through the XR's status.
- name: the XR, desired so far and observed
  xr: {size: 3}
  dxr: {resource: {status: {seen: true}}}
  spec:
    target: XR
    source: |
      _p = option("params")
      status = {got = [_p.oxr.metadata.name, "${_p.oxr.spec.size}", _p.dxr.kind, _p.dxr.status.seen]}
  answer: {xr: {status: {seen: true, got: [shop, "3", XShop, true]}}}

- name: an empty request still has every key
  spec:
    target: XR
    params: {tier: gold, ctx: overridden}
    source: |
      status = {k: v for k, v in option("params") if k not in ["oxr", "dxr"]}
  answer: {xr: {status: {tier: gold, ctx: {}, ocds: {}, dcds: {}, extraResources: {}, requiredResources: {}}}}

- name: what the function asks and notes for itself is hidden
  context: {krm.kcl.dev/calls: {count: 1}}
  extraResources: {krm.kcl.dev/own/a: {}}
  requiredResources: {krm.kcl.dev/own/b: {}}
  requiredSchemas: {krm.kcl.dev/own/c: {}}
  spec:
    target: XR
    source: |
      status = {k: v for k, v in option("params") if k not in ["oxr", "dxr"]}
  answer:
    xr: {status: {ctx: {}, ocds: {}, dcds: {}, extraResources: {}, requiredResources: {}}}
    context: {krm.kcl.dev/calls: {count: 2, asked: 4f53cda18c2baa0c0354bb5f9a3ecbe5}}

- name: composed resources
  observed: {db: {status: {port: 5432}}}
  desired: {a: {kind: A}, b: {kind: B}}
  ready: {b: false}
  spec:
    target: XR
    source: |
      _p = option("params")
      status = {ocds = _p.ocds, ready = [each.Ready for _, each in _p.dcds]}
  answer:
    resources: {a: {kind: A}, b: {kind: B}}
    ready: {b: false}
    xr: {status: {ocds: {db: {Resource: {status: {port: 5432}}, ConnectionDetails: {}}}, ready: [Unspecified, "False"]}}

- name: keys are sorted and whole numbers are ints at every depth
  xr: {rules: [{zebra: 1, apple: {two: 2.0, half: 0.5}}]}
  spec:
    target: XR
    source: |
      import json
      status = {text = json.encode(option("params").oxr.spec.rules)}
  answer: {xr: {status: {text: '[{"apple": {"half": 0.5, "two": 2}, "zebra": 1}]'}}}

- name: answers to requirements
  extraResources: {old: {items: [{resource: {kind: Old}}]}}
  requiredResources: {none: {}}
  requiredSchemas: {bucket: {openapiV3: {type: object}}}
  spec:
    target: XR
    source: |
      _p = option("params")
      status = {got = [_p.extraResources, _p.requiredResources, _p.requiredSchemas]}
  answer: {xr: {status: {got: [{old: [{Resource: {kind: Old}}]}, {none: []}, {bucket: {type: object}}]}}}

- name: step credentials, but not the registry's
  credentials:
    api: {credentialData: {data: {key: eHl6}}}
    kcl-registry: {credentialData: {data: {password: eHl6}}}
  spec: {target: XR, source: 'status = option("params").credentials'}
  answer: {xr: {status: {api: {key: eHl6}}}}

- name: arguments, and options that nobody set
  spec:
    target: XR
    ttl: 1h
    config: {arguments: [count=1, count=2, pair=a=b]}
    source: 'status = {got = [option("count"), option("pair"), option("unset"), option("unset", default=7), option("items")]}'
  answer: {xr: {status: {got: [2, a=b, null, 7, []]}}, ttl: 3600s}

- name: files are imported and read
  spec:
    target: XR
    files: {names/main.k: 'of = lambda app: str { "${app}-prod" }', motd.txt: "hello\n"}
    source: |
      import file
      import names
      status = {name = names.of("web"), motd = file.read("motd.txt")}
  answer: {xr: {status: {name: web-prod, motd: "hello\n"}}}

- name: manifests are the option items
  spec:
    manifests: "{apiVersion: v1, kind: Secret, metadata: {name: Key, namespace: shop}}"
    source: 'items = [each | {metadata.labels.team = "a"} for each in option("items")]'
  answer:
    resources: {secret-shop-key: {apiVersion: v1, kind: Secret, metadata: {name: Key, namespace: shop, labels: {team: a}}}}

- name: an Operation
  operation: true
  spec:
    source: |
      _p = option("params")
      items = [{apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "Output", data = {oxr = _p.oxr, dxr = _p.dxr}}]
  answer: {output: {oxr: {}, dxr: {}}}
