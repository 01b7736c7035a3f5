# One program that never reads observed state, so that its result may be cached, under changing observed state.
- name: nothing exists
  spec: &shop
    autoReady: true
    protect: [db*]
    source: |
      _resource = lambda name: str, notes: {str:str} {
          {apiVersion = "v1", kind = "Thing", metadata = {name = name, annotations = notes}, spec.size = 1}
      }
      items = [
          _resource("db", {})
          _resource("web", {
              "krm.kcl.dev/depends-on" = "db"
              "krm.kcl.dev/keep" = "spec.size"
              "krm.kcl.dev/ready-when" = "status.serving"
          })
      ]
  answer: &waiting
    resources: {db: &db {apiVersion: v1, kind: Thing, metadata: {name: db}, spec: {size: 1}}}
    xrReady: false
    context: {krm.kcl.dev/held-back: [web]}
    conditions:
    - &held DependenciesReady FALSE Waiting web waits for db
    - "ResourcesReady FALSE Waiting db (Thing): it does not exist yet"

- name: the database is starting
  spec: *shop
  observed: {db: &starting {status: {conditions: [{type: Ready, status: "False"}]}}}
  answer:
    <<: *waiting
    conditions: [*held, &db-starting "ResourcesReady FALSE Waiting db (Thing): Ready is False"]

- name: the database is up
  spec: *shop
  observed: {db: &up {status: {conditions: [{type: Ready, status: "True"}]}}}
  answer:
    resources: {db: *db, web: &web {apiVersion: v1, kind: Thing, metadata: {name: web}, spec: {size: 1}}}
    ready: {db: true, web: false}
    conditions:
    - &clear DependenciesReady TRUE NothingHeldBack
    - "ResourcesReady FALSE Waiting web (Thing): it does not exist yet"

- name: the app serves and was scaled
  spec: *shop
  observed: {db: *up, web: {spec: {size: 4}, status: {serving: true}}}
  answer:
    resources: {db: *db, web: {<<: *web, spec: {size: 4}}}
    ready: {db: true, web: true}
    conditions: [*clear]

- name: the database flaps
  spec: *shop
  observed: {db: *starting, web: {spec: {size: 2}, status: {serving: false}}}
  answer:
    resources: {db: *db, web: {<<: *web, spec: {size: 2}}}
    ready: {web: false}
    conditions: [*clear, *db-starting]

- name: an older database would be deleted
  spec: *shop
  observed: {db: *up, db-old: *up}
  fatal: '"db-old" would be deleted'
