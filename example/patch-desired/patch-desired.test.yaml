version: 1
xr: xr.yaml
composition: composition.yaml
tests:
- name: both buckets are tagged, and only thumbnails may be destroyed
  expect:
    resources:
      originals: {spec: {forProvider: {region: eu-west-1, tags: {team: team-a}, forceDestroy: null}}}
      thumbnails: {spec: {forProvider: {region: eu-west-1, tags: {team: team-a}, forceDestroy: true}}}
