# From what a program outputs to items.
- name: items, without the other variables
  spec:
    source: |
      name = "a"
      items = [None, {apiVersion = "v1", kind = "Secret", metadata.name = name}, {}, Undefined]
  answer: &secret {resources: {a: {apiVersion: v1, kind: Secret, metadata: {name: a}}}}

- name: variables that make up a resource
  spec:
    source: |
      apiVersion = "v1"
      kind = "Secret"
      metadata = {name = "a", annotations = {}}
  answer: *secret

- name: a schema instance
  spec:
    source: |
      schema Secret:
          apiVersion: str = "v1"
          kind: str = "Secret"
          metadata: {str:str}
          data?: {str:str}
          _hidden: int = 1
      items = [Secret {metadata.name = "a"}]
  answer: *secret

- name: a List
  spec:
    source: '{apiVersion = "v1", kind = "List", items = [{apiVersion = "v1", kind = "Secret", metadata.name = "a"}]}'
  answer: *secret

- name: a bare list
  spec: {source: '[{apiVersion = "v1", kind = "Secret", metadata.name = n} for n in "ab"]'}
  answer:
    resources:
      a: {apiVersion: v1, kind: Secret, metadata: {name: a}}
      b: {apiVersion: v1, kind: Secret, metadata: {name: b}}

- name: an empty stream
  spec: {source: "import manifests\nmanifests.yaml_stream([])"}
  answer: {}

- name: no items
  spec: {source: "items = []"}
  answer: {}

- name: values arrive as they are
  spec:
    target: XR
    source: 'status = {texts = ["no", "010", "1e3", "~", "a\n"], none = None, empty = [{}, []], half = 0.5, size = 1Ki}'
  answer: {xr: {status: {texts: ["no", "010", "1e3", "~", "a\n"], none: null, empty: [{}, []], half: 0.5, size: 1024}}}

- name: disableNone
  spec: {target: XR, config: {disableNone: true}, source: "status = {a = None, b = 1}"}
  answer: {xr: {status: {b: 1}}}

- name: manifests with no source
  spec: {manifests: "kind: List\nitems: [{apiVersion: v1, kind: Secret, metadata: {name: a}}]\n---\n"}
  answer: {resources: {secret-a: {apiVersion: v1, kind: Secret, metadata: {name: a}}}}

- name: a misspelt items
  spec: {source: 'itmes = [{apiVersion = "v1", kind = "Secret"}]'}
  fatal: the program has no items, but has resources in "itmes"

- name: a hidden items
  spec: {source: '_items = [{apiVersion = "v1", kind = "Secret"}]'}
  fatal: write items = [] for none

- name: an undefined items beside a variable named metadata
  spec: {source: "metadata = option(\"params\").oxr.metadata\nitems = option(\"params\").missing"}
  fatal: items is undefined or None

- name: an entry that is not a map
  spec: {source: 'items = [{kind = "Secret"}, "b"]'}
  fatal: items[1] must be a map, not a string

- name: a failed check
  desired: {a: {kind: A}}
  context: {a: 1}
  spec: {source: "items = []\nassert option(\"params\").oxr.spec, \"the XR needs a spec\""}
  fatal: "prog.k:2: the XR needs a spec"

- name: a fault in the manifests
  spec: {manifests: "---\n---\njust text\n"}
  fatal: "spec.manifests: document 2, line 3: must be a map, not a string"

- name: a fault in the input
  spec: {source: "items = []", protcet: [db]}
  fatal: spec.protcet is an unknown key; did you mean protect?
