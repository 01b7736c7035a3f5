version: 1
xr: xr.yaml
composition: composition.yaml
functions: functions.yaml
tests:
- name: a public network
  expect:
    golden: network.golden.yaml

- name: a private network has no gateway
  patch: {spec: {public: false}}
  expect:
    absent: [gateway]
    resources:
      subnet-a: {spec: {forProvider: {mapPublicIpOnLaunch: false}}}

- name: a subnet keeps its range when another zone goes
  patch: {spec: {zones: [b]}}
  expect:
    assert:
    - values(resources)[].spec.forProvider.cidrBlock == ['10.20.16.0/20', '10.20.0.0/16']

- name: no zones is refused
  patch: {spec: {zones: []}}
  expect:
    failure: spec.zones needs at least one zone

- name: the XR reports ids and becomes ready
  patch: {spec: {zones: [a], public: false}}
  rounds:
  - expect: {ready: false}
  - status:
      vpc: {atProvider: {id: vpc-1}, conditions: [{type: Ready, status: "True"}]}
    expect:
      readiness: {vpc: true, subnet-a: false}
  - status:
      subnet-a: {atProvider: {id: subnet-1}, conditions: [{type: Ready, status: "True"}]}
    expect:
      ready: true
      xr: {status: {vpcId: vpc-1, subnetIds: [subnet-1]}}
