version: 1
xr: xr.yaml
composition: composition.yaml
tests:
- name: a bucket and a status
  expect:
    resources:
      bucket: {kind: Bucket, spec: {forProvider: {region: eu-west-1}}}
    xr: {status: {endpoint: s3.eu-west-1.amazonaws.com}}
