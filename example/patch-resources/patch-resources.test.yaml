version: 1
xr: xr.yaml
composition: composition.yaml
tests:
- name: the base gets the XR's region
  expect:
    resources:
      bucket: {spec: {forProvider: {objectLockEnabled: true, region: eu-west-1}}}
