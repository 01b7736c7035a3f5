version: 1
xr: xr.yaml
composition: composition.yaml
xrd: xrd.yaml
tests:
- name: the rollout
  rounds:
  # The database comes first.
  - expect:
      resources: {config: {data: {PGHOST: shop-db}}, db: {}, db-service: {}}
      absent: [web]
      ready: false

  # It exists, but has no pod yet.
  - expect:
      absent: [web]
      assert:
      - xr.status.conditions[?type == 'DependenciesReady'].message == ['web waits for db']

  # It is up, so the app starts.
  - status:
      db: {readyReplicas: 1, currentReplicas: 1, currentRevision: r1, updateRevision: r1}
    expect:
      resources: {web: {spec: {replicas: 2}}}
      readiness: {db: true, web: false}
      ready: false

  - status:
      web: {updatedReplicas: 2, availableReplicas: 2, conditions: [{type: Available, status: "True"}]}
    expect:
      ready: true
      xr: {status: {url: "http://shop-web.default:8080"}}

  # The database restarts. The app is not taken away.
  - status:
      db: {readyReplicas: 0}
    expect:
      resources: {web: {}}
      ready: false

  # Dropping the database by mistake changes nothing.
  - patch: {spec: {database: null}}
    expect:
      failure: '"db" would be deleted'

- name: an autoscaler's count stays
  patch: {spec: {database: null}}
  rounds:
  - {}
  - expect:
      resources: {web: {spec: {replicas: 2}}}
  - edit:
      web: {spec: {replicas: 7}}
    expect:
      resources: {web: {spec: {replicas: 7}}}

- name: pods roll when the config changes, and only then
  patch: {spec: {database: null}}
  rounds:
  - {}
  - expect:
      resources: &same-pods
        web:
          spec:
            template:
              metadata:
                annotations:
                  krm.kcl.dev/checksum: beaedf4777e1a056acd5f6e28b4e1f5b7339cfe6106d68a121be979067e85681
  - patch: {spec: {replicas: 3}}
    expect:
      resources: *same-pods
  - patch: {spec: {config: {LOG_LEVEL: debug}}}
    expect:
      assert:
      - starts_with(resources.web.spec.template.metadata.annotations."krm.kcl.dev/checksum", 'beaedf47') == `false`

- name: the XRD refuses an app with no image
  patch: {spec: {image: null}}
  expect:
    failure: "spec.image: Required value"
