version: 1
operation: operation.yaml
watched: watched.yaml
tests:
- name: the Deployment gets its version
  expect:
    resources:
      shop-web: {metadata: {labels: {app.kubernetes.io/version: 1.4.2}}}
    xr: {status: {pipeline: [{step: label, output: {labelled: 1.4.2}}]}}
