# Targets and instructions, as Compositions use them.
- name: Default, with a copy of the XR for its status
  dxr: {resource: {status: {db: {host: h}}}}
  spec:
    source: |
      _oxr = option("params").oxr
      items = [
          {**_oxr, status.db.port = 5432}
          {apiVersion = "v1", kind = "Secret", metadata.annotations = {
              "krm.kcl.dev/composition-resource-name" = "login"
              "krm.kcl.dev/ready" = "False"
          }}
      ]
  answer:
    resources: {login: {apiVersion: v1, kind: Secret, metadata: {}}}
    ready: {login: false}
    xr: {status: {db: {host: h, port: 5432}}}

- name: Default, with a nested XR
  spec:
    source: |
      _type = {apiVersion = "example.org/v1", kind = "XShop"}
      items = [_type | {metadata = {name = "branch", annotations = {"krm.kcl.dev/composed" = "true"}}}]
  answer: {resources: {branch: {apiVersion: example.org/v1, kind: XShop, metadata: {name: branch}}}}

- name: Resources
  desired: {a: {apiVersion: v1, kind: Secret, type: Opaque, data: {old: YQ==}}}
  spec: {target: Resources, source: '{metadata.name = "a", data.new = "Yg=="}'}
  answer: {resources: {a: {apiVersion: v1, kind: Secret, metadata: {name: a}, type: Opaque, data: {new: Yg==}}}}

- name: PatchDesired, for every earlier resource
  desired: {a: {kind: A, metadata: {labels: {app: a}}}, b: {kind: B}}
  ready: {a: true}
  spec:
    target: PatchDesired
    source: |
      items = [{metadata = {name = key, labels = {"example.org/team" = "x"}}} for key in option("params").dcds]
  answer:
    resources:
      a: {kind: A, metadata: {labels: {app: a, example.org/team: x}}}
      b: {kind: B, metadata: {labels: {example.org/team: x}}}
    ready: {a: true}

- name: PatchResources, with select
  spec:
    target: PatchResources
    resources:
      - {name: logs, base: {apiVersion: v1, kind: Bucket, spec: {zones: [a, b]}}}
      - {name: jobs, base: {apiVersion: v1, kind: Queue}}
    source: |
      items = [{metadata.annotations = {"krm.kcl.dev/select" = "spec.zones"}, spec.zones = ["c"]}]
  answer:
    resources:
      logs: {apiVersion: v1, kind: Bucket, spec: {zones: [c, b]}}
      jobs: {apiVersion: v1, kind: Queue}

- name: a conflict after a good patch changes nothing
  desired: {a: {kind: A}, b: {kind: Secret, data: {key: YQ==}}}
  spec:
    target: PatchDesired
    overwrite: false
    source: 'items = [{metadata.name = "a", spec = 1}, {metadata.name = "b", data.key = "Yg=="}]'
  fatal: 'resource "b": data.key would change (the values of a Secret are not shown)'

- name: instructions under the target XR
  context: {env: {zone: a}}
  spec:
    target: XR
    source: |
      import base64
      _do = lambda kind: str, fields: {str:} { {apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = kind, **fields} }
      items = [
          {status.up = True}
          _do("CompositeConnectionDetails", {data = {host = base64.encode("db"), later = None}})
          _do("Conditions", {conditions = [{condition = {type = "Backed", status = "True", reason = "Done"}}]})
          _do("Events", {events = [{event.message = "made"}]})
          _do("Context", {data.env.tier = 1})
          _do("RequiredSchemas", {requirements.job = {apiVersion = "batch/v1", kind = "Job"}})
      ]
  answer:
    xr: {status: {up: true}}
    connectionDetails: {host: db}
    conditions: [Backed TRUE Done]
    results: [NORMAL made]
    context: {env: {zone: a, tier: 1}}
    requirements: {schemas: {job: {apiVersion: batch/v1, kind: Job}}}
