version: 1
xr: xr.yaml
composition: composition.yaml
tests:
- name: a European region
  expect:
    xr: {status: {jurisdiction: EU}}
- name: any other region
  patch: {spec: {region: us-east-1}}
  expect:
    xr: {status: {jurisdiction: other}}
