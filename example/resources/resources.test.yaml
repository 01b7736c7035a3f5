version: 1
xr: xr.yaml
composition: composition.yaml
tests:
- name: a bucket for each stage, keyed by its name
  expect:
    assert:
    - keys(resources) == ['photos-archive', 'photos-upload']
