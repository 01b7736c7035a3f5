version: 1
xr: {apiVersion: example.org/v1, kind: XShop, metadata: {name: shop}, spec: {size: 1}}
composition: composition.yaml
functions: functions.yaml
schemas: schemas
context: {zone: north}
credentials: {apiVersion: v1, kind: Secret, metadata: {name: api, namespace: team}, stringData: {user: robot}}
required:
- {apiVersion: example.org/v1, kind: Net, metadata: {name: main}, spec: {cidr: 10.0.0.0/16}}
tests:
- name: every field of the input
  observed:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: db, annotations: {crossplane.io/composition-resource-name: db}}
  expect:
    golden: every-key.golden.yaml
    xr: {status: {size: 1}}
    assert:
    - connectionDetails.host == 'db'
    - results[?reason == 'Sized'].message | length(@) == `1`
    - context.zone == 'north'
- name: required resources change between rounds
  rounds:
  - expect: {resources: {db: {data: {cidr: 10.0.0.0/16, none: null}}}, absent: [cache], ready: false}
  - required: {apiVersion: example.org/v1, kind: Net, metadata: {name: main}, spec: {cidr: 10.1.0.0/16}}
    expect: {resources: {db: {data: {cidr: 10.1.0.0/16}}, web: {}}, readiness: {db: true}}
